import { existsSync } from 'node:fs';
import { SyncError } from '../base/errors.js';
import { listOf, plural, shellQuote } from '../base/text.js';
import { CONFIG_FILE } from '../config/config.js';
import { builtInFolder, checkLocation, labelOf, resolveLocation } from '../pkb/location.js';
import type { Pkb } from '../pkb/pkb.js';
import { relinkDevlog } from '../plan/checkpoint/relink.js';
import { taggedRepos } from '../plan/rows/repository.js';
import type { Context } from '../run/context.js';
import { readRecovered, withFiles } from '../run/files/edit-files.js';
import { type Copy, copyRows } from '../run/rows/copy-rows.js';
import { cutTies } from '../run/rows/cut-ties.js';
import { recordMove } from '../run/rows/moved-rows.js';
import { ownTag, Repositories } from '../run/rows/repository.js';
import { rowsToMove } from '../run/rows/rows-to-move.js';
import { applySteps } from '../setup/step.js';
import { folderSteps, switchSteps } from '../setup/switch-pkb.js';
import { relinkTasks } from '../todo/edit.js';
import { changesOr } from '../view/tasks.js';
import type { Command } from './command.js';

interface MigrateInput {
  location: string;
  all?: boolean | undefined;
}

export interface MigrateResult {
  pkb: string;
  rows: Pick<Copy, 'from' | 'to'>[];
  changes: string[];
  warnings: string[];
}

export const migrate: Command<MigrateInput, MigrateResult> = {
  name: 'migrate',
  summary: "copy this repository's tasks to another PKB, and switch to it",
  description: 'Leaves the old PKB as it is. If it is cut short, run it again: no task is copied twice.',
  params: {
    location: { type: 'text', positional: 'required', help: 'git:origin, github:<owner>/<repo>, a folder or a server' },
    all: { type: 'flag', help: "every repository's tasks" },
  },
  access: 'writes',
  run,
  render: changesOr('Nothing to do: this clone uses that PKB, and it has every task.'),
};

async function run(context: Context, input: MigrateInput): Promise<MigrateResult> {
  const location = resolveLocation(input.location.trim(), context.cwd);
  if (input.location.trim() === '')
    throw new SyncError('usage', 'The location is empty.', 'Give one, such as git:origin.');
  checkLocation(location);
  const isCurrent = context.choice?.location === location;
  // After a switch, what is left to copy can only be in the built-in PKB.
  const hasBuiltIn = isCurrent && location !== builtInFolder() && existsSync(builtInFolder());
  const source = hasBuiltIn ? context.openPkb(builtInFolder()) : isCurrent ? null : context.pkb;
  const created = folderSteps(location);
  const changes = await applySteps(created, context.disk.dryRun);
  const target = context.openPkb(location);
  const copied = source && (await copy(context, source, target, input.all, context.disk.dryRun && created.length > 0));
  if (!copied) await target.ping();
  const { copies = [], warnings = [], ofOthers = [], moved = [] } = copied ?? {};

  const fresh = copies.filter(({ isNew }) => isNew).length;
  if (fresh > 0 || !isCurrent) warnings.push(...ofOthers);
  if (fresh > 0) changes.push(`Copied ${plural(fresh, 'task')} from ${source?.label} to ${target.label}`);
  if (copies.length > fresh && !isCurrent)
    changes.push(`Left ${plural(copies.length - fresh, 'task')} that ${target.label} has already`);
  const from = hasBuiltIn ? builtInFolder() : context.choice?.location;
  if (copied && from) warnings.push(...(await recordMove(context, from, location, moved)));
  // The switch comes last, so that a second run still starts from the old PKB.
  changes.push(
    ...(await relink(context, new Map(copies.flatMap(({ from, to }) => (from === to ? [] : [[from, to]]))))),
  );
  changes.push(...(await applySteps(await switchSteps(context, location), context.disk.dryRun)));
  if (context.env.PKB_SYNC_PKB && !isCurrent)
    warnings.push('PKB_SYNC_PKB is set, and comes first. Unset it to use the new PKB.');
  if (context.config.pkb && context.config.pkb !== location && !changes.some((change) => change.includes(CONFIG_FILE)))
    warnings.push(`Other clones still use ${context.config.pkb}, which ${CONFIG_FILE} names.`);
  return { pkb: labelOf(location), rows: copies.map(({ from, to }) => ({ from, to })), changes, warnings };
}

interface Copied {
  copies: Copy[];
  /** The old ids of the rows that are worked on in the new PKB from now on. */
  moved: string[];
  warnings: string[];
  /** Warnings of what stays behind. */
  ofOthers: string[];
}

async function copy(
  context: Context,
  source: Pkb,
  target: Pkb,
  all: boolean | undefined,
  isUnmade: boolean,
): Promise<Copied> {
  const tree = await readRecovered(context);
  tree.checkReadable();
  const moving = await rowsToMove(context, source, tree, all);
  const { rows, present, warnings: ofOthers } = await cutTies(moving, isUnmade ? null : target);
  const { warnings, others } = moving;
  if (others.length > 0)
    ofOthers.push(
      `${source.label} also serves ${listOf(others)}, whose tasks stay there. To keep all the tasks together, move it whole to a git repository of its own: \`pkb-sync migrate git:<url> --all --pkb ${shellQuote(source.label)}\`, here and in each of those.`,
    );
  if (isUnmade)
    return { copies: rows.map(({ id }) => ({ from: id, to: id, isNew: true })), moved: [], warnings, ofOthers };
  const [repositories, tag] = [await Repositories.seenFrom(context, true, source), await ownTag(context)];
  // In a shared PKB, a row with no repository would be offered to every other.
  for (const [at, row] of rows.entries())
    if (taggedRepos(row).length === 0 && tree.link(row.id) && (await repositories.of(row)).length === 0)
      rows[at] = { ...row, tags: [...row.tags, tag] };
  const { onStep } = context.options;
  const copied = await target.transaction(() => copyRows({ source, target, rows, present, onStep }));
  // Other repositories still work on the unassigned rows in the old PKB.
  const own = await (await Repositories.seenFrom(context, all, source)).inSight(rows);
  const moved = own.filter(({ repo }) => all || repo !== null).map(({ id }) => id);
  return { copies: copied.copies, moved, warnings: [...warnings, ...copied.warnings], ofOthers };
}

/** Claims first: once the links are rewritten, a second run no longer knows a row that only a link led to. */
async function relink(context: Context, ids: Map<string, string>): Promise<string[]> {
  if (ids.size === 0) return [];
  const { bindings, files } = context;
  for (const binding of bindings.all()) {
    const { session, worktree, since, previousStatus } = binding;
    const row = ids.get(binding.row ?? '');
    if (row && worktree) bindings.finish({ row, session, worktree, since, previousStatus }, binding);
  }
  return withFiles(context, async () => {
    const tree = await files.read('work');
    const todos = new Map(
      tree.todos.flatMap((todo) => {
        const { text } = relinkTasks(todo, ids);
        return text === todo.text ? [] : [[todo.name, text] as const];
      }),
    );
    const devlogs = new Map(
      [...tree.files.devlogs, ...tree.packed.flatMap((month) => [...month.files])].flatMap(([path, text]) => {
        const relinked = relinkDevlog(text, path, ids);
        return relinked === text ? [] : [[path, relinked] as const];
      }),
    );
    if (todos.size + devlogs.size === 0) return [];
    await files.write({ todos, devlogs });
    return [`Gave the links in ${listOf([...todos.keys(), ...devlogs.keys()], 3)} their new ids. Commit that`];
  });
}
