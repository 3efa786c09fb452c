import { mapInParallel } from '../base/collections.js';
import { attempt } from '../base/errors.js';
import type { DriftKind, Levels } from '../config/drift-kinds.js';
import type { Pkb } from '../pkb/pkb.js';
import { isClosed } from '../pkb/row.js';
import { type Concern, findConcerns, type Snapshot, stampOf } from '../plan/concerns.js';
import { fileDrift } from '../plan/file-drift.js';
import { type Drift, type Finding, lowerLevel } from '../plan/finding.js';
import type { Fixes } from '../plan/fixes.js';
import type { EchoRecord, FindingId, Ledger } from '../plan/ledger.js';
import { type Answer, judgeRow, outdatedRecord } from '../plan/row-drift.js';
import type { Clone } from './clone.js';
import { withInvocation } from './invocation.js';

export type Judged = Drift & FindingId;

export interface Rules {
  levels: Levels;
  fixes: Fixes;
  justEchoed: boolean;
}

export interface Found {
  findings: Finding[];
  outdated: EchoRecord[];
}

/** Reads the rows that a snapshot calls for, and no others, and says where they disagree with it. */
export async function findDrift({ pkb }: Clone, snapshot: Snapshot, rules: Rules): Promise<Found> {
  const concerns = findConcerns(snapshot);
  const givenUp = new Set(concerns.filter(({ suspicions }) => suspicions.includes('undecided')).map(({ row }) => row));
  const { ledger, boundRows, boundHere } = snapshot;
  const judging = { ...rules, givenUp, ledger, boundRows, boundHere };
  const isSought = (concern: Concern, kind: DriftKind): boolean =>
    rules.levels[kind] !== 'off' && !ledger.isWaived({ kind, pkbId: concern.row, stamp: stampOf(concern) });
  const answers = await mapInParallel(concerns, async (concern) =>
    pkb && concern.suspicions.some((kind) => isSought(concern, kind)) ? attempt(() => lookUp(pkb, concern)) : undefined,
  );
  const ofRows = concerns.flatMap((concern, index) => judgeRow(concern, answers[index], judging) ?? []);
  return {
    findings: [...ofRows, ...fileDrift(snapshot, rules.fixes)],
    outdated: concerns.flatMap((concern, index) => outdatedRecord(concern, answers[index]) ?? []),
  };
}

async function lookUp(pkb: Pkb, { row: id, link, suspicions }: Concern): Promise<Answer> {
  const row = await pkb.get(id);
  if (!row) return null;
  const childrenMatter =
    !isClosed(row) && suspicions.some((kind) => kind === 'open-children' || kind === 'undecided' || kind === 'dropped');
  const by = childrenMatter && suspicions.includes('undecided') ? link?.task.by : null;
  const successor = by && (await pkb.get(by).catch(() => null)) ? by : null;
  return { row, openBelow: childrenMatter ? await pkb.openDescendants(row) : [], successor };
}

/** Gives each finding its level, and leaves out what is off or waived. Blocks come first. */
export function grade(
  findings: Finding[],
  { levels, fixes }: Pick<Rules, 'levels' | 'fixes'>,
  ledger: Ledger,
): Judged[] {
  return findings
    .flatMap(({ kind, pkbId, stamp, message, fix, atMost }): Judged[] => {
      const level = lowerLevel(levels[kind], atMost);
      if (level === 'off' || ledger.isWaived({ kind, pkbId, stamp })) return [];
      return [{ kind, level, pkbId, message: withInvocation(message, fixes.command), fix, stamp }];
    })
    .sort((a, b) => Number(b.level === 'block') - Number(a.level === 'block'));
}

export interface Verdict {
  ok: boolean;
  drift: Drift[];
  /** What was not checked, and why. */
  notes: string[];
}

export const NO_PKB_NOTE =
  'This clone has no PKB, so only the checks that need none were run. `pkb-sync init` sets one up.';

export function verdictOf(judged: Judged[], notes: string[]): Verdict {
  return {
    ok: judged.every(({ level }) => level !== 'block'),
    drift: judged.map(({ stamp: _, ...drift }) => drift),
    notes,
  };
}
