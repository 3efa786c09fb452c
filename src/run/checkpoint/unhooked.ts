// What git's hooks would have done, for an agent's git command that runs none.
import { join } from 'node:path';
import { attempt, SyncError } from '../../base/errors.js';
import { branchOf } from '../../git/repo.js';
import { type GitCall, pushedRevisions } from '../../plan/checkpoint/git-calls.js';
import { isTicked } from '../../plan/files/link.js';
import type { Tree } from '../../plan/files/tree.js';
import { noteDebts, type Occasion, reconcile } from '../completion/reconcile.js';
import { type Context, withContext } from '../context.js';
import { gatePush, type PushVerdict } from '../drift/gate.js';
import { readRevisions } from '../files/revisions.js';
import { land } from '../trunk/land.js';
import type { Landed } from '../trunk/landed.js';
import { checkpointWorkTree, type SyncReport } from './by-hand.js';

const UNDER_WAY = ['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'rebase-merge', 'rebase-apply'];

/**
 * Echoes the ticks of the last commits, which it never changes. It archives in the work tree, and only while
 * the task files there are as committed, so that no uncommitted tick counts.
 */
export async function catchUpWithCommits(context: Context, count: number): Promise<SyncReport> {
  const { repo, files, disk } = context;
  const nothing = { archived: [], echoes: [], warnings: [] };
  if (!repo.head || UNDER_WAY.some((name) => disk.has(join(repo.gitDir, name)))) return nothing;
  const base = await context.commits.resolve(`${repo.head}~${count}`);
  const [head, [before]] = await Promise.all([files.read('head'), readRevisions(context, base ? [base] : [])]);
  const occasion = { commit: repo.head };
  const isChanged = !before || head.changedSince(before).length > 0;
  if (isChanged && (await files.read('work', true)).changedSince(head).length === 0) {
    const report = await checkpointWorkTree(context, false, before);
    return { ...report, echoes: await reconcile(context, await files.read('work'), { waiting: 'all' }, occasion) };
  }
  const rows = head
    .links(head.linked.keys())
    .filter((link) => isTicked(link) && before?.link(link.row)?.task.state !== 'done')
    .map(({ row }) => row);
  return { ...nothing, echoes: await reconcile(context, head, { rows, waiting: 'all' }, occasion) };
}

/** After a merge, a rebase or a push. `before` names where the branch was. */
export async function catchUpWithTrunk(context: Context, before: string): Promise<Landed> {
  const since = await attempt(() => context.commits.resolve(before));
  return land(context, since instanceof SyncError ? null : since);
}

interface PushedTip {
  ref: string;
  sha: string;
}

async function tipsOf({ commits, refs }: Context, push: GitCall): Promise<PushedTip[]> {
  const [revisions, branches] = [pushedRevisions(push), await refs.branches()];
  const tips: PushedTip[] = [];
  for (const name of revisions === 'all' ? branches.map(({ ref }) => ref) : revisions) {
    const branch = branches.find(({ ref }) => ref === name || ref === `refs/heads/${name}`);
    const sha = branch?.sha ?? (await commits.resolve(name));
    if (sha) tips.push({ ref: branch?.ref ?? name, sha });
  }
  return tips;
}

/** Each pushed commit that has a sound config, read under that config. */
async function readTips(context: Context, tips: PushedTip[]): Promise<[Context, Tree, Occasion][]> {
  const configs = await context.files.readConfigs(tips.map(({ sha }) => sha));
  const found: [Context, Tree, Occasion][] = [];
  for (const [at, { ref, sha }] of tips.entries()) {
    const config = configs[at];
    if (!config || config instanceof SyncError) continue;
    const occasion = { commit: sha, branch: ref === 'HEAD' ? context.repo.branch : branchOf(ref) };
    const [tree] = await context.files.readCommits([{ ...occasion, config, lenient: true }]);
    found.push([context.under(config), tree as Tree, occasion]);
  }
  return found;
}

/**
 * The user may yet decline the push, so the gate has a dry run: a tick that it would send blocks nothing, and no row
 * changes. Such ticks are noted as waiting, since after the push git no longer tells which commits were new.
 */
export async function gateCall(context: Context, push: GitCall): Promise<PushVerdict> {
  const tips = await tipsOf(context, push);
  // The remote's tip is given as unknown, so that nothing counts as landed.
  const refLines = tips.map(({ ref, sha }) => `${ref} ${sha} - ${'0'.repeat(sha.length)}`).join('\n');
  const { verdict, blocked } = await withContext({ ...context.options, dryRun: true }, async (dry) => ({
    verdict: await gatePush(dry, refLines),
    blocked: dry.ledger.read().data.blocked,
  }));
  const rows = verdict.echoes.map(({ pkbId }) => pkbId);
  // Where the clone's state is read-only, the verdict still stands.
  await attempt(async () => {
    await context.ledger.record([{ type: 'blocked', findings: blocked }]);
    for (const [here, tree, occasion] of await readTips(context, rows.length > 0 ? tips : []))
      await noteDebts(here, tree.links(rows).filter(isTicked), occasion);
  });
  return { ...verdict, echoes: [], cancelled: [], reverted: [] };
}

/** Sends the ticks that `gateCall` left waiting. */
export async function catchUpWithPush(context: Context, push: GitCall): Promise<SyncReport> {
  const report: SyncReport = { archived: [], echoes: [], warnings: [] };
  if (context.ledger.read().waiting().length === 0) return report;
  for (const [here, tree, occasion] of await readTips(context, await tipsOf(context, push)))
    report.echoes.push(...(await reconcile(here, tree, { waiting: 'all' }, occasion)));
  return report;
}
