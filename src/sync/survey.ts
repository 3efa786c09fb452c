import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { isSameButForEol } from '../base/text.js';
import { CONFIG_FILE } from '../config/config.js';
import { readObjects } from '../git/objects.js';
import { type Range, unpushedRange } from '../git/range.js';
import { staleBinding } from '../plan/file-drift.js';
import type { Finding } from '../plan/finding.js';
import { Fixes } from '../plan/fixes.js';
import type { Tree } from '../plan/tree.js';
import { invocation } from './invocation.js';
import { findDrift, grade, type Judged } from './judge.js';
import { baseRevision, readCommitTrees } from './trees.js';
import type { Workspace } from './workspace.js';

/** The drift over every link of the work tree. What a remote already holds can only warn. */
export async function surveyWorkTree(workspace: Workspace, tree: Tree): Promise<Judged[]> {
  const { repo, config } = workspace;
  const range: Range = repo.head ? await unpushedRange(repo.root, repo.head) : { commits: new Set(), bases: [] };
  const configNames = range.bases.map((base) => `${base}:${CONFIG_FILE}`);
  const [committed, ...configs] = await readObjects(repo.root, [
    `${repo.head ?? 'HEAD'}:${config.todo}`,
    ...configNames,
  ]);
  const revisions = range.bases.map((base, index) => baseRevision(base, configs[index], config));
  const bases = await readCommitTrees(repo.root, revisions);
  const ledger = workspace.ledger.read();
  const isClean = isSameButForEol(committed?.bytes.toString() ?? '', tree.files.todo);
  const rules = { levels: config.drift, fixes: fixesFor(workspace, isClean), justEchoed: false };
  const bound = workspace.bindings.boundFrom(repo.root);
  const { findings } = await findDrift(
    workspace,
    { tree, bases, commits: range.commits, branch: repo.branch, ledger, ...bound, everything: true },
    rules,
  );
  return grade([...findings, ...(await staleBindings(workspace))], rules, ledger);
}

export async function staleBindings(workspace: Workspace): Promise<Finding[]> {
  const fixes = fixesFor(workspace);
  const found = await mapInParallel(workspace.bindings.all(), async (binding) => {
    const row = await attempt(() => (binding.row ? workspace.pkb?.get(binding.row) : null));
    return staleBinding(binding, row instanceof SyncError ? null : (row ?? null), fixes) ?? [];
  });
  return found.flat();
}

function fixesFor({ repo, config }: Workspace, isClean = false): Fixes {
  return new Fixes({ command: invocation(repo.root), todo: config.todo, files: isClean ? 'clean' : 'uncommitted' });
}
