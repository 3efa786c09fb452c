import { listOf, oneLine, plural, printable } from '../base/text.js';
import type { LineRange } from '../git/lineage.js';
import { dayOf } from '../pkb/query.js';
import type { ProofState } from '../plan/proof/proof.js';
import type { TaskStory } from '../run/provenance/describe-task.js';
import type { CommitBrief } from '../run/provenance/task-commits.js';
import type { Evidence } from '../run/provenance/tracer.js';
import type { Colors } from './colors.js';
import { commitWords, type Field, fieldLines, proofField } from './fields.js';
import type { CheckReport } from './proof.js';

export interface Origin extends CommitBrief {
  /** Empty when a commit was asked about. */
  lines: LineRange[];
  merge: CommitBrief | null;
}

export interface WhyTask extends TaskStory {
  proof: ProofState;
  checks: CheckReport[];
  /** `among` counts the tasks that the same evidence names, this one too. */
  commits: (Origin & { via: Evidence; among: number })[];
}

export interface Why {
  file: string | null;
  /** Newest first. */
  tasks: WhyTask[];
  unknown: (Origin & { cause: 'no-task' | 'shallow' })[];
  uncommitted: LineRange[];
}

const MOST_UNKNOWN = 10;

export function whyLines({ file, tasks, unknown, uncommitted }: Why, colors: Colors): string[] {
  const ofCause = (cause: string): Origin[] => unknown.filter((each) => each.cause === cause);
  const [untied, cutOff] = [ofCause('no-task'), ofCause('shallow')];
  const blocks = [
    ...tasks.map((task) => taskLines(task, colors)),
    untied.length > 0 && [
      `No task is known for ${untied.length === 1 ? 'this commit' : `these ${untied.length} commits`}:`,
      ...untied.slice(0, MOST_UNKNOWN).map((each) => `  ${originWords(each, `${each.author}, ${each.date}`)}`),
      ...(untied.length > MOST_UNKNOWN ? [`  and ${untied.length - MOST_UNKNOWN} more, which --json lists`] : []),
    ],
    ...cutOff.map(({ sha, lines }) => [
      `No task is known for ${lines.length > 0 ? rangeWords(lines) : 'this commit'}: this clone's history ends at ${sha.slice(0, 12)}. Run \`git fetch --unshallow\`, and ask again.`,
    ]),
    uncommitted.length > 0 && [`No task is known for ${rangeWords(uncommitted)}: not committed yet.`],
  ].filter((block) => block !== false);
  if (blocks.length === 0) return [`${printable(file ?? '')} is empty.`];
  return blocks.flatMap((block) => ['', ...block]).slice(1);
}

function rangeWords(ranges: LineRange[]): string {
  const words = ranges.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`));
  return `${/^\d+$/.test(words.join()) ? 'line' : 'lines'} ${listOf(words, 8)}`;
}

function originWords(origin: Origin, ...more: string[]): string {
  const facts = [...more, ...(origin.lines.length > 0 ? [rangeWords(origin.lines)] : [])];
  return oneLine(`${commitWords(origin)}${facts.length > 0 ? ` (${facts.join('; ')})` : ''}`);
}

/** Says how near the evidence is, so that no task of a batch passes for the only one. */
function evidenceWords({ via, among }: WhyTask['commits'][number]): string | false {
  const tasks = among > 1 ? `${plural(among, 'task')}, and nothing says which one the change was for` : 'this task';
  const words: Record<Evidence, string | false> = {
    commit: among > 1 && `It resolved ${tasks}.`,
    message: `Its message names ${tasks}.`,
    merge: `Its merge brought ${tasks}.`,
    branch: `Its branch, which is not merged yet, resolved ${tasks}.`,
  };
  return words[via] && `  ${words[via]}`;
}

function taskLines(task: WhyTask, colors: Colors): string[] {
  const { state, date, author, reopened, rowStatus, commits } = task;
  const when = `${state}${date ? ` on ${date}` : ''}${author ? ` by ${oneLine(author)}` : ''}`;
  const now = rowStatus && rowStatus !== 'done' && `${rowStatus} in the PKB`;
  const fields: Field[] = [
    ['Status', [[when, reopened && 'reopened since', now].filter(Boolean).join(', ')]],
    ['Part of', [task.parent]],
    ['Goal', [task.goal]],
    ['Summary', task.summary?.split('\n') ?? []],
    ['Notes', [...task.notes, ...task.rowNotes.flatMap(({ at, text }) => `${dayOf(at)} ${text}`.split('\n'))]],
    proofField(task, state === 'done'),
    ['PR', [task.pr]],
    ['Commit', commits.flatMap((commit) => [originWords(commit), evidenceWords(commit)])],
    ['Merged in', [...new Set(commits.map(({ merge, sha }) => merge && merge.sha !== sha && commitWords(merge)))]],
  ];
  const id = task.pkbId ? ` ${colors.dim(printable(task.pkbId))}` : '';
  return [colors.bold(printable(task.title)) + id, ...fieldLines(fields, colors)];
}
