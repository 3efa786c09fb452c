// What an agent is told when it is about to stop with work left open.
import { attempt, SyncError } from '../base/errors.js';
import { printable, shellQuote } from '../base/text.js';
import type { Binding } from '../plan/claims/binding.js';
import { bindingInSight, type Claimant, isStillHeldBy, sessionId } from '../plan/claims/holders.js';
import { nameOf } from '../plan/drift/finding.js';
import { withInvocation } from '../plan/drift/fixes.js';
import type { Tree } from '../plan/files/tree.js';
import { whyMissing } from '../plan/proof/proof.js';
import { keyOfWork, type Work, workOfRow } from '../plan/proof/work.js';
import type { Context } from '../run/context.js';
import { proverFor, type Unproved, unprovedHere } from '../run/proof/unproved.js';
import { StopNotices } from '../store/stop-notices.js';
import type { Task } from '../todo/parse.js';
import { isResolved } from '../todo/states.js';
import type { AgentEvent } from './agent-event.js';
import type { News } from './agent-shell.js';

interface Matter {
  /** It holds no time and no receipt, so that pulling or ticking a task again starts no new round. */
  key: string;
  text: string;
}

/** So that a long list does not push the commands out of what a harness passes on. */
const MOST_TICKS = 5;

/** False in plan mode, after an interruption, and where a stop hook has already made this turn go on. */
export function mayHoldStop({ permission_mode, status, stop_hook_active, loop_count }: AgentEvent): boolean {
  return permission_mode !== 'plan' && (status ?? 'completed') === 'completed' && !stop_hook_active && !loop_count;
}

export async function beforeStop(context: Context): Promise<News> {
  context.pkb?.acceptOldCopy();
  const claimant = context.claimant();
  const claim = claimOf(claimant, context.bindings.worktreeName);
  // The worktree is another session's, and so are its ticks.
  if (!claim && claimant.bindings.some(({ worktree }) => worktree === claimant.worktree)) return {};
  const tree = await context.files.read('work');
  const othersRows = new Set(claimant.bindings.flatMap((each) => (each !== claim && each.row) || []));
  const ticks: Unproved[] = [];
  for (const tick of await unprovedHere(context, tree))
    if (await isOwnTick(context, tree, tick.work, othersRows)) ticks.push(tick);
  const ofTicks = ticks.map(tickMatter);
  const ofClaim = claim ? await claimMatters(context, tree, claim) : [];
  const keys = [...ofTicks, ...ofClaim].map(({ key }) => key);
  const notices = new StopNotices(context.disk, context.repo.gitDir, claimant.session);
  if (keys.every((key) => notices.has(key))) return {};
  // Before the agent is told: where this cannot be written, it would be told at every stop.
  notices.add(keys);
  const lines = [
    'pkb-sync: before you stop:',
    ...[...ofTicks.slice(0, MOST_TICKS), ...ofClaim].map(({ text }) => `- ${text}`),
    ...(ticks.length > MOST_TICKS ? [`- ${ticks.length - MOST_TICKS} more wait for \`pkb-sync verify\`.`] : []),
    'If you are only waiting for the user, stop again. This is said once.',
  ];
  return { isDenied: true, lines: lines.map((line) => printable(withInvocation(line, context.invocation))) };
}

/** A claim made by a shell or an MCP server that knew no session id is the worktree's, and so this session's. */
function claimOf(claimant: Claimant, worktreeName: string): Binding | undefined {
  const binding = bindingInSight(claimant);
  const unnamed = sessionId(undefined, {}, worktreeName, claimant.worktree);
  return binding === claimant.own || binding?.session === unnamed ? binding : undefined;
}

/** A branch also holds the unpushed ticks of the one that it was started from. */
async function isOwnTick(context: Context, tree: Tree, work: Work, othersRows: Set<string>): Promise<boolean> {
  const { commits, ledger, repo, trunk } = context;
  const isHeld = (task: Task | null): boolean =>
    task !== null && (othersRows.has(task.pkbId ?? '') || isHeld(task.parent ?? null));
  if (isHeld(work.task)) return false;
  const record = work.row && ledger.read().recordFor({ row: work.row, receipt: work.receipts[0] ?? null });
  if (record) return record.worktree === repo.root;
  const [commit, { name, local }] = [
    await proverFor(context, tree, null).checks.tickCommit(work),
    await trunk.choice(),
  ];
  return !(commit && local && name !== repo.branch && (await commits.leadsTo(commit, local)));
}

function tickMatter({ work, proof }: Unproved): Matter {
  const title = work.task?.title ?? '';
  const task = work.row ?? title;
  const reopen = `pkb-sync reopen ${task.startsWith('-') ? '-- ' : ''}${shellQuote(task)}`;
  return {
    key: `tick ${keyOfWork(work)}`,
    text: `${nameOf(work.row, title)} is ticked, but not proved. ${whyMissing(proof)} Run \`pkb-sync verify\`, and mend what fails. If you cannot, take the tick back with \`${reopen}\`.`,
  };
}

async function claimMatters(context: Context, tree: Tree, { row: id, session, worktree }: Binding): Promise<Matter[]> {
  if (id === null) return [];
  const link = tree.link(id);
  // academicOps' binding serves every repository.
  if (worktree === null && !link) return [];
  const row = await attempt(() => context.pkb?.get(id));
  if (!(row instanceof SyncError) && !(row && isStillHeldBy(session, row))) return [];
  const name = nameOf(id, link?.task.title ?? (row instanceof SyncError ? '' : row.title));
  const release = (flags: string): string => `\`pkb-sync release ${shellQuote(id)} ${flags}\``;
  const [finish, stopShort] = [release('--summary <text>'), release('--status partial --reason <why>')];
  if (link?.task.state === 'done') {
    const text = `${name} is ticked, but not handed off. Commit the work, and run ${finish}. If it is not finished after all, run ${stopShort}.`;
    return [{ key: `release ${id}`, text }];
  }
  if (link && isResolved(link.task.state)) {
    const text = `${name} is ${link.task.state}, but still claimed. Run ${release('--status cancelled --reason <why>')}.`;
    return [{ key: `release ${id}`, text }];
  }
  const checks = await proverFor(context, tree, null).needed(workOfRow(id, link), null);
  const verify = checks.length > 0 ? 'run `pkb-sync verify`, ' : '';
  const text = `${name} is claimed, and neither finished nor handed off. If it is finished, ${verify}tick it, commit, and run ${finish}. If not, run ${stopShort}.`;
  return [{ key: `claim ${id}`, text }];
}
