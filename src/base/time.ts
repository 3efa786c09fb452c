export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: HOUR_MS, d: DAY_MS };

/** In milliseconds, from such as `90s`, `10m`, `2h` or `1d`. Null for anything else. */
export function parseDuration(text: string): number | null {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?) ?([smhd])$/i.exec(text) ?? [];
  return count === undefined ? null : Number(count) * (UNIT_MS[unit.toLowerCase()] as number);
}

/** The local wall clock in ISO form, with no zone. */
export function localTime(date: Date): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

export function localDate(date: Date = new Date()): string {
  return localTime(date).slice(0, 10);
}

/** Stops waiting after `ms` and gives what `onTimeout` gives. The work itself goes on. */
export async function waitAtMost<T>(ms: number, work: Promise<T>, onTimeout: () => T): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise((resolve) => {
    timer = setTimeout(resolve, Math.max(0, ms));
  });
  try {
    return await Promise.race([work, timeout.then(onTimeout)]);
  } finally {
    clearTimeout(timer);
  }
}

/** A time limit that starts to run when it is first looked at. */
export class Patience {
  private end: number | undefined;

  constructor(private readonly ms = Infinity) {}

  /** As `Date.now()` counts. */
  get deadline(): number {
    this.end ??= Date.now() + this.ms;
    return this.end;
  }

  get left(): number {
    return this.deadline - Date.now();
  }
}
