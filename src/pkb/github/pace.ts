// How long GitHub wants us to wait: between writes, and after it has turned a request away.
export const MINUTE_MS = 60_000;
/** GitHub asks for the gap only of those who write a lot, so a tick or a claim does not wait. */
const WRITES_AT_ONCE = 10;
const WRITE_GAP_MS = 1000;

/** `earlier` is when each write of this run was sent, or is to be. */
export function writeWait(earlier: number[], now: number): number {
  return earlier.length < WRITES_AT_ONCE ? 0 : Math.max(0, (earlier.at(-1) as number) + WRITE_GAP_MS - now);
}

interface Refusal {
  status: number;
  headers: Record<string, string | number | undefined>;
  data: unknown;
}

function isLimited({ status, headers, data }: Refusal): boolean {
  const { message = '', errors } = (data ?? {}) as { message?: string; errors?: unknown };
  const words = `${message} ${JSON.stringify(errors)}`;
  if (status === 403 && (headers['x-ratelimit-remaining'] === '0' || 'retry-after' in headers)) return true;
  // Otherwise 422 is about what was sent.
  if (status === 422) return /submitted too quickly|spammed|temporarily blocked|rate limit/i.test(words);
  return status === 429 || ((status === 403 || status === 200) && /rate.limit/i.test(words));
}

/** Null when no rate limit was hit. `last` is the wait before this attempt, which each further refusal doubles. */
export function limitWait(reply: Refusal, last: number | null, now: number): number | null {
  if (!isLimited(reply)) return null;
  const { 'retry-after': after, 'x-ratelimit-remaining': left, 'x-ratelimit-reset': reset } = reply.headers;
  const asked = after !== undefined ? Number(after) * 1000 : left === '0' ? Number(reset) * 1000 - now : Number.NaN;
  return Math.max(Number.isNaN(asked) ? MINUTE_MS : asked, last === null ? 0 : Math.max(2 * last, WRITE_GAP_MS));
}
