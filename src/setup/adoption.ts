// Taking on files that hold tasks already: which of them keep their lines, and what to tell the user of them.
import { join, relative, resolve, sep } from 'node:path';
import { SyncError } from '../base/errors.js';
import { followLinks } from '../base/paths.js';
import { listOf, shellQuote } from '../base/text.js';
import { CONFIG_FILE, type Config, formatConfig, normalizePath, parseConfig, pathFault } from '../config/config.js';
import { DEFAULT_TODO, isGlob, matchesPattern, specPatternFor } from '../config/task-files.js';
import type { Tree } from '../plan/files/tree.js';
import type { Context } from '../run/context.js';

/** A flag's path starts at the current folder, and the config's at the root. */
export function pathOfFlag({ repo, cwd }: Context, flag: 'todo' | 'keep' | 'devlog', value: string): string {
  const path = normalizePath(relative(repo.root, resolve(followLinks(cwd), value)));
  const fault = pathFault(flag === 'devlog' ? flag : 'todo', path);
  if (fault) throw new SyncError('usage', `--${flag} ${value} ${fault}.`, "Give a file's path inside the repository.");
  return path;
}

/** It runs as printed in the current folder. */
export function keepCommand({ repo, cwd }: Context, patterns: string[]): string {
  const paths = patterns.map((pattern) => relative(followLinks(cwd), join(repo.root, pattern)).replaceAll(sep, '/'));
  return `pkb-sync init ${paths.map((path) => `--keep ${shellQuote(path)}`).join(' ')}`;
}

/** What is kept leaves `todo`. If that empties it, new tasks go to todo.md, unless that name is kept too. */
export function withKept(config: Config, patterns: string[]): Config {
  if (patterns.length === 0) return config;
  const { todo: before, keep: old } = config.patterns;
  const keep = [...new Set([...old, ...patterns])];
  const isCovered = (each: string): boolean =>
    patterns.some((pattern) => (isGlob(each) ? pattern === each : matchesPattern(pattern, each)));
  const todo = before.filter((each) => !isCovered(each));
  // Some file systems take TODO.md and todo.md for one file.
  const isDefaultKept = keep.some((pattern) => matchesPattern(pattern.toLowerCase(), DEFAULT_TODO));
  if (todo.length === 0 && before.length > 0 && !isDefaultKept) todo.push(DEFAULT_TODO);
  try {
    return { ...parseConfig(formatConfig({ ...config, patterns: { todo, keep } })), drift: config.drift };
  } catch (error) {
    // The line that it names is in no file yet.
    throw error instanceof SyncError ? new SyncError('usage', error.problem.replace(/^\S+ /, ''), error.next) : error;
  }
}

export function keptWords(pattern: string): string {
  const tool = specPatternFor(pattern)?.tool;
  const owner = tool ? `${tool}'${tool.endsWith('s') ? '' : 's'} ` : '';
  return `Put ${owner}${pattern} under keep: ticks there reach the devlog, and the lines stay`;
}

/** `patterns` are what this run takes on. `isCreated` tells a file that it is about to make. */
export function noTaskWarnings(tree: Tree, patterns: string[], isCreated: (name: string) => boolean): string[] {
  const readable = tree.todos.filter(({ name }) => !tree.faultOf(name));
  return patterns.flatMap((pattern) => {
    const names = tree.names.filter((name) => matchesPattern(pattern, name));
    if (names.length === 0) return `No file matches ${pattern} yet. Check the path; ignored files are skipped.`;
    const empty = readable.filter(({ name, tasks }) => names.includes(name) && tasks.length === 0 && !isCreated(name));
    if (empty.length === 0) return [];
    const advice = empty.every(({ text }) => text === '')
      ? 'It is missing or empty: check the path.'
      : 'A task is a list item with a box, such as "- [ ] Title".';
    return [
      `No task was found in ${listOf(empty.map(({ name }) => name))}. ${advice}`,
      ...empty.flatMap(({ warnings }) => warnings),
    ];
  });
}

/** Such as synlynk's "# Tasks (generated - source of truth is state.db)". Only the top of the file counts, and no task. */
export function isGenerated(text: string): boolean {
  const top = text.split(/\r?\n|\r/, 4).filter((line) => /^\ufeff?(?:#|<!--|>)/.test(line));
  return top.some((line) =>
    /\(generated\b|@generated\b|\bdo not (?:hand-)?edit this file|generated\b.*\bdo not edit/i.test(line),
  );
}

/** Refuses to take on a file that a tool generates. Of one that the config has already, it only warns. */
export function generatedWarnings(files: { name: string; text: string }[], isAdopting: boolean): string[] {
  return files
    .filter(({ text }) => isGenerated(text))
    .map(({ name }) => {
      const problem = `${name} says that it is generated, and its tool would write over the links to your PKB.`;
      if (!isAdopting) return `${problem} Name another file under "todo" in ${CONFIG_FILE}.`;
      throw new SyncError('usage', problem, 'Give pkb-sync a file of its own: run `pkb-sync init --todo tasks.md`.');
    });
}
