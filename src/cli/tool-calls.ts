// Gives fixes, and the commands that messages name, as tool calls.

import { CommanderError, Command as Program } from 'commander';
import { uniqueBy } from '../base/collections.js';
import { COMMANDS } from '../commands/all.js';
import type { Command } from '../commands/command.js';
import { type Fix, shellLine, type ToolFix } from '../plan/drift/fix.js';
import { addCommand } from './terminal.js';

export type ToolCall = ToolFix['calls'][number];

export function toolCommands(): Command[] {
  return Object.values<Command[]>(COMMANDS)
    .flat()
    .filter(({ tool }) => tool);
}

/** From the first command that is no tool, the rest is left to a shell. */
export function toolFixOf(fix: Fix): ToolFix {
  const calls: ToolCall[] = [];
  for (const { name, subject, flags } of fix.calls) {
    const command = toolCommands().find((each) => each.name === name);
    if (!command) break;
    const positional = Object.keys(command.params).find((key) => command.params[key]?.positional);
    calls.push({
      name,
      arguments: { ...flags, ...(positional && subject !== undefined && { [positional]: subject }) },
    });
  }
  return { calls, git: shellLine({ ...fix, calls: fix.calls.slice(calls.length) }) || null };
}

const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\])+/g;
const unquote = (word: string): string => word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3');

/** A message is prose, so its commands are read with the command line's own parser. */
function callsIn(line: string): ToolCall[] {
  const steps: string[][] = [[]];
  for (const word of line.match(WORD) ?? []) {
    if (word === '&&') steps.push([]);
    else steps.at(-1)?.push(word);
  }
  const calls: ToolCall[] = [];
  for (const words of steps) {
    const call = words[0] === 'git' && words[1] !== 'pkb-sync' ? null : callOf(words.map(unquote));
    if (!call) break;
    calls.push(call);
  }
  return calls;
}

/** The commands that messages name in backticks. One with a `<blank>` to fill in is no call yet. */
export function callsNamedIn(messages: string[]): ToolCall[] {
  const calls = linesNamedIn(messages).flatMap(callsIn);
  return uniqueBy(calls, (call) => JSON.stringify(call));
}

export function linesNamedIn(messages: string[]): string[] {
  const lines = messages.flatMap((message) => message.match(/`[^`]*`/g) ?? []).map((span) => span.slice(1, -1));
  return lines.filter((line) => /pkb-sync|cli\.cjs/.test(line) && !/<\w+>/.test(line));
}

/** No tool runs a check, since that would get round the client's permission prompt for its shell. */
export function shellAdvice(lines: string[]): string | undefined {
  const checks = new Set(lines.filter((line) => /(?:pkb-sync|cli\.cjs'?) verify(?: |$)/.test(line)));
  if (checks.size === 0) return undefined;
  const named = [...checks].map((line) => `\`${line}\``).join(' and ');
  return `No tool runs a check. Run ${named} in a shell, or ask the user to.`;
}

/** The words that start the program come first, and differ from one repository to the next. */
function callOf(words: string[]): ToolCall | null {
  const at = words.findIndex((word, index) => index > 0 && /^[a-z]+$/.test(word));
  const command = toolCommands().find(({ name }) => name === words[at]);
  if (!command) return null;
  const program = new Program().exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
  let given: [string, unknown][] = [];
  addCommand(program, command, async (input) => {
    given = Object.entries(input).filter(([, value]) => value !== undefined && value !== false);
  });
  try {
    program.parse(words.slice(at), { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) return null;
    throw error;
  }
  if (given.some(([name]) => command.tool?.leavesOut?.includes(name))) return null;
  return { name: command.name, arguments: Object.fromEntries(given) };
}
