// Gives a backlog's tasks their rows.
import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { digest } from '../../base/ids.js';
import { inOneGo } from '../../base/replace-file.js';
import { slug } from '../../base/text.js';
import type { WholeFile } from '../../pkb/backend.js';
import { storedFields } from '../../pkb/fields.js';
import { newRowFile } from '../../pkb/folder/new-file.js';
import type { Backlog } from '../../pkb/import/backlog.js';
import { originLine, originOf } from '../../pkb/import/origin.js';
import { isClosed, type Row } from '../../pkb/row.js';
import { changedNames } from '../../plan/claims/steering.js';
import { alreadyClosed } from '../../plan/completion/refusal.js';
import { type Choice, chooseRows } from '../../plan/import/choose.js';
import type { Context } from '../context.js';
import { copyRows, draftOf, isUnfinished } from '../rows/copy-rows.js';
import { defaultParent } from '../rows/new-row.js';
import { ownTag } from '../rows/repository.js';
import { importedRows } from './earlier-rows.js';

export interface Bringing {
  backlog: Backlog;
  takesClosed: boolean;
  parent: string | undefined;
  tags: string[];
  /** By old id, rows that a plan's lines link already. */
  linked?: Map<string, Row>;
  /** Gets the rows by old id before anything is written, and may refuse. */
  check?(rows: Map<string, Row>): void;
}

export interface Brought extends Omit<Choice, 'rows'> {
  /** By old id: the rows of this run, and those that were there. */
  fresh: Map<string, Row>;
  earlier: Map<string, Row>;
  warnings: string[];
}

export function bringIn(context: Context, bringing: Bringing): Promise<Brought> {
  const pkb = context.requirePkb();
  return pkb.transaction(async () => {
    const { backlog, takesClosed } = bringing;
    const [{ rows: all }, repoTag] = [await backlog.list({}), await ownTag(context)];
    const parentId = bringing.parent ?? defaultParent(context);
    const parent = parentId === undefined ? null : await pkb.require(parentId);
    const { found, warnings } = await importedRows(context, [`from ${backlog.source},`]);
    const known = new Map(found.flatMap(({ id, source, row }) => (source === backlog.source ? [[id, row]] : [])));
    for (const [id, row] of bringing.linked ?? []) known.set(id, row);
    const placeOf = (id: string): string => backlog.tasks.get(id)?.place ?? id;
    const whole = (): Map<string, Row> =>
      new Map([...known].filter(([id, row]) => backlog.tasks.has(id) && !isUnfinished(row)));
    const choose = (): Choice =>
      chooseRows({
        rows: all,
        placeOf,
        earlier: whole(),
        begun: new Set(known.keys()),
        takesClosed,
        outside: backlog.rowsNamed,
      });

    const prefix = slug(parent?.project ?? '').replaceAll('-', '_') || 'task';
    const first = choose();
    const knownBefore = known.size;
    const ids = await chooseIds(context, { backlog, rows: first.rows, known, prefix, repoTag });
    const { rows: chosen, ...choice } = known.size === knownBefore ? first : choose();
    const earlier = whole();
    const idOf = (id: string): string => known.get(id)?.id ?? ids.get(id) ?? id;
    const rootOf = ({ type }: Row): string | null => (type === 'epic' ? bringing.parent : parentId) ?? null;
    const fresh = new Map<string, Row>();
    for (const row of chosen.filter(({ id }) => !earlier.has(id)))
      fresh.set(row.id, {
        ...row,
        id: idOf(row.id),
        title: known.get(row.id)?.title ?? row.title,
        parent: row.parent === null ? rootOf(row) : idOf(row.parent),
        project: parent?.project ?? null,
        dependsOn: row.dependsOn.map(idOf),
        tags: changedNames([repoTag], [...row.tags, ...bringing.tags]),
        body: [originLine({ id: row.id, source: backlog.source }), row.body].filter(Boolean).join('\n\n'),
      });
    const rows = [...fresh.values()];
    if (parent && isClosed(parent) && rows.some((row) => row.parent === parent.id)) throw alreadyClosed(parent);
    if (pkb.limits.needsParent && rows.some((row) => row.parent === null && row.type !== 'epic'))
      throw new SyncError(
        'usage',
        'The PKB server needs a parent for each new task. Nothing was written.',
        'Make one with `pkb-sync add Backlog --epic --no-line`, and give its id to --parent.',
      );
    bringing.check?.(new Map([...earlier, ...fresh]));

    const present = new Set([...[...earlier.values()].map(({ id }) => id), ...backlog.rowsNamed, parentId ?? '']);
    const [source, { onStep }] = [filesOf(rows, context.now()), context.options];
    const copied = await attempt(() =>
      inOneGo(() => copyRows({ source, target: pkb, rows, present, onStep, areNew: true })),
    );
    if (copied instanceof SyncError)
      throw new SyncError(copied.kind, copied.problem, `${copied.next} Another import goes on where this one stopped.`);
    const copies = new Map(copied.copies.map(({ from, to }) => [from, to]));
    const final = (id: string): string => copies.get(id) ?? id;
    for (const row of rows) Object.assign(row, { id: final(row.id), parent: row.parent && final(row.parent) });
    return { ...choice, fresh, earlier, warnings: [...warnings, ...copied.warnings] };
  });
}

interface Naming {
  backlog: Backlog;
  rows: Row[];
  /** Gains the rows that turn out to be there. */
  known: Map<string, Row>;
  prefix: string;
  repoTag: string;
}

/** An id follows from the task's origin, so no row is made twice where a listing is cut short or a row has moved. */
async function chooseIds(context: Context, naming: Naming): Promise<Map<string, string>> {
  const { backlog, rows, known, prefix, repoTag } = naming;
  const [pkb, ids, taken] = [context.requirePkb(), new Map<string, string>(), new Set<string>()];
  const choose = async ({ id: old }: Row): Promise<void> => {
    for (let tries = 0; !known.has(old) && !ids.has(old); tries++) {
      const id = `${prefix}_${digest([repoTag, backlog.source, old, tries].join('\n')).slice(0, 8)}`;
      if (taken.has(id)) continue;
      taken.add(id);
      const row = await pkb.get(id);
      const origin = row && originOf(row);
      if (!row) ids.set(old, id);
      else if (origin?.id === old && origin.source === backlog.source) known.set(old, row);
    }
  };
  await mapInParallel(rows, choose);
  return ids;
}

/** A store of files takes each row whole, in one write. */
function filesOf(rows: Row[], now: Date): { readFile(id: string): Promise<WholeFile> } {
  const places = new Map(rows.map(({ id }, at) => [id, at]));
  return {
    async readFile(id) {
      const at = places.get(id) as number;
      const row = rows[at] as Row;
      const { status, dependsOn, project, deferredUntil } = row;
      // Older rows are offered first, so the times keep the source's order. Work that ended long ago is no news.
      const ended = isClosed(row) ? Date.parse(row.modified ?? '') : Number.NaN;
      const time = new Date(ended < now.getTime() ? ended : now.getTime() - rows.length + at);
      const draft = { ...draftOf(row), parent: row.parent ?? undefined, description: row.body };
      return newRowFile(draft, time, storedFields({ status, dependsOn, project, deferredUntil }));
    },
  };
}
