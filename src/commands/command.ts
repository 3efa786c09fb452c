import { SyncError } from '../base/errors.js';
import { policyOf } from '../config/task-files.js';
import { fileFor } from '../plan/drift/concerns.js';
import { type Context, type RunOptions, withContext } from '../run/context.js';
import { focusOn, inNearestFile } from '../run/files/focus.js';
import { betterThanPart, idFor, idOf, idsFor } from '../run/rows/find-row.js';
import { catchUp } from '../run/trunk/catch-up.js';
import { checkCanFinish } from '../run/writable.js';
import type { Colors } from '../view/colors.js';

/** One argument or flag. Plain data, so that no schema library is loaded to start the command line. */
export interface Param {
  /** A `task` is text that a tool call may also give as a number. `ids` may be repeated, or hold commas. `words` need no quotes. */
  type: 'text' | 'words' | 'task' | 'flag' | 'integer' | 'ids' | 'tasks';
  help?: string;
  /** Given by its place on the command line, not by a flag. */
  positional?: 'required' | 'optional';
  /** What the help calls a flag's value. Completion offers files for `path`. For `id` it offers ids, and a line or a title becomes its id. */
  value?: string;
  /** The row is only read, so a title may name one of another repository. */
  anyRepository?: boolean;
  /** On the command line, the value `-` stands for standard input. */
  readsStdin?: boolean;
  choices?: readonly string[];
  /** For completion, where other words are taken too. */
  suggestions?: readonly string[];
  range?: [least: number, most?: number];
  /** Shown in the help. A tool call that gives no value gets it. */
  default?: number;
}

export interface Grammar {
  name: string;
  /** One line, for the list of commands. */
  summary: string;
  /** For the command's own help, where there is more to say. */
  description?: string;
  params: Record<string, Param>;
}

/** The command line, the MCP tools and completion are all made from these. */
export interface Command<Input = object, Result extends object = object> extends Grammar {
  params: Record<keyof Input, Param> & Grammar['params'];
  access: 'reads' | 'writes';
  /** Makes it an MCP tool. Of its params a tool takes all but those left out, and `session` where it is wanted. */
  tool?: { description: string; leavesOut?: string[]; takesSession?: boolean };
  /** Refuses wrong usage before anything is opened, and says how to open the repository. */
  prepare?(input: Input): RunOptions | undefined;
  /** Answers where no repository is needed. */
  runAlone?(input: Input, options: RunOptions): Result | undefined;
  /** It also runs where the config is missing or broken. */
  needsNoConfig?: boolean;
  /** It looks at many rows, so a large folder is checked while git answers. */
  surveysRows?: boolean;
  /** Though it only reads, an old copy of the PKB will not do. */
  needsLivePkb?: boolean;
  /** It lands merged ticks itself, or must write nothing. Other commands start with `catchUp`. */
  skipsCatchUp?: boolean;
  run(context: Context, input: Input): Promise<Result>;
  render(result: Result, colors: Colors, input: Input, width: number): string[];
  /** For standard error, beside the result's own `warnings` or `notes`. */
  warnings?(result: Result): string[];
}

export const TASK: Param = {
  type: 'task',
  positional: 'required',
  help: 'a PKB id, a line number, path:line, or text that matches one title',
};

export const ROW: Param = { ...TASK, value: 'id' };
export const PRIORITY: Param = { type: 'integer', value: '0-4', range: [0, 4], help: '0 is the most urgent' };
export const AFTER: Param = {
  type: 'ids',
  value: 'id',
  anyRepository: true,
  help: 'a row that must be finished first',
};
export const CHECK: Param = { type: 'text', value: 'command', help: 'the check that must pass before it is done' };
export const FILE: Param = { type: 'text', value: 'path', help: 'the task file to write to (default: the nearest)' };
export const ALL: Param = { type: 'flag', help: "every repository's rows; it works outside a repository too" };

