import { digest, randomHex } from '../base/ids.js';
import { slug } from '../base/text.js';
import type { NewRow } from '../pkb/backend.js';
import { alreadyClosed } from '../pkb/pkb.js';
import { isClosed, type Row } from '../pkb/row.js';
import { requirePkb, type Workspace } from './workspace.js';

export type RowRequest = Omit<NewRow, 'id' | 'project'>;

export function defaultParent({ repo }: Workspace): string | undefined {
  return repo.settings.get('pkb-sync.parent') || undefined;
}

/**
 * Creates a row, then lets `writeLine` put it in todo.md. The id is noted first,
 * so that after a failure in between the same request finds its row and makes no second one.
 */
export async function createRow(
  workspace: Workspace,
  request: RowRequest,
  writeLine: (row: Row) => Promise<unknown>,
): Promise<Row> {
  const pkb = requirePkb(workspace);
  const parent = request.parent === undefined ? undefined : await pkb.require(request.parent);
  if (parent && isClosed(parent)) throw alreadyClosed(parent);
  const project = parent?.project ?? undefined;
  const key = digest([workspace.repo.root, request.title, request.parent].join('\n'));
  const fresh = `${slug(project ?? '').replaceAll('-', '_') || 'task'}_${randomHex(8)}`;
  const id = await workspace.ledger.update(({ data }) => {
    const draft = data.drafts.find((each) => each.key === key);
    if (!draft) data.drafts.push({ key, id: fresh });
    return draft?.id ?? fresh;
  });
  const row = (id === fresh ? null : await pkb.get(id)) ?? (await pkb.create({ ...request, id, project }));
  await writeLine(row);
  await workspace.ledger.update(({ data }) => {
    data.drafts = data.drafts.filter((each) => each.key !== key);
  });
  return row;
}
