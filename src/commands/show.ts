import { attempt, SyncError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { itemOf } from '../devlog/entry.js';
import { dayOf } from '../pkb/query.js';
import { goalOf } from '../pkb/row.js';
import { type HandOff, lastHandOff } from '../plan/completion/hand-off.js';
import type { ProofState } from '../plan/proof/proof.js';
import { notesOf, type RowNote } from '../plan/rows/row-notes.js';
import type { Context } from '../run/context.js';
import { proofOfRow } from '../run/proof/describe-proof.js';
import { commitsOfRow, type TaskCommit } from '../run/provenance/task-commits.js';
import {
  briefsOf,
  type Holder,
  holderOf,
  type RowBrief,
  type RowSummary,
  summarizeRow,
} from '../run/rows/describe-row.js';
import { treeIfAny } from '../run/rows/find-row.js';
import { Repositories } from '../run/rows/repository.js';
import { ownNotes } from '../todo/notes.js';
import type { Colors } from '../view/colors.js';
import { commitWords, type Field, fieldLines, proofField } from '../view/fields.js';
import { handOffLines } from '../view/hand-off.js';
import { type CheckReport, reportOn } from '../view/proof.js';
import { briefWords, holderWords } from '../view/rows.js';
import type { Command } from './command.js';
import { openAnywhere, ROW } from './params.js';

export interface ShowResult extends RowSummary {
  type: string | null;
  goal: string | null;
  description: string;
  /** Not `notes`, which in every result are for standard error. */
  rowNotes: RowNote[];
  parent: RowBrief | null;
  children: RowBrief[];
  waitsFor: RowBrief[];
  holder: Holder | null;
  handOff: HandOff | null;
  pr: string | null;
  proof: ProofState;
  checks: CheckReport[];
  line: { file: string; line: number; state: string; notes: string[] } | null;
  entry: { file: string; date: string; state: string; author: string | null; notes: string[] } | null;
  commits: TaskCommit[];
  warnings?: string[];
}

export const show: Command<{ task: string }, ShowResult> = {
  name: 'show',
  summary: 'all about one task',
  params: { task: { ...ROW, anyRepository: true } },
  access: 'reads',
  tool: {
    description: 'All about one task: status, goal, notes, family, what it waits for, its holder and last hand-off.',
  },
  needsNoConfig: true,
  prepare: openAnywhere,
  run,
  render: showLines,
};

async function run(context: Context, { task: id }: { task: string }): Promise<ShowResult> {
  const pkb = context.requirePkb();
  const row = await pkb.require(id);
  const [repo = null] = await (await Repositories.seenFrom(context, true)).of(row);
  const tree = await treeIfAny(context);
  const link = tree?.link(id);
  const [task, archived] = [link?.inTodo[0], link?.archived];
  const handOff = lastHandOff(row);
  const commits = tree ? await attempt(() => commitsOfRow(context, tree, row)) : [];
  return {
    ...summarizeRow({ ...row, repo }),
    type: row.type,
    goal: goalOf(row),
    description: row.history.description,
    rowNotes: notesOf(row),
    children: await briefsOf(pkb, [...new Set(await pkb.childIds(row))]),
    parent: (await briefsOf(pkb, row.parent === null ? [] : [row.parent]))[0] ?? null,
    waitsFor: await briefsOf(pkb, row.dependsOn),
    holder: holderOf(context, row),
    handOff,
    pr: handOff?.pr ?? row.prUrl,
    ...reportOn(await proofOfRow(context, tree, row)),
    line:
      tree && task
        ? { file: tree.todo.name, line: task.start + 1, state: task.state, notes: ownNotes(tree.todo, task) }
        : null,
    entry:
      tree && archived
        ? {
            file: tree.pathOf(archived.entry),
            date: archived.entry.meta.date,
            state: archived.task.state,
            author: archived.entry.meta.author ?? null,
            notes: ownNotes(itemOf(archived.entry).todo, archived.task),
          }
        : null,
    ...(commits instanceof SyncError
      ? { commits: [], warnings: [`Its commits are missing. ${commits.message}`] }
      : { commits }),
  };
}

function showLines(row: ShowResult, colors: Colors): string[] {
  const { holder, line, entry, goal } = row;
  const isNotGoal = (text: string): boolean =>
    goal === null || !/^\W*(?:Goal: )?$/.test(text.replace(goal, '')) || !text.includes(goal);
  const where = holder && [
    holder.by && holder.session && `session ${holder.session}`,
    holder.worktree && `in ${holder.worktree}`,
  ];
  const fields: Field[] = [
    ['Status', [`${row.status}, priority ${row.priority}${row.type === 'epic' ? ', an epic' : ''}`]],
    ['Repository', [row.repo ?? 'unassigned']],
    ['Goal', [goal]],
    ['Details', row.description.split('\n').filter(isNotGoal)],
    ['Parent', [row.parent && briefWords(row.parent)]],
    ['Children', row.children.map(briefWords)],
    ['Waits for', row.waitsFor.map(briefWords)],
    ['Claimed by', [holder && holderWords(holder), where?.filter(Boolean).join(' ')]],
    ['Hand-off', row.handOff ? handOffLines(row.handOff) : [row.pr && `PR: ${row.pr}`]],
    proofField(row, row.status === 'done'),
    ['Notes', row.rowNotes.flatMap(({ at, text }) => `${dayOf(at)} ${text}`.split('\n'))],
    ['Line', line ? [`${line.file}:${line.line}, ${line.state}`, ...line.notes.filter(isNotGoal)] : []],
    [
      'Devlog',
      entry
        ? [
            `${entry.state} on ${entry.date}${entry.author ? ` by ${entry.author}` : ''}, in ${entry.file}`,
            ...entry.notes.filter(isNotGoal),
          ]
        : [],
    ],
    [
      'Commits',
      row.commits.map(
        (commit) =>
          commitWords(commit) + (row.commits.length > 1 && commit.role === 'resolved' ? ' (resolved it)' : ''),
      ),
    ],
  ];
  return [`${colors.bold(printable(row.title))} ${colors.dim(printable(row.id))}`, ...fieldLines(fields, colors)];
}
