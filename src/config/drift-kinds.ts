export const LEVELS = ['off', 'warn', 'block'] as const;
export type Level = (typeof LEVELS)[number];

export const DEFAULT_LEVELS = {
  unsynced: 'block',
  unverified: 'block',
  unreachable: 'block',
  undecided: 'block',
  'open-children': 'block',
  'unknown-id': 'block',
  'duplicate-id': 'block',
  reverted: 'block',
  unreadable: 'block',
  uncommitted: 'block',
  unreleased: 'warn',
  dropped: 'warn',
  mismatch: 'warn',
  unarchived: 'warn',
  behind: 'warn',
  abandoned: 'warn',
  retitled: 'warn',
  'stale-binding': 'warn',
} as const satisfies Record<string, Level>;

export type DriftKind = keyof typeof DEFAULT_LEVELS;
export type Levels = Record<DriftKind, Level>;

export function isDriftKind(word: string): word is DriftKind {
  return Object.hasOwn(DEFAULT_LEVELS, word);
}
