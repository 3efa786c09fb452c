export interface Progress {
  done: number;
  /** Waiting for their merge. Absent when there is none. */
  handedOff?: number;
  total: number;
}

/** What was given up does not count. */
export function progressOf(states: string[]): Progress {
  const counted = states.filter((state) => !['cancelled', 'superseded', 'absorbed'].includes(state));
  const count = (wanted: string): number => counted.filter((state) => state === wanted).length;
  return {
    done: count('done'),
    ...(count('merge_ready') > 0 && { handedOff: count('merge_ready') }),
    total: counted.length,
  };
}

const BAR = 10;

export function progressWords({ done, total }: Progress): string {
  const filled = total === 0 ? 0 : Math.floor((done / total) * BAR);
  return `${'█'.repeat(filled)}${'░'.repeat(BAR - filled)} ${done}/${total}`;
}
