import { codeSpan } from '../base/code-span.js';
import { mapInParallel, uniqueBy } from '../base/collections.js';
import { attempt, ifPossible, SyncError } from '../base/errors.js';
import { listOf } from '../base/text.js';
import { hasOneFile } from '../config/task-files.js';
import { logEntries } from '../devlog/summary.js';
import { awaitsWork, goalOf, type Row, surelyAwaitsWork } from '../pkb/row.js';
import { bindingInSight } from '../plan/claims/holders.js';
import type { Wait } from '../plan/claims/readiness.js';
import { waitWords } from '../plan/claims/wait-words.js';
import { lastHandOff } from '../plan/completion/hand-off.js';
import { hasFreeReceipt, type Ledger } from '../plan/completion/ledger.js';
import { nameOf, verdictOf } from '../plan/drift/finding.js';
import { isFeatureOf } from '../plan/files/file-progress.js';
import type { Tree } from '../plan/files/tree.js';
import { notesOf } from '../plan/rows/row-notes.js';
import { sentBackNotes } from '../run/claims/give-back.js';
import { type OpenRows, openRows } from '../run/claims/ready.js';
import type { Context } from '../run/context.js';
import { surveyWorkTree } from '../run/drift/survey.js';
import { ownNotes } from '../todo/notes.js';
import { subtree, type Task } from '../todo/parse.js';
import { isResolved } from '../todo/states.js';
import { summarize } from '../todo/summary.js';
import { type BoundTask, type Briefing, type BriefTask, DEFAULT_MAX_CHARS, fitBriefing } from '../view/context-text.js';
import { checkLines } from '../view/proof.js';
import type { Command } from './command.js';

/** An agent's session waits on this, so the PKB gets only a moment. */
export const CONTEXT_PATIENCE_MS = 1000;
const RECENT_ENTRIES = 5;

export const agentContext: Command<{ maxChars?: number | undefined }, Briefing & { text: string }> = {
  name: 'context',
  summary: 'what an agent needs to know now',
  params: {
    maxChars: {
      type: 'integer',
      value: 'count',
      range: [1],
      default: DEFAULT_MAX_CHARS,
      help: "cut the text at a task's boundary",
    },
  },
  access: 'reads',
  surveysRows: true,
  tool: {
    description: 'What to know before starting: the claimed task, open tasks, blocking problems, recent work.',
    takesSession: true,
  },
  prepare: () => ({ patience: CONTEXT_PATIENCE_MS }),
  async run(context, { maxChars }) {
    const whole = await brief(context);
    const { text, shown } = fitBriefing(whole, maxChars ?? DEFAULT_MAX_CHARS);
    // The JSON lists are cut only where a limit is given, as docs/agents.md says.
    return { ...(maxChars === undefined ? whole : shown), text };
  },
  render: ({ text }) => [text.trimEnd()],
};

async function brief(context: Context): Promise<Briefing> {
  const claimant = context.claimant();
  const boundId = bindingInSight(claimant)?.row;
  // This session is now told that an earlier one's task is its own, so its `pull` must agree.
  if (boundId && !claimant.own)
    ifPossible(() => context.bindings.remind(claimant.session, claimant.worktree, { row: boundId, why: 'given' }));
  const tree = await context.files.read('work');
  tree.checkReadable();
  const ledger = context.ledger.read();
  const rank = ({ file }: Task): number => (isFeatureOf(context.repo.branch, file) ? 0 : file === context.file ? 1 : 2);
  const open = tree.tasks.filter((task) => !isResolved(task.state)).sort((a, b) => rank(a) - rank(b));
  const ids = [...new Set([boundId, ...open.map((task) => task.pkbId)])].filter((id) => typeof id === 'string');
  const askReady = (): Promise<OpenRows | SyncError> => attempt(() => openRows(context, tree));
  // GitHub answers several requests at once, and one after another they would not fit in the time.
  const isAtOnce = context.pkb?.readsAtOnce !== undefined && ids.length > 0;
  const [{ findings, glanced }, early] = await Promise.all([
    surveyWorkTree(context, tree),
    isAtOnce ? askReady() : undefined,
    isAtOnce && boundId && attempt(() => context.pkb?.get(boundId)),
  ]);
  const surelyOpen = new Set([...glanced.values()].filter(surelyAwaitsWork).map(({ id }) => id));
  const answers = await mapInParallel(
    ids.filter((id) => id === boundId || !surelyOpen.has(id)),
    async (id) => [id, await attempt(() => context.pkb?.get(id))] as const,
    context.pkb?.readsAtOnce,
  );
  const rows = new Map(
    answers.flatMap(([id, row]) => (row && !(row instanceof SyncError) ? [[id, row] as const] : [])),
  );
  const shown = open.filter(
    ({ pkbId }) => pkbId === null || surelyOpen.has(pkbId) || !isOutOfHands(rows.get(pkbId), pkbId, ledger),
  );

  // A tick that the next commit will echo is no drift, nor is our own short wait.
  const failed = new Set(ledger.waiting().flatMap(({ row, outcome }) => (outcome === 'failed' ? row : [])));
  const blocking = findings.filter(
    ({ level, kind, pkbId }) =>
      level === 'block' && ((kind !== 'unsynced' && kind !== 'unreachable') || failed.has(pkbId ?? '')),
  );
  const isAway = answers.some(([, row]) => row instanceof SyncError && row.kind === 'unreachable');
  const { history } = tree;
  const sentBack = await sentBackNotes(context);
  // Otherwise it is asked last, since the PKB's time may run out.
  const isAsked = context.pkb && shown.some(({ pkbId }) => pkbId !== null);
  const { waits, free } = standingOf(tree, isAsked ? (early ?? (await askReady())) : undefined);
  const marked = (tasks: Task[]): BriefTask[] =>
    outline(tree, tasks).map((task) => (waits.has(task.pkbId) ? { ...task, wait: waits.get(task.pkbId) } : task));
  // A deferral ends by itself, and leaves its line as it was.
  const isPutOff = ({ state, pkbId }: Task): boolean => state === 'deferred' && !free.has(pkbId);
  return {
    command: context.invocation,
    ...(!hasOneFile(context.config) && { namesFiles: true }),
    bound: boundId ? boundTask(boundId, rows.get(boundId), tree, shown) : null,
    active: marked(shown.filter((task) => !isPutOff(task))),
    deferred: marked(shown.filter(isPutOff)),
    drift: verdictOf(blocking, [], context.options.asTools).drift,
    recent: logEntries(history.resolutions(history.recent(2 * RECENT_ENTRIES))).slice(-RECENT_ENTRIES),
    notes: [
      ...(context.pkb?.warnings() ?? []),
      ...failedChecks(context, tree),
      ...sentBack,
      ...tree.todos.flatMap(({ warnings }) => warnings),
      ...(isAway
        ? [context.choice?.refusal?.message ?? 'The PKB did not answer, so some tasks were not checked.']
        : []),
    ],
  };
}

