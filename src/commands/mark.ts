import { attempt, SyncError } from '../base/errors.js';
import { printable, shellQuote } from '../base/text.js';
import { awaitsWork, isClosed, isHandedOff, type Row } from '../pkb/row.js';
import { fateOfEarlierTick } from '../plan/completion/decide.js';
import { isSettled } from '../plan/completion/ledger.js';
import { alreadyClosed } from '../plan/completion/refusal.js';
import type { Tree } from '../plan/files/tree.js';
import { logVanishedTicks, unloggedTick } from '../run/checkpoint/vanished-ticks.js';
import { closeEpic } from '../run/completion/close-epic.js';
import { deferRow } from '../run/completion/defer-row.js';
import { type EchoReport, reconcile } from '../run/completion/reconcile.js';
import { type Context, NO_PKB } from '../run/context.js';
import { editTodo } from '../run/files/edit-files.js';
import { setState } from '../todo/edit.js';
import { insertItem, newItem } from '../todo/insert.js';
import type { Task } from '../todo/parse.js';
import { findTask, linkedTask, noSuchTask, titledExactly } from '../todo/select.js';
import type { KnownState } from '../todo/states.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import { box, echoFailures, echoWords, movementLines } from '../view/sync.js';
import { taskLine } from '../view/tasks.js';
import type { Command, Param } from './command.js';
import { TASK } from './params.js';

interface MarkInput {
  task: string;
  /** The row that takes a superseded or absorbed task's place. */
  by?: string | undefined;
  /** The date on which a deferred task is offered again. */
  until?: string | undefined;
}

export interface MarkResult {
  /** `line` is null when the task was in the devlog already, or has no line. */
  task: Omit<TaskSummary, 'line'> & { line: number | null };
  echoes: EchoReport[];
  warnings: string[];
}

type Mark = Exclude<KnownState, 'active'>;

export const done = markCommand(
  'done',
  'done',
  'tick a task, and mark it done in the PKB now',
  'Tick a task and mark it done in the PKB now. The claimed task itself waits for release.',
);
export const defer = markCommand(
  'defer',
  'deferred',
  'put a task off, for everyone; its line stays as [-]',
  'Put a task off for everyone, and end your claim of it. Its line stays in todo.md.',
);
export const supersede = markCommand(
  'supersede',
  'superseded',
  'mark a task [~]; it stays open in the PKB',
  'Mark a task as replaced by other work. It stays open in the PKB.',
);
export const absorb = markCommand(
  'absorb',
  'absorbed',
  'mark a task [>]; it stays open in the PKB',
  'Mark a task as taken into another. It stays open in the PKB.',
);

function markCommand(name: string, state: Mark, summary: string, description: string): Command<MarkInput, MarkResult> {
  const givesUp = state === 'superseded' || state === 'absorbed';
  const by: Param = { type: 'text', value: 'id', anyRepository: true, help: 'the task that takes its place' };
  const until: Param = { type: 'text', value: 'date', help: 'offer it again on this day, as YYYY-MM-DD' };
  return {
    name,
    summary,
    params: { task: TASK, ...(givesUp && { by }), ...(state === 'deferred' && { until }) } as Record<
      keyof MarkInput,
      Param
    >,
    access: 'writes',
    tool: { effect: 'changes-once', description },
    run: (context, input) => mark(context, state, input),
    render({ task, echoes }, colors, input) {
      const own = echoes.find(({ pkbId }) => pkbId === task.pkbId);
      const line = own
        ? `${box(state, colors)} ${printable(task.title)}: ${echoWords(own, colors)}`
        : taskLine(task, colors);
      const cancel = ['resolve', task.pkbId ?? '', '--cancel', ...(input.by ? ['--by', input.by] : [])]
        .map(shellQuote)
        .join(' ');
      const hint =
        givesUp && task.pkbId
          ? [printable(`It is unchanged in the PKB. To cancel it, run \`pkb-sync ${cancel}\`.`)]
          : [];
      return [line, ...movementLines({ echoes: echoes.filter((echo) => echo !== own) }, colors), ...hint];
    },
    warnings: ({ echoes }) => echoFailures(echoes),
  };
}

