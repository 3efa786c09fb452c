import { shorten } from '../base/text.js';
import { type DriftKind, LEVELS, type Level } from '../config/drift-kinds.js';
import type { FindingId } from './ledger.js';

export interface Drift {
  kind: DriftKind;
  level: Exclude<Level, 'off'>;
  pkbId: string | null;
  message: string;
  /** Alternatives, best first. Each is a whole shell line. */
  fix: string[];
}

export interface Finding extends FindingId, Pick<Drift, 'message' | 'fix'> {
  /** The level is the lower of this and the configured one. */
  atMost: Level;
}

export function lowerLevel(a: Level, b: Level): Level {
  return LEVELS.indexOf(a) < LEVELS.indexOf(b) ? a : b;
}

export function highestLevel(levels: Level[]): Level {
  return LEVELS.findLast((level) => levels.includes(level)) ?? 'off';
}

export function nameOf(pkbId: string | null, title: string): string {
  return [pkbId, title && `"${shorten(title, 60)}"`].filter(Boolean).join(' ');
}

export function listOf(names: string[], most = 5): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}
