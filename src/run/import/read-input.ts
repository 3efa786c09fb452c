// Finds what `import` is to read, and which format it has.
import { join, resolve } from 'node:path';
import { SyncError } from '../../base/errors.js';
import { followLinks } from '../../base/paths.js';
import { shellQuote } from '../../base/text.js';
import { type Backlog, refuseFaults } from '../../pkb/import/backlog.js';
import { checkInputSize, cleanText, type Input, labelOf, readClean, type Tracker } from '../../pkb/import/tracker.js';
import { TRACKERS, trackersIn } from '../../pkb/import/trackers.js';
import { readTodo, type Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { taskFileAt } from '../files/focus.js';

export type Read = { tracker: Tracker; backlog: Backlog } | { todo: Todo; isFile: boolean };

export function readInput(context: Context, path: string | undefined, text: string | undefined): Read {
  const { disk, repo, today } = context;
  const input = text === undefined ? inputAt(context, path) : inputOf(text);
  for (const tracker of TRACKERS) {
    const backlog = tracker.read(input, { disk, root: repo.root, today });
    if (!backlog) continue;
    refuseFaults(backlog.faults);
    return { tracker, backlog };
  }
  const own = input.path && taskFileAt(context, input.path);
  if (own)
    throw new SyncError(
      'usage',
      `${own} is a task file here, so its tasks have their lines already.`,
      `Run \`pkb-sync link ${shellQuote(own.replace(/^-/, './-'))}\`, which reads the same dependencies.`,
    );
  const todo = readTodo(input.text ?? '', input.label);
  if (todo.tasks.length > 0) return { todo, isFile: input.path !== undefined };
  refuseFaults(todo.warnings);
  throw new SyncError(
    'unreadable',
    `Found no task in ${input.label}, which is no file of beads or task-master either.`,
    'In a plan, start each task with "- [ ] ". For Backlog.md, name its folder.',
  );
}

function inputOf(text: string): Input {
  checkInputSize(Buffer.byteLength(text), 'The input');
  return { label: 'input', text: cleanText(text) };
}

function inputAt(context: Context, given: string | undefined): Input {
  const { disk, repo } = context;
  const cwd = followLinks(context.cwd);
  const named = given === undefined ? undefined : resolve(cwd, given);
  if (named && !disk.has(named)) throw new SyncError('usage', `${given} does not exist.`, 'Check the path.');
  const isFolder = (path: string): boolean => disk.list(path).length > 0 || disk.has(`${path}/`);
  const path = named && !isFolder(named) ? named : trackerIn(context, named ? [named] : [cwd, repo.root], named);
  const label = labelOf(repo.root, path);
  return isFolder(path) ? { label, path } : { label, path, text: readClean(disk, path, label) ?? '' };
}

/** `named` may be a project's folder, or one of a tracker's own. */
function trackerIn({ disk, repo, cwd }: Context, folders: string[], named: string | undefined): string {
  const inside = folders.map((folder) => trackersIn(folder, disk)).find((found) => found.length > 0);
  const around = (named ? ['..', '../..'] : [])
    .flatMap((up) => trackersIn(join(named as string, up), disk))
    .filter(({ path }) => `${path}/`.startsWith(`${named}/`) || named?.startsWith(`${path}/`));
  const found = inside ?? around.slice(0, 1);
  if (found.length === 1) return found[0]?.path as string;
  if (found.length > 1) {
    const commands = found.map(({ path }) => `\`pkb-sync import ${shellQuote(labelOf(cwd, path))}\``);
    const names = found.map(({ name }) => name).join(' and ');
    throw new SyncError('usage', `There are files of ${names}.`, `Name one: ${commands.join(' or ')}.`);
  }
  throw new SyncError(
    'usage',
    `Found no files of beads, Backlog.md or task-master in ${named ?? repo.root}.`,
    "Give the path of a tracker's files or of a markdown plan, or - for standard input.",
  );
}
