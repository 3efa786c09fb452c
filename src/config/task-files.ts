// Which files hold tasks. Patterns are git's `:(glob)` pathspecs: `*` stays within a folder, and `**` crosses them.
import { escapeRegExp } from '../base/text.js';

export const DEFAULT_TODO = 'todo.md';

/** Resolved tasks leave a `todo` file, and stay in a `keep` file. */
type Policy = 'todo' | 'keep';

export interface TaskPatterns {
  /** Paths and globs. */
  patterns: Record<Policy, string[]>;
}

/** The file that a command is about when nothing points to another. It is no task file where `todo` has only globs. */
export function defaultFile({ patterns }: TaskPatterns): string {
  return patterns.todo.find((pattern) => !isGlob(pattern)) ?? DEFAULT_TODO;
}

/**
 * Whether the config names one `todo` path and nothing else. A fault in that file then stops the command, where among
 * several files it only warns, and messages, JSON and devlog entries need not say which file a task is in.
 */
export function hasOneFile({ patterns: { todo, keep } }: TaskPatterns): boolean {
  return keep.length === 0 && todo.length === 1 && !todo.some(isGlob);
}

export function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

const PART = /(?<=^|\/)\*\*\/|(?<=^|\/)\*\*$|\*+|\?|\[[!^]?[^\]/]+\]|[\s\S]/gu;

function sourceOf(part: string): string {
  if (part === '**/') return '(?:[^/]+/)*';
  if (part.startsWith('*')) return '[^/]*';
  if (part === '?') return '[^/]';
  const [, not, members] = /^\[([!^]?)(.+)\]$/.exec(part) ?? [];
  return members ? `(?!/)[${not ? '^' : ''}${members.replaceAll('[', '\\[')}]` : escapeRegExp(part);
}

const compiled = new Map<string, RegExp>();

/** Throws on a range such as `[z-a]`. */
export function matchesPattern(pattern: string, path: string): boolean {
  if (!isGlob(pattern) || pattern === path) return pattern === path;
  if (!compiled.has(pattern)) {
    const source = pattern.replace(/(?<=^|\/)\*\*$/, '**/*').replace(PART, sourceOf);
    compiled.set(pattern, new RegExp(`^${source}$`, 'u'));
  }
  return (compiled.get(pattern) as RegExp).test(path);
}

export function patternsOf({ patterns }: TaskPatterns): string[] {
  return [...patterns.todo, ...patterns.keep];
}

/** The paths that the config spells out. */
export function namedFiles(config: TaskPatterns): string[] {
  return patternsOf(config).filter((pattern) => !isGlob(pattern));
}

/** `keep` wins where both match, since it changes less. */
export function policyOf({ patterns }: TaskPatterns, path: string): Policy | null {
  return (
    (['keep', 'todo'] as const).find((key) => patterns[key].some((pattern) => matchesPattern(pattern, path))) ?? null
  );
}

/** The folder above a glob's first wildcard. */
export function folderOf(pattern: string): string {
  return pattern.replace(/(?:^|\/)[^/]*[*?[][\s\S]*/, '') || '.';
}

/** The task files of spec and planning tools, which count on their lines staying where they are. */
export const SPEC_TOOLS: Record<string, string> = {
  'specs/*/tasks.md': 'spec-kit',
  'openspec/changes/*/tasks.md': 'OpenSpec',
  '.kiro/specs/*/tasks.md': 'Kiro',
  'conductor/tracks.md': 'Conductor',
  'conductor/tracks/*/plan.md': 'Conductor',
  // Each workstream and sub-project has a folder with its own pair.
  '.planning/**/ROADMAP.md': 'GSD',
  '.planning/**/REQUIREMENTS.md': 'GSD',
  '_bmad-output/implementation-artifacts/*.md': 'BMAD',
  '_bmad-output/specs/*/stories/*.md': 'BMAD',
  // BMAD 4 starts a story's name with the numbers of its epic and itself.
  'docs/stories/[0-9]*.[0-9]*.md': 'BMAD',
  'docs/superpowers/plans/*.md': 'superpowers',
};

export interface SpecPattern {
  pattern: string;
  tool: string;
}

/** The pattern for all such files beside this one, which may be in a package of a monorepo. */
export function specPatternFor(path: string): SpecPattern | null {
  if (/(?:^|\/)openspec\/(?:specs\/|changes\/archive\/)/.test(path)) return null;
  const parts = path.split('/');
  // From the root down, so that `.kiro/specs/a/tasks.md` is Kiro's and not spec-kit's.
  for (const at of parts.keys()) {
    const rest = parts.slice(at).join('/');
    const found = Object.entries(SPEC_TOOLS).find(([pattern]) => matchesPattern(pattern, rest));
    if (found) return { pattern: [...parts.slice(0, at), found[0]].join('/'), tool: found[1] };
  }
  return null;
}
