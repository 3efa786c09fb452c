import { attempt, SyncError } from '../base/errors.js';
import { plural } from '../base/text.js';
import { branchOf } from '../git/repo.js';
import { waitingIn } from '../plan/completion/owed.js';
import type { Tree } from '../plan/files/tree.js';
import type { Context } from '../run/context.js';
import { readRevisions } from '../run/files/revisions.js';
import { aliasRemovalSteps } from '../setup/agents/alias.js';
import { removeUneditedInstructions } from '../setup/agents/instructions.js';
import { removeAgentSettings } from '../setup/agents/settings.js';
import { uninstallSteps } from '../setup/install.js';
import { scriptRemovalSteps } from '../setup/manifest.js';
import { applySteps } from '../setup/step.js';
import { findWorkflow } from '../setup/workflow.js';
import { changesOr } from '../view/tasks.js';
import type { Command } from './command.js';
import type { SetupResult } from './install.js';

export const uninstall: Command<object, Omit<SetupResult, 'pkb'>> = {
  name: 'uninstall',
  summary: 'give the hooks back as they were; tasks and devlog stay',
  params: {},
  access: 'writes',
  needsNoConfig: true,
  run,
  render: changesOr('Nothing was installed.'),
};

async function run(context: Context): Promise<Omit<SetupResult, 'pkb'>> {
  const changes = await applySteps(
    [...(await uninstallSteps(context)), ...(await aliasRemovalSteps(context)), ...(await scriptRemovalSteps(context))],
    context.disk.dryRun,
  );
  changes.push(...(await removeAgentSettings(context)));
  const instructions = await removeUneditedInstructions(context);
  const warnings = [...instructions.warnings, ...(await waitingWarnings(context))];
  const workflow = await findWorkflow(context);
  if (workflow) warnings.push(`${workflow.path} still runs in CI. Delete it if the whole team is leaving pkb-sync.`);
  return { changes: [...changes, ...instructions.changes], warnings };
}

/** The ledger outlives a deleted branch, so a tick counts only where a work tree or a branch still has it. */
async function waitingWarnings(context: Context): Promise<string[]> {
  const { repo, disk } = context;
  const ledger = context.ledger.read();
  const left = new Set(ledger.waiting().map(({ row }) => row));
  if (left.size === 0) return [];
  const warnings: string[] = [];
  const tell = (rows: string[], where: string): void => {
    const count = rows.filter((row) => left.delete(row)).length;
    if (count > 0)
      warnings.push(
        `${plural(count, 'ticked task is', 'ticked tasks are')} not yet marked done in the PKB. \`pkb-sync sync\`${where} still does that.`,
      );
  };
  const rowsIn = (tree: Tree): string[] => waitingIn(tree, ledger).map(({ row }) => row);
  const failure = await attempt(async () => {
    tell(rowsIn(await context.files.read('work', true)), '');
    for (const { ref, sha } of await context.refs.branches()) {
      const branch = branchOf(ref);
      if (left.size === 0 || branch === null || branch === repo.branch) continue;
      tell((await readRevisions(context, [sha])).flatMap(rowsIn), ` on the branch ${branch}`);
    }
  });
  // Without the files, only the ledger can tell.
  if (failure instanceof SyncError) tell([...left], '');
  for (const { row, commit, worktree } of ledger.waiting())
    if (!commit && worktree !== repo.root && disk.has(worktree)) tell([row], ` in the worktree ${worktree}`);
  return warnings;
}
