import { shorten } from '../../base/text.js';
import { type DriftKind, LEVELS, type Level } from '../../config/drift-kinds.js';
import type { FindingId } from '../completion/ledger.js';
import { type Fix, shellLine, type ToolFix } from './fix.js';

export interface Drift {
  kind: DriftKind;
  level: Exclude<Level, 'off'>;
  pkbId: string | null;
  message: string;
  /** Alternatives, best first. Each is a whole shell line. */
  fix: string[];
}

/** Drift as it is found. `grade` may lower its level, and only `Drift`'s keys are shown. */
export interface Finding extends FindingId, Pick<Drift, 'message'> {
  level: Level;
  fix: Fix[];
  /** In todo.md, where the row's link does not tell. */
  line?: number;
  file?: string;
  /** The message taken apart, for a board. */
  parts?: { title: string; problem: string; hasFailed?: boolean };
  /** Its waiver should be one that a reviewer sees. */
  needsReviewer?: boolean;
}

export interface Verdict {
  ok: boolean;
  drift: Drift[];
  /** What was not checked, and why. */
  notes: string[];
}

/** With `asTools`, each problem also gets a `toolFix`: the same alternatives, for an MCP client. */
export function verdictOf(graded: Finding[], notes: string[], asTools?: (fix: Fix) => ToolFix): Verdict {
  const drift = graded.flatMap(({ kind, level, pkbId, message, fix }) =>
    level === 'off'
      ? []
      : { kind, level, pkbId, message, fix: fix.map(shellLine), ...(asTools && { toolFix: fix.map(asTools) }) },
  );
  return { ok: drift.every(({ level }) => level !== 'block'), drift, notes };
}

export function highestLevel(levels: Level[]): Level {
  return LEVELS.findLast((level) => levels.includes(level)) ?? 'off';
}

export function nameOf(pkbId: string | null, title: string): string {
  return [pkbId, title && `"${shorten(title, 60)}"`].filter(Boolean).join(' ');
}
