import { mayLand } from '../plan/completion/ledger.js';
import type { SyncReport } from '../run/checkpoint/by-hand.js';
import type { PushVerdict } from '../run/drift/gate.js';
import { closedBy, type Landed } from '../run/trunk/landed.js';
import type { Colors } from './colors.js';
import { countBlocks, driftLines, echoFailures, movementLines } from './sync.js';

const signed = (lines: string[]): string[] => lines.map((line) => `pkb-sync: ${line}`);

export function commitLines(report: SyncReport, colors: Colors): [lines: string[], warnings: string[]] {
  return [signed(movementLines(report, colors)), [...report.warnings, ...echoFailures(report.echoes)]];
}

/** A line for each row that a merge closed. */
export function landingLines(landed: Landed, colors: Colors): [lines: string[], warnings: string[]] {
  const lines = movementLines({ ...landed, echoes: closedBy(landed) }, colors, Infinity);
  return [signed(lines), [...landed.warnings, ...echoFailures(landed.echoes)]];
}

export function pushLines(verdict: PushVerdict, colors: Colors): string[] {
  const lines = movementLines(
    {
      ...verdict,
      echoes: verdict.echoes.filter(
        (echo) => echo.outcome === 'completed' || (echo.outcome === 'handed-off' && mayLand(echo)),
      ),
    },
    colors,
  );
  if (!verdict.ok)
    lines.push(`${colors.red('push blocked')} by ${countBlocks(verdict)}. Run a fix for each, then push again.`);
  else if (verdict.drift.length > 0) lines.push('the push goes on, with warnings.');
  return [...signed(lines), ...driftLines(verdict.drift, colors)];
}
