// Finds the rows that an import has made, by their `Origin`.
import { mapInParallel } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { DEFAULT_TAG, IMPORTED, type Origin, originOf, originTail } from '../../pkb/import/origin.js';
import type { Row } from '../../pkb/row.js';
import type { Context } from '../context.js';
import { Repositories } from '../rows/repository.js';

export interface ImportedRow extends Origin {
  row: Row;
}

/** This repository's. `words` narrow them down. */
export async function importedRows(
  context: Context,
  words: string[],
): Promise<{ found: ImportedRow[]; warnings: string[] }> {
  const pkb = context.requirePkb();
  const listing = await pkb.list({ words: [IMPORTED, ...words].map((word) => word.toLowerCase()) });
  const own = await (await Repositories.seenFrom(context, context.repo.isAbsent)).inSight(listing.rows);
  const rows = await mapInParallel(own, ({ id }) => pkb.get(id));
  const found = rows.flatMap((row) => {
    const origin = row && originOf(row);
    return row && origin ? { ...origin, row } : [];
  });
  return { found, warnings: listing.warnings };
}

/** The row that had this id in its tracker. An id of task-master's needs its tag only where several have it. */
export async function rowWithOldId(context: Context, oldId: string): Promise<string | undefined> {
  const wanted = oldId.toLowerCase();
  const { found } = await importedRows(context, [originTail(wanted)]);
  const tests = [
    (id: string) => id === wanted || id === `${DEFAULT_TAG}/${wanted}`,
    (id: string) => id.endsWith(`/${wanted}`),
  ];
  const matches = tests.map((test) => found.filter(({ id }) => test(id.toLowerCase()))).find((some) => some[0]) ?? [];
  if (matches.length <= 1) return matches[0]?.row.id;
  const lines = matches.map(({ id, source, row }) => `\n  ${row.id}: ${row.title} (${id} of ${source})`);
  throw new SyncError(
    'usage',
    `${matches.length} tasks had the id ${oldId}:${lines.join('')}\n`,
    'Give the id of one.',
  );
}
