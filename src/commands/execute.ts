// Runs a command: opens the repository, catches up with the trunk, and finds the task that it is about.

import { attempt, SyncError } from '../base/errors.js';
import { policyOf } from '../config/task-files.js';
import { keepAlive, showLife, takenOver } from '../run/claims/keep-alive.js';
import { doErrands } from '../run/completion/errands.js';
import { type Context, type RunOptions, withContext } from '../run/context.js';
import { backAt, focusOn, inNearestFile } from '../run/files/focus.js';
import { betterThanPart, idFor, idOf, idsFor } from '../run/rows/find-row.js';
import { catchUp } from '../run/trunk/catch-up.js';
import { checkCanFinish } from '../run/writable.js';
import type { Command, Param } from './command.js';
import { ALL, FILE, type Listing } from './params.js';

export async function execute<Input, Result extends object>(
  command: Command<Input, Result>,
  input: Input,
  options: RunOptions,
): Promise<Result> {
  const opening = { ...options, asksHost: true, ...command.prepare?.(input) };
  return command.runAlone?.(input, opening) ?? withContext(opening, (context) => runIn(context, command, input));
}

export async function runIn<Input, Result extends object>(
  opened: Context,
  command: Command<Input, Result>,
  input: Input,
): Promise<Result> {
  // Throws for a repository that is not set up, before any other error can.
  if (!command.needsNoConfig) void opened.config;
  if (opened.repo.isAbsent && command.params.all === ALL && !(input as Listing).all)
    throw new SyncError(
      'usage',
      `${opened.repo.root} is not in a git work tree.`,
      "Change to one, or add --all to see every repository's tasks.",
    );
  if (command.access === 'reads' && !command.needsLivePkb) opened.pkb?.acceptOldCopy();
  const isSetUp = hasTaskFiles(opened);
  if (isSetUp) showLife(opened);
  const wasTaken = isSetUp ? takenOver(opened) : null;
  const news = isSetUp && !command.skipsCatchUp && !opened.options.onlyLooks ? await catchUp(opened) : [];
  // Such a command sends ticks itself, and must not race the detached run for them.
  if (isSetUp && command.skipsCatchUp && command.access === 'writes') await attempt(() => doErrands(opened));
  const run = (): Promise<Result> => runOnSubjects(opened, command, input);
  const result: Result & { warnings?: string[] } = await (command.startsWithWrite && opened.pkb
    ? opened.pkb.fromLastCopy(run)
    : run());
  // The PKB has mostly been asked by now, so looking at the claim's row costs little.
  if (isSetUp && !command.needsLivePkb && !opened.options.onlyLooks) await keepAlive(opened, opened.pkb?.hasAnswered);
  const taken = isSetUp ? (takenOver(opened) ?? wasTaken) : null;
  const ofPkb = [...(taken ? [taken.message] : []), ...news, ...(opened.pkb?.warnings() ?? [])];
  return ofPkb.length === 0 ? result : { ...result, warnings: [...new Set([...ofPkb, ...(result.warnings ?? [])])] };
}

async function runOnSubjects<Input, Result extends object>(
  opened: Context,
  command: Command<Input, Result>,
  input: Input,
): Promise<Result> {
  const given: Record<string, unknown> = { ...(input as object) };
  const context = await findSubjects(opened, command, given);
  if (command.access === 'writes') checkCanFinish(context, command.mustWrite?.(given as Input) ?? 'state');
  const running = command.run(context, given as Input);
  if (command.surveysRows) context.pkb?.expectMany();
  return running;
}

function hasTaskFiles(context: Context): boolean {
  return !context.repo.isBare && context.hasSoundConfig;
}

/** Turns the lines and titles in `given` into ids, and gives back the context of the file that the command is about. */
async function findSubjects(
  opened: Context,
  command: Pick<Command, 'params' | 'reachesDevlog' | 'access'>,
  given: Record<string, unknown>,
): Promise<Context> {
  let context = opened;
  const hasFiles = hasTaskFiles(context);
  const file = command.params.file === FILE ? (given.file as string | undefined) : undefined;
  if (hasFiles) context = inNearestFile(context, file);
  for (const [name, { value, anyRepository }] of Object.entries<Param>(command.params)) {
    const queries = given[name] as string | string[] | undefined;
    if (value !== 'id' || queries === undefined) continue;
    given[name] = await (Array.isArray(queries)
      ? idsFor(context, queries, anyRepository)
      : idFor(context, queries, anyRepository, command.access === 'reads'));
  }
  if (command.params.task?.type === 'task' && !command.params.task.value && given.task !== undefined) {
    const { reachesDevlog = false } = command;
    const whole = await betterThanPart(context, given.task as string, reachesDevlog);
    if (typeof whole === 'object' && reachesDevlog)
      return backAt(context, await context.files.read('work', true), whole.entry.meta.file);
    if (whole) given.task = idOf(whole);
  }
  const subject = ['task', 'id', 'key', 'parent'].find((name) => typeof given[name] === 'string');
  // A new line goes beside its parent's, unless that is in a kept file.
  if (hasFiles && subject && file === undefined) {
    const [focused, query] = await focusOn(
      context,
      given[subject] as string,
      command.params[subject]?.type !== 'task' || command.params[subject].value === 'id',
    );
    if (subject !== 'parent' || policyOf(focused.config, focused.file) === 'todo')
      [context, given[subject]] = [focused, query];
  }
  return context;
}
