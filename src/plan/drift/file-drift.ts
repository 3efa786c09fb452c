import { basename } from 'node:path';
import type { SyncError } from '../../base/errors.js';
import { digest } from '../../base/ids.js';
import type { Row } from '../../pkb/row.js';
import { finishedTasks } from '../checkpoint/archive.js';
import { isBroughtBack } from '../checkpoint/brought-back.js';
import { type Binding, whyStale } from '../claims/binding.js';
import type { Tree } from '../files/tree.js';
import { isUnchanged, type Snapshot } from './concerns.js';
import { type Finding, nameOf } from './finding.js';
import type { Fixes } from './fixes.js';

/** The drift that shows without the PKB. The resolved lines of `trunk` are left to the branches that take them out. */
export function fileDrift(snapshot: Snapshot, fixes: Fixes, trunk?: Tree): Finding[] {
  return [
    ...unreadableLists(snapshot, fixes),
    ...duplicateIds(snapshot, fixes),
    ...unarchivedTasks(snapshot, fixes, trunk),
  ];
}

function unreadableLists({ tree, bases, everything }: Snapshot, fixes: Fixes): Finding[] {
  return tree.names.flatMap((file) => {
    const fault = tree.faultOf(file);
    const { todo } = tree.at(file).files;
    const isMine = !bases.some((base) => base.at(file).files.todo === todo);
    return fault && (isMine || everything) ? { ...unreadableFile(fault, isMine, fixes), file } : [];
  });
}

function duplicateIds({ tree, bases, everything }: Snapshot, fixes: Fixes): Finding[] {
  const twins = [...tree.linked.values()].filter((tasks) => tasks.length > 1);
  return twins.flatMap((tasks): Finding[] => {
    const row = tasks[0]?.pkbId as string;
    const isMine = !isUnchanged(tasks, row, bases);
    if (!isMine && !everything) return [];
    const files = tasks.map(({ file }) => file);
    const places =
      new Set(files).size > 1
        ? `at ${tasks.map(({ file, start }) => `${file}:${start + 1}`).join(' and ')}`
        : `on lines ${tasks.map((task) => task.start + 1).join(' and ')} of ${files[0]}`;
    return [
      {
        kind: 'duplicate-id',
        pkbId: row,
        stamp: tasks.map(({ state }) => state).join(),
        message: `${row} is linked ${places}, so none of them is marked done or archived.`,
        fix: [...fixes.in(files).accept(row, `Link ${row} once`), fixes.waive(row, 'both lines stay for now')],
        level: isMine ? 'block' : 'warn',
      },
    ];
  });
}

function unarchivedTasks({ tree, bases, everything }: Snapshot, fixes: Fixes, trunk?: Tree): Finding[] {
  const finished = tree.names
    .flatMap((name) => (tree.at(name).files.isKept || !tree.isLogged(name) ? [] : finishedTasks(tree.at(name).todo)))
    .filter((task) => !tree.isKept(task) && !isBroughtBack(task, tree, bases));
  if (finished.length === 0) return [];
  const earlier = [...(everything ? [] : bases), ...(trunk ? [trunk] : [])];
  const old = new Set(earlier.flatMap(({ tasks }) => tasks.map((task) => task.state + task.key)));
  const archive = fixes.in(finished.map(({ file }) => file)).archiving();
  return finished
    .filter((task) => !old.has(task.state + task.key))
    .map((task) => ({
      kind: 'unarchived',
      pkbId: task.pkbId,
      stamp: digest(task.key),
      line: task.start + 1,
      file: task.file,
      message: `${nameOf(task.pkbId, task.title)} is ${task.state}, yet still in ${task.file}.`,
      fix: archive.length > 0 ? archive : [fixes.waive(task.pkbId ?? 'unarchived', 'the next commit archives it')],
      level: 'block',
    }));
}

export function unreadableFile(error: SyncError, isMine: boolean, fixes: Fixes): Finding {
  return {
    kind: 'unreadable',
    pkbId: null,
    stamp: digest(error.problem),
    message: error.next.endsWith('try again.') ? error.message : `${error.message} Then commit it.`,
    fix: [fixes.waive('unreadable', 'the file will be mended later')],
    level: isMine ? 'block' : 'warn',
  };
}

export function staleBinding(binding: Binding, row: Row | null, fixes: Fixes, now: Date): Finding | null {
  const why = whyStale(binding, row, now.getTime());
  if (!why) return null;
  const [file = ''] = binding.files;
  return {
    kind: 'stale-binding',
    pkbId: binding.row,
    stamp: digest(binding.session),
    message: `The claim ${binding.row === null ? `in ${file}` : `on ${binding.row} by session ${binding.session}`} ${why}.`,
    fix: [fixes.run('unbind', binding.row ?? basename(file))],
    level: 'block',
  };
}
