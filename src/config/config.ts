import { posix, win32 } from 'node:path';
import { isMap, isScalar, isSeq, type Node, type Pair, parseDocument, stringify } from 'yaml';
import { SyncError } from '../base/errors.js';
import { FORMAT_VERSIONS, newerFormat } from '../base/stored.js';
import { lineAt, oneLine, splitBom } from '../base/text.js';
import { parseDuration } from '../base/time.js';
import { PLACEHOLDER } from '../devlog/path.js';
import { DEFAULT_LEVELS, isDriftKind, LEVELS, type Level, type Levels } from './drift-kinds.js';
import { parseSharedPkb } from './shared-pkb.js';
import { DEFAULT_TODO, defaultFile, hasOneFile, matchesPattern, policyOf, type TaskPatterns } from './task-files.js';

export const CONFIG_FILE = '.pkb-sync.yaml';

export interface Config extends TaskPatterns {
  /** May hold `{user}`, `{branch}`, `{month}` and `{entry}`. */
  devlog: string;
  /** Earlier values of `devlog`, which are read and not added to. */
  oldDevlogs?: string[];
  /** When a tick completes its row. Absent means `commit`. */
  done?: 'commit' | 'merge';
  trunk?: string;
  /** The team's repository as `host/path`, and then the names that it had before. */
  repository?: string[];
  /** The PKB that the team shares. */
  pkb?: string;
  /** The repository's check, which every tick needs. */
  verify?: string;
  /** How long a claim may show no sign of life. */
  quietAfterMs?: number;
  drift: Levels;
}

export const DEFAULT_CONFIG: Config = {
  patterns: { todo: [DEFAULT_TODO], keep: [] },
  devlog: 'devlog.md',
  drift: DEFAULT_LEVELS,
};

/** Outside quotes YAML takes a no-break space for text and a tab for an error; people mean a space by both. */
export function cleanYaml(source: string): string {
  return splitBom(source)[1]
    .replace(/\r\n?/g, '\n')
    .replace(/^[\t\u00a0 ]+|[\t\u00a0 ]+$|(?<=:)\u00a0/gm, (space) => ' '.repeat(space.length));
}

