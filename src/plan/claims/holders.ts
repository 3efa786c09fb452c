import { basename } from 'node:path';
import { SyncError } from '../../base/errors.js';
import { digest } from '../../base/ids.js';
import { oneLine, slug } from '../../base/text.js';
import type { ReleaseStatus } from '../../pkb/backend.js';
import { isClaimed, type Row, type RowClaim } from '../../pkb/row.js';
import { sentBackTo } from '../completion/hand-off.js';
import type { Stage } from '../completion/intent.js';
import type { Link } from '../files/link.js';
import type { Binding, BindingRecord, Claim } from './binding.js';

/** A session in a worktree, and what its clone knows of claims. */
export interface Claimant {
  session: string;
  /** The session was given with `--session`. */
  isNamed: boolean;
  worktree: string;
  branch: string | null;
  own: Binding | undefined;
  bindings: Binding[];
}

const SESSION_VARIABLES = [
  'AOPS_SESSION_ID',
  'GEMINI_SESSION_ID',
  'CLAUDE_CODE_SESSION_ID',
  'CODEX_THREAD_ID',
  'COPILOT_AGENT_SESSION_ID',
  'CURSOR_CONVERSATION_ID',
];

/** Set by agents that name no session. */
const AGENT_VARIABLES = ['CLAUDECODE', 'GEMINI_CLI', 'CURSOR_AGENT', 'CODEX_SANDBOX', 'AI_AGENT'];
const OF_WORKTREE = 'worktree-';

/** A person at a terminal has no session of their own. */
export function isAgent(session: string, env: NodeJS.ProcessEnv): boolean {
  return !session.startsWith(OF_WORKTREE) || AGENT_VARIABLES.some((name) => env[name]);
}

/** `host` tells this worktree from one at the same path on another machine. */
export function sessionId(flag: string | undefined, env: NodeJS.ProcessEnv, host: string, worktree: string): string {
  const given = [flag, ...SESSION_VARIABLES.map((name) => env[name])].map((id) => oneLine(id ?? '')).find(Boolean);
  return given ?? `${OF_WORKTREE}${slug(basename(worktree), 30)}-${digest(host + worktree).slice(0, 8)}`;
}

export function noBinding({ session, worktree, bindings }: Claimant, command: string): SyncError {
  const other = bindings.find((binding) => binding.worktree === worktree);
  const next = other
    ? `Session ${other.session} has ${other.row} in this worktree; to ${command} that, run \`pkb-sync ${command} ${other.row}\`.`
    : 'Name a task, or run `pkb-sync pull` first.';
  return new SyncError('refused', `Session ${session} has claimed no task here.`, next);
}

/** `/clear` gives an agent a new session id, so a worktree's only binding passes for its own, unless a session was named. */
export function bindingInSight({ own, worktree, bindings, isNamed }: Claimant): Binding | undefined {
  const here = isNamed ? [] : bindings.filter((binding) => binding.worktree === worktree);
  return own ?? (here.length === 1 ? here[0] : undefined);
}

export function nameOfHolder(
  session: string | null,
  claim: Pick<RowClaim, 'by' | 'branch'> | null,
  worktree?: string | null,
): string {
  const where = `session ${session}${worktree ? ` in ${worktree}` : ''}`;
  return claim?.by ? `${claim.by}${claim.branch ? ` on ${claim.branch}` : ''} (${where})` : where;
}

export function holderOnRow(row: Row): string {
  return nameOfHolder(row.sessionId, row.claim);
}

/** Its worktree may have gone to another branch since the claim. */
function holderHere({ session, worktree, sign }: Binding, { claim, sessionId }: Row): string {
  return nameOfHolder(session, claim && sessionId === session ? { ...claim, ...sign } : null, worktree);
}

/** Who holds the row, this session included. */
export function anyHolder({ bindings }: Claimant, row: Row): string | null {
  const binding = bindings.find((each) => each.row === row.id);
  return binding ? holderHere(binding, row) : isClaimed(row) ? holderOnRow(row) : null;
}

/** Who holds the row, if not this session in this worktree. A row that was sent back is for any session on its branch. */
export function otherHolder({ session, own, bindings, branch }: Claimant, row: Row): string | null {
  const other = bindings.find((binding) => binding.row === row.id && binding.files[0] !== own?.files[0]);
  if (other) return holderHere(other, row);
  const isOurs = row.sessionId === session || (branch !== null && sentBackTo(row) === branch);
  return isClaimed(row) && !isOurs ? holderOnRow(row) : null;
}

/** Any session may release what is bound in its worktree, unless another clone has taken the row over since. */
export function holderAgainstRelease(claimant: Claimant, row: Row): string | null {
  const here = claimant.bindings.find((binding) => binding.row === row.id && binding.worktree === claimant.worktree);
  if (!here) return otherHolder(claimant, row);
  return isClaimed(row) && row.sessionId !== here.session ? holderOnRow(row) : null;
}

/** Null stands for any session. academicOps claims a row without naming one. */
export function isStillHeldBy(session: string | null, row: Row): boolean {
  return row.status === 'in_progress' && (session === null || (row.sessionId ?? session) === session);
}

/** The binding for a pull that is under way. `old` is the one that it replaces. */
export function bindingFor(claimant: Claimant, row: Row, old: Binding | undefined, now: Date): BindingRecord {
  const holder = claimant.bindings.find((binding) => binding.row === row.id);
  const oldClaim: Claim | null = old?.row ? { row: old.row, previousStatus: old.previousStatus } : null;
  return {
    row: row.id,
    previousStatus: holder?.previousStatus ?? (isClaimed(row) ? 'queued' : row.status),
    session: claimant.session,
    worktree: claimant.worktree,
    since: now.toISOString(),
    unfinished: { replaces: old?.row === row.id ? (old.unfinished?.replaces ?? null) : oldClaim },
  };
}

export interface ReleaseWish {
  status?: ReleaseStatus | undefined;
  pr?: string | undefined;
  reason?: string | undefined;
}

export function releaseStatus({ status, pr, reason }: ReleaseWish, link: Link | null, stage: Stage): ReleaseStatus {
  const state = link?.task.state;
  if (!status && (state === 'deferred' || state === 'superseded' || state === 'absorbed')) {
    const next = `Say how it ends: --status ${state === 'deferred' ? 'partial' : 'cancelled'} --reason <text>, for example.`;
    throw new SyncError('usage', `${link?.row} is marked ${state}, so it is not released as done.`, next);
  }
  const chosen = status ?? (stage.waitsForMerge || (pr && !stage.endsClaim) ? 'merge_ready' : 'done');
  if (chosen !== 'done' && chosen !== 'merge_ready' && !reason?.trim()) {
    throw new SyncError('usage', `A release as ${chosen} needs a reason.`, 'Add --reason <text>.');
  }
  return chosen;
}
