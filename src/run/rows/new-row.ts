import { attempt, SyncError } from '../../base/errors.js';
import { digest, randomHex } from '../../base/ids.js';
import { inOneGo } from '../../base/replace-file.js';
import { slug } from '../../base/text.js';
import type { NewRow } from '../../pkb/backend.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { changedNames, tagsIn } from '../../plan/claims/steering.js';
import { alreadyClosed } from '../../plan/completion/refusal.js';
import type { Context } from '../context.js';
import { ownTag } from './repository.js';
import { noteAgreement } from './sync-titles.js';

export type RowRequest = Omit<NewRow, 'id' | 'project'>;

const MANY_ROWS = 100;

export function defaultParent({ repo }: Context): string | undefined {
  return repo.settings.get('pkb-sync.parent') || undefined;
}

const nameOfRequest = ({ title, parent }: RowRequest): string => [title, parent].join('\n');

export interface Wanted {
  /** The same on a retry, and for no other row. */
  name: string;
  /** Gets the rows that were made before it, by name. */
  request(made: Map<string, Row>): RowRequest;
}

/**
 * Creates rows, then lets `writeLines` put them in the task files: also those made before a failure.
 * The ids are noted first, so that after a crash in between the same request finds its rows and makes no more.
 */
export async function createRows(
  context: Context,
  wanted: Wanted[],
  writeLines: (made: Map<string, Row>) => Promise<unknown>,
): Promise<Map<string, Row>> {
  const pkb = context.requirePkb();
  const repoTag = await ownTag(context);
  const keyOf = (name: string): string => digest(`${context.repo.root}\n${name}`);
  const fresh = new Map(wanted.map(({ name }) => [name, randomHex(8)]));
  const { made, failure } = await pkb.transaction(async () => {
    const [rows, parents] = [new Map<string, Row>(), new Map<string, Row>()];
    const parentOf = async ({ parent: id }: RowRequest): Promise<Row | undefined> => {
      if (id !== undefined && !parents.has(id)) parents.set(id, await pkb.require(id));
      const parent = parents.get(id ?? '');
      if (parent && isClosed(parent)) throw alreadyClosed(parent);
      return parent;
    };
    // A wrong parent is refused before anything is noted.
    if (wanted[0]) await parentOf(wanted[0].request(rows));
    const earlier = context.ledger.read();
    const ledger = await context.ledger.record(
      [...fresh].map(([name, id]) => ({ type: 'drafted', key: keyOf(name), id })),
    );
    const taken = new Set<string>();
    const create = async ({ name, request }: Wanted): Promise<void> => {
      const fields = request(rows);
      const project = (await parentOf(fields))?.project ?? undefined;
      // The first release noted whole ids, and named every draft as `add` does.
      const firstKey = keyOf(nameOfRequest(fields));
      const first = taken.has(firstKey) ? undefined : earlier.draftFor(firstKey);
      if (first?.includes('_')) taken.add(firstKey);
      const draft = first?.includes('_') ? first : (ledger.draftFor(keyOf(name)) ?? (fresh.get(name) as string));
      const id = draft.includes('_') ? draft : `${slug(project ?? '').replaceAll('-', '_') || 'task'}_${draft}`;
      const isRetry = draft !== fresh.get(name) || earlier.draftFor(keyOf(name)) !== undefined;
      const tags = changedNames([repoTag], [...(fields.tags ?? []), ...tagsIn(fields.title)]);
      rows.set(name, (isRetry ? await pkb.get(id) : null) ?? (await pkb.create({ ...fields, id, project, tags })));
      if (wanted.length > 1) context.options.onStep?.(`Linked ${rows.size} of ${wanted.length} tasks`);
    };
    const createAll = async (): Promise<void> => {
      for (const each of wanted) await create(each);
    };
    const result = await attempt(() => inOneGo(createAll));
    if (result instanceof SyncError && rows.size === 0) throw result;
    await pkb.whenKept(async () => {
      await writeLines(rows);
      // Of an import, each row's heading tells its first title well enough.
      for (const row of rows.size > MANY_ROWS ? [] : rows.values()) noteAgreement(context, row);
      await context.ledger.record([...[...rows.keys()].map(keyOf), ...taken].map((key) => ({ type: 'created', key })));
    });
    return { made: rows, failure: result };
  });
  if (failure instanceof SyncError) throw failure;
  return made;
}

export async function createRow(
  context: Context,
  request: RowRequest,
  writeLine: (row: Row) => Promise<unknown>,
): Promise<Row> {
  const name = nameOfRequest(request);
  const made = await createRows(context, [{ name, request: () => request }], (rows) =>
    writeLine(rows.get(name) as Row),
  );
  return made.get(name) as Row;
}