export function parseConfig(source: string): Config {
  const text = cleanYaml(source);
  const document = parseDocument(text, { prettyErrors: false });
  const fail = (offset: number, problem: string, next: string): never => {
    throw new SyncError('unreadable', `${CONFIG_FILE}:${lineAt(text, offset)}: ${problem}`, next);
  };
  const starred = /^ *(?:(?:todo|keep): +(?:\[(?:.*,)? *)?|- +)\*/m.exec(text);
  if (starred) fail(starred.index, 'YAML takes a leading * for an alias.', 'Put that pattern in quotes.');
  const [broken] = document.errors;
  if (broken) fail(broken.pos[0], `the YAML is broken (${oneLine(broken.message)}).`, 'Correct that line.');

  const fields = (node: unknown, what: string): { key: string; value: unknown; at: number }[] => {
    if (node === null || (isScalar(node) && node.value === null)) return [];
    if (!isMap(node))
      return fail((node as Node).range?.[0] ?? 0, `${what} must hold keys.`, 'Write them as `key: value`.');
    return (node.items as Pair<Node, Node | null>[]).map(({ key, value }) => ({
      key: String(key),
      value: isScalar(value) && String(key) !== 'drift' ? value.value : value,
      at: key.range?.[0] ?? 0,
    }));
  };

  const config: Config = {
    ...DEFAULT_CONFIG,
    patterns: { ...DEFAULT_CONFIG.patterns },
    drift: { ...DEFAULT_CONFIG.drift },
  };
  const top = fields(document.contents, 'the file');
  if (top.some(({ key, value }) => key === 'version' && Number(value) > FORMAT_VERSIONS.config))
    throw newerFormat(CONFIG_FILE);
  let lastPathAt = 0;
  const places = new Map<string, number>();
  for (const { key, value, at } of top) {
    if (key === 'version') {
      if (String(value) !== String(FORMAT_VERSIONS.config))
        fail(at, '"version" is not a known version.', 'Set it to 1.');
    } else if (key === 'todo' || key === 'keep') {
      const nodes = isSeq(value) ? (value.items as Node[]) : key === 'keep' && value === null ? [] : [null];
      config.patterns[key] = nodes.map((node) => {
        const [pattern, place] = node ? [node.toJSON(), node.range?.[0] ?? at] : [value, at];
        const fault = pathFault('todo', pattern);
        if (fault)
          fail(place, `"${key}" ${fault}.`, "Give a file's path or a glob inside the repository, such as todo.md.");
        places.set(normalizePath(pattern), place);
        return normalizePath(pattern);
      });
      if (key === 'todo') lastPathAt = at;
    } else if (key === 'devlog') {
      const fault = pathFault(key, value);
      if (fault)
        fail(at, `"${key}" ${fault}.`, `Give a file's path inside the repository, such as ${DEFAULT_CONFIG[key]}.`);
      config[key] = normalizePath(value as string);
      lastPathAt = at;
    } else if (key === 'old-devlogs') {
      const paths: unknown[] = isSeq(value) ? value.toJSON() : [value];
      const fault = paths.map((path) => pathFault('devlog', path)).find(Boolean);
      if (fault) fail(at, `"${key}" ${fault}.`, 'List the paths that "devlog" had before.');
      config.oldDevlogs = (paths as string[]).map(normalizePath);
      lastPathAt = at;
    } else if (key === 'done') {
      const mode = String(value).toLowerCase();
      if (mode !== 'commit' && mode !== 'merge') return fail(at, '"done" has a wrong value.', 'Use commit or merge.');
      config.done = mode;
    } else if (key === 'trunk') {
      const name = typeof value === 'number' ? String(value) : value;
      if (typeof name !== 'string' || !/^[^\s~^:?*[\\-][^\s~^:?*[\\]*$/.test(name))
        return fail(at, '"trunk" is not the name of a branch.', 'Give one, such as main.');
      config.trunk = name;
    } else if (key === 'repository') {
      const names: unknown[] = isSeq(value) ? value.toJSON() : [value];
      const plain = names.map((name) => String(name).replace(/^https?:\/\/|(?:\.git)?\/?$/gi, ''));
      if (plain.length === 0 || !plain.every(isRepositoryName))
        return fail(at, '"repository" is not a host and a path.', 'Give one, such as github.com/acme/api.');
      config.repository = plain;
    } else if (key === 'pkb') {
      if (typeof value !== 'string' || !parseSharedPkb(value))
        return fail(
          at,
          '"pkb" may only be git:<a remote\'s name> or github:<owner>/<repo>.',
          'For any other PKB, remove it and run `git config pkb-sync.pkb <location>`.',
        );
      config.pkb = value;
    } else if (key === 'verify') {
      // YAML reads the commands `true` and `false` as flags.
      const command = typeof value === 'string' || typeof value === 'boolean' ? String(value).trim() : '';
      if (command === '' || /[\r\n]/.test(command))
        return fail(at, '"verify" is not one line of a command.', 'Give one, such as npm test. Join several with &&.');
      config.verify = command;
    } else if (key === 'quiet-after') {
      const ms = parseDuration(String(value));
      if (!ms) return fail(at, '"quiet-after" is not a time.', 'Give a number and s, m, h or d, such as 2h.');
      config.quietAfterMs = ms;
    } else if (key === 'drift') {
      for (const rule of fields(value, '"drift"')) {
        if (!isDriftKind(rule.key)) {
          return fail(
            rule.at,
            `"${rule.key}" is no kind of problem.`,
            `Use one of: ${Object.keys(DEFAULT_LEVELS).join(', ')}.`,
          );
        }
        const level = String(rule.value).toLowerCase() as Level;
        if (!LEVELS.includes(level)) fail(rule.at, `"${rule.key}" has a wrong value.`, 'Use block, warn or off.');
        config.drift[rule.key] = level;
      }
    } else {
      fail(
        at,
        `unknown key "${key}".`,
        'The keys are version, todo, keep, devlog, old-devlogs, done, trunk, repository, pkb, verify, quiet-after and drift.',
      );
    }
  }
  const first = defaultFile(config);
  for (const [pattern, place] of hasOneFile(config) ? [] : places) {
    const samples = devlogsOf(config).flatMap((path) =>
      ['x', '2026-01'].map((word) => path.replace(PLACEHOLDER, word)),
    );
    let isDevlog = false;
    try {
      isDevlog = samples.some((path) => matchesPattern(pattern, path));
    } catch {
      fail(place, `${pattern} has a range that is not valid.`, 'Correct what is between its brackets.');
    }
    if (isDevlog) fail(place, `${pattern} matches the devlog.`, 'Narrow it, or move the devlog.');
  }
  if (policyOf(config, first) && devlogsOf(config).includes(first))
    fail(lastPathAt, '"todo" and "devlog" name one file.', 'Give each its own.');
  return config;
}

/** Whether contributors can work with no right to write to the PKB. Their merge then has to close the row. */
export function mayKeepClaimsLocal({ pkb, done }: Config): boolean {
  return done === 'merge' && pkb?.startsWith('git:') === true;
}

/** Its path becomes part of a URL, so nothing in it may lead elsewhere or pass for an option. */
export function isRepositoryName(name: string): boolean {
  return /^\w[\w.-]*(?:\/(?!-|\.\.?(?:\/|$))(?:[\p{L}\p{N}_.~+-]|%20)+)+$/u.test(name);
}

/** The devlog's path, and those that it had before. */
export function devlogsOf({ devlog, oldDevlogs = [] }: Config): string[] {
  return [...new Set([...oldDevlogs, devlog])];
}

export function normalizePath(path: string): string {
  return posix.normalize(path.replaceAll('\\', '/'));
}

/** What is wrong with a configured path, as the end of a sentence. */
export function pathFault(key: 'todo' | 'devlog', value: unknown): string | null {
  if (typeof value !== 'string' || value.trim() === '' || oneLine(value) !== value.replace(/[ \u00a0]+/g, ' ')) {
    return 'must be a path';
  }
  const path = normalizePath(value);
  const parts = path.split('/');
  if (win32.isAbsolute(path) || parts[0] === '..' || parts[0] === '~') return 'leads out of the repository';
  if (parts.some((part) => part.toLowerCase() === '.git') || path === CONFIG_FILE) return 'names a reserved path';
  if (path === '.' || path.endsWith('/')) return 'names a folder';
  if (isHookFile(parts)) return 'names a git hook, which would run the text that we write';
  if (isSettingsFile(parts)) return 'names a dot-file that is not markdown, and such files hold settings or secrets';
  if (/[{}]/.test(key === 'devlog' ? path.replace(PLACEHOLDER, '') : path)) {
    return 'has an unknown placeholder (only devlog takes {user}, {branch}, {month} and {entry})';
  }
  return null;
}

const MARKDOWN = /\.(?:md|mdx|mdown|mkd|markdown)$/i;
const HOOK_NAME =
  /^(?:(?:pre|post)-(?:applypatch|auto-gc|checkout|commit|index-change|merge|merge-commit|push|rebase|receive|rewrite|update)|(?:applypatch|commit|prepare-commit)-msg|reference-transaction|push-to-checkout|sendemail-validate|proc-receive|fsmonitor-watchman)$/i;

function isHookFile(parts: string[]): boolean {
  const name = parts.at(-1) ?? '';
  return HOOK_NAME.test(name) || (parts.includes('.husky') && !MARKDOWN.test(name));
}

function isSettingsFile(parts: string[]): boolean {
  const name = parts.at(-1) ?? '';
  return (
    parts.some((part) => part.startsWith('.')) &&
    !MARKDOWN.test(name) &&
    !/^(?:todo|tasks|devlog)(?:\.txt)?$/i.test(name)
  );
}

export function formatConfig({
  patterns: { todo, keep },
  devlog,
  oldDevlogs,
  done,
  trunk,
  repository,
  pkb,
  verify,
}: Omit<Config, 'drift'>): string {
  // A list of one is written as a plain path, which hooks/lib reads without starting Node.
  const old = oldDevlogs?.length === 1 ? oldDevlogs[0] : oldDevlogs;
  return stringify(
    {
      version: FORMAT_VERSIONS.config,
      todo: todo.length === 1 ? todo[0] : todo,
      keep: keep.length > 0 ? keep : undefined,
      devlog,
      'old-devlogs': old,
      done,
      trunk,
      repository: repository?.length === 1 ? repository[0] : repository,
      pkb,
      verify,
    },
    { lineWidth: 0 },
  );
}
