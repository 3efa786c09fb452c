// What becomes of the ties between the rows that `migrate` copies and those that it leaves behind.
import type { ListedRow } from '../../pkb/backend.js';
import type { Pkb } from '../../pkb/pkb.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { isSameRow } from './copy-rows.js';
import type { RowsToMove } from './rows-to-move.js';

export interface CutTies {
  /** Without the parents and dependencies that the new PKB will lack. */
  rows: Row[];
  /** The rows that are not copied, and that the new PKB has anyway. */
  present: Set<string>;
  warnings: string[];
}

const nameOf = ({ id, title }: ListedRow): string => `${id} "${title}"`;

/** `target` is null while it does not exist. */
export async function cutTies({ rows, needed, dependents }: RowsToMove, target: Pkb | null): Promise<CutTies> {
  const [present, absent] = [new Set<string>(), new Map<string, Row>()];
  for (const row of needed) {
    const there = await target?.get(row.id);
    if (there && isSameRow(row, there)) present.add(row.id);
    else absent.set(row.id, row);
  }
  const warnings: string[] = [];
  const leftBehind = (other: ListedRow, outcome: string): void =>
    void warnings.push(`${nameOf(other)} is not this repository's, and stays behind. ${outcome}`);
  const cut = rows.map((row) => {
    const parent = absent.get(row.parent ?? '');
    if (parent) leftBehind(parent, `The copy of ${nameOf(row)} has no parent.`);
    for (const need of row.dependsOn.flatMap((id) => absent.get(id) ?? []))
      leftBehind(need, `The copy of ${nameOf(row)} no longer waits for it.`);
    return { ...row, parent: parent ? null : row.parent, dependsOn: row.dependsOn.filter((id) => !absent.has(id)) };
  });
  const moving = new Map(rows.map((row) => [row.id, row]));
  for (const other of dependents) {
    const parent = moving.get(other.parent ?? '');
    if (parent) leftBehind(other, `The copy of ${nameOf(parent)} does not have it as a child.`);
    for (const need of other.dependsOn.flatMap((id) => moving.get(id) ?? []))
      if (!isClosed(need) && !isClosed(other))
        leftBehind(other, `It still waits for the old copy of ${nameOf(need)}, which work here no longer closes.`);
  }
  return { rows: cut, present, warnings };
}
