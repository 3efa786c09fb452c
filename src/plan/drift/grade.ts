import { LEVELS, type Level, type Levels } from '../../config/drift-kinds.js';
import type { Ledger } from '../completion/ledger.js';
import type { Finding } from './finding.js';
import { type Fixes, withInvocation } from './fixes.js';

/** Lowers each finding to its configured level, and leaves out what is off or waived. Blocks come first. */
export function grade(findings: Finding[], levels: Levels, ledger: Ledger, fixes: Fixes): Finding[] {
  return findings
    .map((finding) => ({
      ...finding,
      level: lowerLevel(levels[finding.kind], finding.level),
      message: withInvocation(finding.message, fixes.command),
    }))
    .filter((finding) => finding.level !== 'off' && !ledger.isWaived(finding))
    .sort((a, b) => Number(b.level === 'block') - Number(a.level === 'block'));
}

function lowerLevel(a: Level, b: Level): Level {
  return LEVELS.indexOf(a) < LEVELS.indexOf(b) ? a : b;
}
