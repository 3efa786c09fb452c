import { attempt, SyncError } from '../base/errors.js';
import { plural, printable } from '../base/text.js';
import { CONTEXT_PATIENCE_MS } from '../commands/context.js';
import { bindingInSight } from '../plan/claims/holders.js';
import { queueOf, readyIn } from '../run/claims/ready.js';
import { type Context, withContext } from '../run/context.js';
import { Repositories } from '../run/rows/repository.js';
import { isResolved } from '../todo/states.js';

/** For a bare `pkb-sync`. Null where it is not set up, and the help says more. */
export async function nextStepLines(): Promise<string[] | null> {
  const step = await attempt(() =>
    withContext({ patience: CONTEXT_PATIENCE_MS }, async (context) => {
      const found = context.hasConfig ? await attempt(() => nextStep(context)) : null;
      return found instanceof SyncError ? found.message : found;
    }),
  );
  return step === null || step instanceof SyncError
    ? null
    : [printable(step), '`pkb-sync board` shows all the work, and `pkb-sync help` every command.'];
}

async function nextStep(context: Context): Promise<string> {
  const tree = await context.files.read('work');
  const [name, { tasks }] = [tree.files.hasOneFile ? tree.todo.name : 'its file', tree];
  const claimed = bindingInSight(context.claimant())?.row;
  if (claimed) {
    const task = tree.link(claimed)?.task;
    const rest = task?.state === 'done' ? 'It is ticked, so' : `Tick it in ${name}, commit, then`;
    return `You have claimed ${claimed}${task ? ` "${task.title}"` : ''}. ${rest} run \`pkb-sync release --summary <text>\`.`;
  }
  const resolved = tasks.filter(
    (task) => !task.parent && isResolved(task.state) && !tree.at(task.file).files.isKept && !tree.isKept(task),
  );
  if (resolved.length > 0)
    return `${resolved[0]?.file} has ${plural(resolved.length, 'resolved task')}. Commit it, or run \`pkb-sync sync\`.`;
  const [first] = context.pkb ? readyIn(await queueOf(context, tree, await Repositories.seenFrom(context))) : [];
  if (first) return `"${first.title}" is ready. Run \`pkb-sync pull\` to start on it.`;
  return tasks.some(({ state }) => state === 'active')
    ? `When a task in ${name} is finished, tick it and commit.`
    : 'There is no open task. Run `pkb-sync add <title>` to make one.';
}