export interface Listing {
  all?: boolean | undefined;
}

/** For a command that needs only the PKB. */
export function openAnywhere(): RunOptions {
  return { mayBeBare: true, mayBeAbsent: true };
}

/** An empty shell variable must not pass for an order that was recorded. */
export function refuseEmpty(flag: string, ids: string[] = []): void {
  if (ids.some((id) => /^[\s,]*$/.test(id)))
    throw new SyncError('usage', `${flag} is empty.`, 'Give an id, a line number or a title.');
}

export function checkCommand(command: string | undefined): void {
  if (command !== undefined && (command.trim() === '' || /[\p{Cc}\u2028\u2029]/u.test(command.trim())))
    throw new SyncError(
      'usage',
      '--verify is not one line of a command.',
      'Give one, in quotes. Join several with &&.',
    );
}

export async function execute<Input, Result extends object>(
  command: Command<Input, Result>,
  input: Input,
  options: RunOptions,
): Promise<Result> {
  const opening = { ...options, ...command.prepare?.(input) };
  return command.runAlone?.(input, opening) ?? withContext(opening, (context) => runIn(context, command, input));
}

export async function runIn<Input, Result extends object>(
  opened: Context,
  command: Command<Input, Result>,
  input: Input,
): Promise<Result> {
  // A repository that is not set up hears that first.
  if (!command.needsNoConfig) void opened.config;
  if (opened.repo.isAbsent && command.params.all === ALL && !(input as Listing).all)
    throw new SyncError(
      'usage',
      `${opened.repo.root} is not in a git work tree.`,
      "Change to one, or add --all to see every repository's rows.",
    );
  if (command.access === 'reads' && !command.needsLivePkb) opened.pkb?.acceptOldCopy();
  const news = hasTaskFiles(opened) && !command.skipsCatchUp && !opened.options.onlyLooks ? await catchUp(opened) : [];
  const given: Record<string, unknown> = { ...(input as object) };
  const context = await findSubjects(opened, command, given);
  if (command.access === 'writes') checkCanFinish(context, command.name, given);
  const running = command.run(context, given as Input);
  if (command.surveysRows) context.pkb?.expectMany();
  const result: Result & { warnings?: string[] } = await running;
  const ofPkb = [...news, ...(context.pkb?.warnings() ?? [])];
  return ofPkb.length === 0 ? result : { ...result, warnings: [...new Set([...ofPkb, ...(result.warnings ?? [])])] };
}

function hasTaskFiles(context: Context): boolean {
  return !context.repo.isBare && context.hasSoundConfig;
}

/** Turns the lines and titles in `given` into ids, and gives back the context of the file that the command is about. */
async function findSubjects(opened: Context, command: Grammar, given: Record<string, unknown>): Promise<Context> {
  let context = opened;
  const hasFiles = hasTaskFiles(context);
  const file = command.params.file === FILE ? (given.file as string | undefined) : undefined;
  if (hasFiles) context = inNearestFile(context, file);
  for (const [name, { value, anyRepository }] of Object.entries<Param>(command.params)) {
    const queries = given[name] as string | string[] | undefined;
    if (value !== 'id' || queries === undefined) continue;
    given[name] = await (Array.isArray(queries)
      ? idsFor(context, queries, anyRepository)
      : idFor(context, queries, anyRepository));
  }
  if (command.params.task?.type === 'task' && !command.params.task.value && given.task !== undefined) {
    const reachesDevlog = command.name === 'reopen';
    const whole = await betterThanPart(context, given.task as string, reachesDevlog);
    if (typeof whole === 'object' && reachesDevlog) {
      const held = fileFor(await context.files.read('work', true), whole.entry.meta.file);
      return held ? context.at(held) : context;
    }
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
    if (subject !== 'parent' || policyOf(focused.config, focused.config.todo) === 'todo')
      [context, given[subject]] = [focused, query];
  }
  return context;
}
