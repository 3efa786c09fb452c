import { Argument, InvalidArgumentError, Option, type Command as Program } from 'commander';
import { exitCodeOf, SyncError } from '../base/errors.js';
import { decode } from '../base/text.js';
import type { Command, Grammar, Param } from '../commands/command.js';
import { execute } from '../commands/execute.js';
import type { RunOptions } from '../run/context.js';
import { complain, describeError, runnable, warn } from './diagnostics.js';
import {
  colorsFor,
  readStandardInput,
  STDERR,
  STDOUT,
  showProgress,
  showStep,
  terminalWidth,
  write,
  writeLines,
} from './output.js';

export const GLOBAL_PARAMS: Grammar['params'] = {
  json: { type: 'flag', help: 'print the result as JSON' },
  dryRun: { type: 'flag', help: 'say what would change, and change nothing' },
  pkb: {
    type: 'text',
    value: 'location',
    help: 'a folder, git:<remote>, github:<owner>/<repo>, an MCP URL, or stdio:<command>',
  },
  session: { type: 'text', value: 'id', help: "the agent session's id" },
};

export type GlobalOptions = RunOptions & { json?: boolean };

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function addParams(target: Program, params: Grammar['params']): Program {
  for (const [name, param] of Object.entries(params)) {
    const { type, positional, choices } = param;
    const help = param.default === undefined ? param.help : `${param.help} (default: ${param.default})`;
    const place = name + (type === 'tasks' || type === 'words' ? '...' : '');
    const item = positional
      ? new Argument(positional === 'required' ? `<${place}>` : `[${place}]`, help)
      : new Option(type === 'flag' ? flagOf(name) : `${flagOf(name)} <${param.value ?? 'text'}>`, help);
    if (choices) item.choices(choices);
    if (item instanceof Argument) target.addArgument(item);
    else if (type === 'integer') target.addOption(item.argParser(integer(param)));
    else target.addOption(type === 'ids' ? item.argParser(moreIds) : item);
  }
  return target;
}

function integer({ range: [least, most = Infinity] = [0] }: Param): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least}${most < Infinity ? ` to ${most}` : ' up'}.`);
  };
}

function moreIds(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** The action gets the arguments and flags under their params' names. */
export function addCommand(
  program: Program,
  { name, summary, description, params }: Grammar,
  action: (input: Record<string, unknown>, options: GlobalOptions) => Promise<void>,
): void {
  const command = addParams(
    program
      .command(name)
      .summary(summary)
      .description(description ?? summary),
    params,
  );
  command.action(() => {
    const positional = command.registeredArguments.map((argument, at) => {
      const value = command.processedArgs[at];
      return [argument.name(), params[argument.name()]?.type === 'words' ? value.join(' ') : value];
    });
    // Commander gives `--no-line` as `line: false`.
    const negated = command.options
      .filter(({ negate }) => negate)
      .map((option) => [
        `no${option.attributeName().replace(/^./, (first) => first.toUpperCase())}`,
        !command.opts()[option.attributeName()],
      ]);
    return action(
      { ...command.opts(), ...Object.fromEntries(negated), ...Object.fromEntries(positional) },
      program.opts(),
    );
  });
}

interface Reported {
  ok?: boolean;
  warnings?: string[];
  notes?: string[];
}

export async function runAndPrint(command: Command, input: object, { json, ...options }: GlobalOptions): Promise<void> {
  try {
    const result = await execute(command, withStandardInput(command, input), {
      ...options,
      isForText: !json,
      onProgress: showProgress,
      onStep: showStep,
      onOutput: (chunk) => void write(json ? STDERR : STDOUT, chunk),
    });
    const lines = json
      ? [toJson(result)]
      : command.render(result, colorsFor(STDOUT), input, terminalWidth()).map(runnable);
    const { ok = true, warnings = [], notes = [] } = result as Reported;
    await writeLines(STDOUT, lines);
    await warn([
      ...new Set([...warnings, ...notes, ...(command.warnings?.(result) ?? [])]),
      ...(options.dryRun ? ['This was a dry run: nothing was changed.'] : []),
    ]);
    const next = json || options.dryRun ? null : command.nextStep?.(result);
    if (next) await writeLines(STDOUT, ['', runnable(next)]);
    process.exitCode = ok ? 0 : 1;
  } catch (error) {
    if (json)
      await printJsonError(
        error instanceof SyncError ? error.kind : 'failed',
        describeError(error),
        (error as { details?: object }).details,
      );
    await complain(error);
    process.exitCode = exitCodeOf(error);
  }
}

function withStandardInput({ params }: Command, input: object): object {
  const [name] = Object.entries(input).find(([key, value]) => value === '-' && params[key]?.readsStdin) ?? [];
  if (!name) return input;
  const other = params[name]?.readsStdin;
  const text = decode(readStandardInput(), 'Standard input');
  return { ...input, [name]: undefined, [typeof other === 'string' ? other : name]: text };
}

export function printJsonError(kind: string, message: string, details?: object): Promise<void> {
  return writeLines(STDOUT, [toJson({ ok: false, error: { kind, message }, ...details })]);
}

function toJson(value: object): string {
  return JSON.stringify(value, null, 2);
}