/** Only `done` and `defer` reach the PKB's rows. With `byIdOnly`, the task is never taken for a line number or a title. */
export async function mark(context: Context, state: Mark, input: MarkInput, byIdOnly = false): Promise<MarkResult> {
  if (input.by !== undefined) await checkSuccessor(context, input.by);
  const work = await context.files.read('work');
  const bareRow = await rowWithNoLine(context, work, input.task);
  if (bareRow && state === 'done' && (await logIfVanished(context, bareRow.id)))
    return mark(context, state, input, true);
  const isId = byIdOnly || bareRow !== null || work.isArchivedId(input.task);
  const line =
    state !== 'deferred' ? undefined : isId ? linkedTask(work.todo, input.task) : findTask(work.todo, input.task);
  const deferred = state === 'deferred' ? (line ? line.pkbId : bareRow?.id) : undefined;
  const until = input.until === undefined ? null : dayOfReturn(context, input.until, line);
  // The row goes first: if it is refused, nothing has changed.
  const deferral =
    deferred && (context.pkb || until) ? await deferRow(context, deferred, until, line !== undefined) : [];
  if (bareRow && (deferred || (state === 'done' && awaitsWork(bareRow) && (await closeEpic(context, bareRow))))) {
    const { id: pkbId, title } = bareRow;
    const echoes: EchoReport[] = deferred ? [] : [{ pkbId, title, outcome: 'completed' }];
    return { task: { line: null, depth: 0, state, title, pkbId }, echoes, warnings: [] };
  }
  let marked: Task | undefined;
  // Work that was merged with no tick may have had its line only on that branch.
  const isMerged = bareRow && state === 'done' && isHandedOff(bareRow) && (await context.trunk.is(context.repo.branch));
  const unlisted = isMerged ? bareRow : null;
  const todo = await editTodo(context, (old) => {
    const before =
      unlisted && !linkedTask(old, unlisted.id) ? insertItem(old, newItem(unlisted.id, unlisted.title)) : old;
    marked = isId ? linkedTask(before, input.task) : findTask(before, input.task);
    return marked ? setState(before, [marked], state, input.by) : before;
  });
  const tree = await context.files.read('work');
  const link = marked?.pkbId === null ? null : tree.link(marked?.pkbId ?? input.task);
  if (!marked && link?.task.state !== state) {
    if (!link) throw bareRow ? hasNoLine(bareRow, todo.name) : noSuchTask(todo, input.task);
    throw new SyncError(
      'refused',
      `${link.row} is in the devlog as ${link.task.state}.`,
      `Run \`pkb-sync reopen ${link.row}\` first.`,
    );
  }
  const task = marked ? { ...summarize(marked), state } : { ...summarize(link?.task as Task), line: null };
  if (state !== 'done' || !link) return { task, echoes: [], warnings: deferral };

  const warnings = context.pkb ? [] : [NO_PKB];
  if (link.inTodo.length > 1)
    warnings.push(
      `${link.row} is linked twice, so it is not marked done. Run \`pkb-sync resolve ${link.row} --accept\`.`,
    );
  if (marked && marked.state !== 'done') warnings.push(...(await retireEarlierTick(context, link.row)));
  const echoes = await reconcile(context, tree, { rows: [link.row] }, { isAsked: true });
  if (link.archived && echoes.some(({ outcome }) => outcome === 'reopened') && !marked)
    warnings.push(
      `${link.row} was reopened after its tick. To finish it anew, run \`pkb-sync reopen ${link.row}\`, then this again.`,
    );
  // A parent may have been waiting for this task.
  echoes.push(...(await reconcile(context, tree, { waiting: 'parents' })).filter(({ pkbId }) => pkbId !== link.row));
  return {
    task,
    echoes: echoes.filter(({ pkbId, outcome }) => pkbId === link.row || outcome === 'completed'),
    warnings,
  };
}

function dayOfReturn({ today }: Context, date: string, line: Task | undefined): string {
  const time = /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) : Number.NaN;
  if (Number.isNaN(time) || !new Date(time).toISOString().startsWith(date))
    throw new SyncError('usage', `--until ${date} is no date.`, `Give one such as ${today}.`);
  if (line?.pkbId === null)
    throw new SyncError(
      'usage',
      `"${line.title}" is not in the PKB, which keeps the date.`,
      `Run \`pkb-sync link ${shellQuote(`${line.file}:${summarize(line).line}`)}\` first.`,
    );
  return date;
}

/** Says whether the row had a tick that only history held. */
async function logIfVanished(context: Context, row: string): Promise<boolean> {
  const link = await unloggedTick(context, row, context.repo.head);
  if (!link) return false;
  await logVanishedTicks(context, [link]);
  return (await context.files.read('work')).link(row) !== null;
}

/** The row with this id, where no task links it or has the id as its title. */
async function rowWithNoLine(context: Context, work: Tree, query: string): Promise<Row | null> {
  if (!/^(?!\d+$)\S+$/.test(query) || work.link(query) || titledExactly(work.tasks, query).length > 0) return null;
  const row = await attempt(() => context.pkb?.get(query));
  return row instanceof SyncError ? null : (row ?? null);
}

function hasNoLine(row: Row, file: string): SyncError {
  if (isClosed(row)) return alreadyClosed(row);
  const next = `Run \`pkb-sync pull ${shellQuote(row.id)}\` to give it one.`;
  return new SyncError('usage', `${row.id} "${row.title}" has no line in ${file}.`, next);
}

/** Gives back warnings. */
async function retireEarlierTick({ ledger, pkb }: Context, id: string): Promise<string[]> {
  const record = ledger.read().unarchived(id);
  const row = record && isSettled(record.outcome) ? await attempt(() => pkb?.get(id)) : null;
  if (!record || !row || row instanceof SyncError) return [];
  const fate = fateOfEarlierTick(record, row);
  if (fate === 'taken-back') await ledger.record([{ type: 'reopened', row: id }]);
  if (fate !== 'sent-back') return [];
  return [
    `${id} was sent back after its release, so it stays ${row.status}. Run \`pkb-sync pull ${id}\` to finish it.`,
  ];
}

/** Offline the id is taken on trust, as long as it can stand in a comment. */
async function checkSuccessor({ pkb }: Context, by: string): Promise<void> {
  if (!/^[^\s<>`]+$/.test(by)) throw new SyncError('usage', `--by ${by} is not an id.`, 'Give the id of a task.');
  const row = await attempt(() => pkb?.require(by));
  if (row instanceof SyncError && row.kind === 'usage') throw row;
}