/** By row, why a task cannot be started, and which can. */
function standingOf(
  tree: Tree,
  open: OpenRows | SyncError | undefined,
): { waits: Map<string | null, string>; free: Set<string | null> } {
  const [waits, free] = [new Map<string | null, string>(), new Set<string | null>()];
  if (!open || open instanceof SyncError) return { waits, free };
  // The outline and the line's own mark show these already.
  const isPlain = (id: string, wait: Wait): boolean =>
    wait.reason === 'open-children' ||
    (wait.reason === 'held' && wait.holder === null) ||
    (wait.reason === 'deferred' && wait.until === null && tree.linked.get(id)?.[0]?.state === 'deferred');
  for (const row of open.listed.filter(({ id }) => tree.linked.has(id))) {
    const wait = open.rule.waitOf(row);
    if (!wait) free.add(row.id);
    else if (!isPlain(row.id, wait)) waits.set(row.id, waitWords(wait, row.id));
  }
  return { waits, free };
}

/** The end of each check's last failure in this clone, for the tasks that are still open or unproved here. */
function failedChecks({ checkRuns, ledger }: Context, tree: Tree): string[] {
  const last = uniqueBy(checkRuns.all(), ({ command }) => command);
  return last.flatMap(({ command, failure }) => {
    const names = (failure?.tasks ?? []).flatMap((key) => {
      const open = tree.tasks.find((task) => task.key === key && !isResolved(task.state));
      const task = open ?? tree.archivedAs({ key }).at(-1)?.task;
      const link = !open && task?.pkbId ? tree.link(task.pkbId) : null;
      return task && !(link && ledger.read().isSettled(link)) ? nameOf(task.pkbId, task.title) : [];
    });
    if (!failure || names.length === 0) return [];
    const detail = `For ${listOf(names)}, ${codeSpan(command)} ${failure.reason}.`;
    return checkLines([{ command, state: 'failed', detail, output: failure.output }]).join('\n');
  });
}

/** The row is closed or with a reviewer, though its line here is still open. */
function isOutOfHands(row: Row | undefined, id: string, ledger: Ledger): boolean {
  if (row) return !awaitsWork(row);
  const last = ledger.recordsOf(id).at(-1);
  return last !== undefined && hasFreeReceipt(last) && (last.status === 'merge_ready' || last.status === 'review');
}

function outline(tree: Tree, tasks: Task[]): BriefTask[] {
  const listed = new Set(tasks);
  const depthOf = ({ parent }: Task): number => (parent ? depthOf(parent) + Number(listed.has(parent)) : 0);
  return tasks.map((task) => ({
    ...summarize(task),
    depth: depthOf(task),
    notes: ownNotes(tree.at(task.file).todo, task),
  }));
}

function boundTask(pkbId: string, row: Row | undefined, tree: Tree, shown: Task[]): BoundTask {
  const link = tree.link(pkbId);
  const task = link?.inTodo[0];
  const below = new Set(task ? subtree(task).slice(1) : []);
  const notes = task ? ownNotes(tree.at(task.file).todo, task) : [];
  const goal = (row && goalOf(row)) ?? /Goal: (.*)/.exec(notes.join('\n'))?.[1] ?? null;
  return {
    pkbId,
    title: row?.title ?? link?.task.title ?? pkbId,
    goal,
    handOff: row ? lastHandOff(row) : null,
    rowNotes: row ? notesOf(row) : [],
    notes: notes.filter((line) => !/^\W*Goal: /.test(line)),
    awaitsRelease: link?.task.state === 'done',
    children: outline(
      tree,
      shown.filter((each) => below.has(each)),
    ),
  };
}
