import { attempt, SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import type { Row } from '../../pkb/row.js';
import { lastHandOff } from '../../plan/completion/hand-off.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';
import { openRows } from './ready.js';
import { heldRelative } from './relatives.js';

/** What whoever pulls a task by name should know before starting on it. */
export async function reasonsToWait(context: Context, tree: Tree, row: Row): Promise<string[]> {
  const held = await heldRelative(context, context.requirePkb(), row);
  const mayWait = row.parent !== null || row.dependsOn.length > 0;
  const ready = mayWait ? await attempt(() => openRows(context, tree)) : null;
  const unmet = ready && !(ready instanceof SyncError) ? ready.rule.needsOf(row.id) : [];
  const needs = unmet.flatMap(({ id, branch }) => (branch === null ? id : []));
  const why = lastHandOff(row)?.reason;
  return [
    ...(row.status === 'blocked'
      ? [`${row.id} was blocked${why ? `: ${why.replace(/\.?\s*$/, '')}` : ''}. Check that it can go on.`]
      : []),
    ...(needs.length > 0
      ? [`${row.id} depends on ${listOf(needs)}, which ${needs.length > 1 ? 'are' : 'is'} still open.`]
      : []),
    ...unmet.flatMap(({ id, branch }) =>
      branch === null ? [] : `${row.id} depends on ${id}, whose work is on ${branch} and not here. Merge that first.`,
    ),
    ...(ready instanceof SyncError ? [`What ${row.id} depends on was not checked. ${ready.problem}`] : []),
    ...(held ? [`${held.id}, in the same family, is held by ${held.holder}. Take care not to do its work twice.`] : []),
  ];
}
