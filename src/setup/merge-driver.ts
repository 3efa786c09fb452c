import { putBlock, takeBlock } from '../base/marked-block.js';
import { isGlob, policyOf } from '../config/task-files.js';
import { PLACEHOLDER } from '../devlog/path.js';
import { mergeAttribute, readSettings, writeSetting } from '../git/repo.js';
import type { Context } from '../run/context.js';
import type { Step } from './step.js';

const FILE = '.gitattributes';
const KINDS = ['devlog', 'todo'] as const;
type FileKind = (typeof KINDS)[number];
/** Git tells a driver no policy, so kept files have their own. */
type Kind = FileKind | 'keep';

const BLOCK = /# pkb-sync: begin[^\n]*\n[\s\S]*?# pkb-sync: end[^\n]*(?:\n|$)/;
const NEW_FILE = '# pkb-sync: begin (it made this file)';
const REPLACED = '# pkb-sync replaced: ';

const driverName = (kind: Kind): string => `pkb-sync-${kind}`;
const driverKey = (kind: Kind): string => `merge.${driverName(kind)}.driver`;

/** No absolute path, since a driver that fails to start leaves a conflict with no markers. */
function driverCommand(kind: Kind): string {
  const script = 'driver=$(git rev-parse --git-common-dir)/pkb-sync/hooks/merge';
  const fallback = 'git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1';
  return `${script}; if [ -f "$driver" ]; then sh "$driver" ${kind} %O %A %B %L; else ${fallback}; fi`;
}

function patternOf(path: string): string {
  return `/${path
    .replace(/[*?[\]\\]/g, '\\$&')
    .replace(PLACEHOLDER, '*')
    .replaceAll(' ', '[[:space:]]')}`;
}

/** Read as bytes, since only ASCII is looked at and the rest must come back unchanged. */
async function readAttributes({ checkout }: Context): Promise<string | null> {
  return (await checkout.readWork([FILE]))[0]?.toString('latin1') ?? null;
}

function writeAttributes({ checkout }: Context, text: string): Promise<void> {
  return checkout.writeWork(FILE, Buffer.from(text, 'latin1'));
}

function hooksLinesIn(attributes: string): string[] {
  const lines = BLOCK.exec(attributes)?.[0].match(/^\/.*\/\* eol=lf/gm) ?? [];
  return lines.map((line) => Buffer.from(line, 'latin1').toString());
}

const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

/** Comments out each `merge=union` that names one of our files and sets nothing else. Our later lines override any other. */
function withoutUnion(text: string, paths: Record<FileKind, string>): string {
  const ours = new Set(KINDS.map((kind) => asBytes(patternOf(paths[kind]))));
  return text.replace(/^\/?([^\s#]\S*)[ \t]+merge=union[ \t]*(?=\r?$)/gm, (line, pattern) =>
    ours.has(`/${pattern}`) ? REPLACED + line : line,
  );
}

export interface DriverFile {
  path: string;
  driver: string;
  /** The driver that git would use for it now. */
  actual: string;
}

export function driverFiles(context: Context): Promise<DriverFile[]> {
  return Promise.all(
    KINDS.filter((kind) => kind === 'devlog' || policyOf(context.config, context.file)).map(async (kind) => {
      const path = kind === 'todo' ? context.files.todoPath : context.devlog;
      const policy = kind === 'todo' ? policyOf(context.config, context.file) : null;
      return { path, driver: driverName(policy ?? kind), actual: await mergeAttribute(context.repo, path) };
    }),
  );
}

/** `trackedHooks` names a hooks folder within the work tree, whose scripts must not be checked out with CRLF. */
export async function driverSteps(context: Context, trackedHooks: string | null): Promise<Step[]> {
  const { repo, config, files: store } = context;
  // Git merges the files that links lead to.
  const paths = { todo: store.todoPath, devlog: store.locate('devlog', config.devlog) };
  const steps: Step[] = [];
  const [settings, files] = await Promise.all([readSettings(repo.root, '^merge\\.pkb-sync-'), driverFiles(context)]);
  const { todo, keep } = config.patterns;
  const kinds: Kind[] = [...KINDS, ...(keep.length > 0 ? (['keep'] as const) : [])];
  for (const kind of kinds.filter((each) => settings.get(driverKey(each)) !== driverCommand(each))) {
    const apply = (): Promise<void> => writeSetting(repo.root, driverKey(kind), driverCommand(kind));
    steps.push({ problem: 'The merge driver is not in git config.', change: 'Set up the merge driver', apply });
  }

  const old = await readAttributes(context);
  const lineFor = (pattern: string, kind: Kind): string =>
    `${isGlob(pattern) ? `/${pattern.replaceAll(' ', '[[:space:]]')}` : patternOf(store.locateOr(pattern))} merge=${driverName(kind)}`;
  const block = [
    old === null || old.includes(NEW_FILE) ? NEW_FILE : '# pkb-sync: begin',
    ...(config.oldDevlogs ?? []).map((path) => `${patternOf(store.locateOr(path))} merge=${driverName('devlog')}`),
    `${patternOf(paths.devlog)} merge=${driverName('devlog')}`,
    ...todo.map((pattern) => lineFor(pattern, 'todo')),
    ...keep.map((pattern) => lineFor(pattern, 'keep')),
    // A clone that runs other hooks, as a sparse one may, leaves the line for those that do not.
    ...(trackedHooks ? [`${patternOf(trackedHooks)}/* eol=lf`] : hooksLinesIn(old ?? '')),
    '# pkb-sync: end\n',
  ];
  const overridden = files.filter(({ driver, actual }) => actual !== driver);
  // The last matching line wins, so an overridden block moves to the end.
  const rest = overridden.length > 0 ? takeBlock(old ?? '', BLOCK) : (old ?? '');
  const text = putBlock(withoutUnion(rest, paths), BLOCK, asBytes(block.join('\n')));
  if (text === old) return steps;
  const union = overridden.filter(({ actual }) => actual === 'union').map(({ path }) => path);
  const change =
    union.length > 0
      ? `Replaced merge=union on ${union.join(' and ')} in ${FILE}: it revives finished tasks`
      : `Named the merge driver in ${FILE}`;
  const problem =
    union.length > 0
      ? `${FILE} sets merge=union on ${union.join(' and ')}.`
      : `${FILE} lacks pkb-sync's current lines.`;
  return [...steps, { problem, change, apply: () => writeAttributes(context, text) }];
}

export async function driverRemovalSteps(context: Context): Promise<Step[]> {
  const change = 'Removed the merge driver';
  const keys = [...(await readSettings(context.repo.root, '^merge\\.pkb-sync-')).keys()];
  const steps = keys.map(
    (key): Step => ({ problem: null, change, apply: () => writeSetting(context.repo.root, key, null) }),
  );
  const old = (await readAttributes(context)) ?? '';
  const text = takeBlock(old, BLOCK).replaceAll(REPLACED, '');
  if (text === old) return steps;
  const apply = (): Promise<void> =>
    text === '' && old.includes(NEW_FILE) ? context.checkout.removeWork(FILE) : writeAttributes(context, text);
  return [...steps, { problem: null, change, apply }];
}
