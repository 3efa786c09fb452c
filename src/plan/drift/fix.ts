// One way to clear a problem, as data. A terminal gets it as a shell line, and an MCP client as tool calls.
import { shellQuote } from '../../base/text.js';

/** One of our own commands. */
export interface Call {
  name: string;
  /** Its positional argument. */
  subject?: string | undefined;
  flags: Record<string, string | true>;
}

/** The calls come first, and then the git commands. */
export interface Fix {
  /** How to start this program, such as `npx pkb-sync`. */
  program: string;
  calls: Call[];
  /** Quoted for a shell. */
  git: string[];
  /** Where it must run, if the user is in another repository. */
  folder?: string;
}

/** A fix for an MCP client. The calls are made in order. Then `git` remains for a shell, if it is set: a git command, or `verify`. */
export interface ToolFix {
  calls: { name: string; arguments: Record<string, unknown> }[];
  git: string | null;
}

export function thenGit(fix: Fix, ...commands: string[]): Fix {
  return { ...fix, git: [...fix.git, ...commands] };
}

export function shellLine({ program, calls, git, folder }: Fix): string {
  const line = [...calls.map((call) => [program, ...wordsOf(call).map(shellQuote)].join(' ')), ...git].join(' && ');
  return folder === undefined ? line : `(cd ${shellQuote(folder)} && ${line})`;
}

function wordsOf({ name, subject, flags }: Call): string[] {
  const options = Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, ...(value === true ? [] : [value])]);
  if (subject === undefined) return [name, ...options];
  return subject.startsWith('-') ? [name, ...options, '--', subject] : [name, subject, ...options];
}
