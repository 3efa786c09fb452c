import { groupBy, mapInParallel } from '../base/collections.js';
import type { BlamedLines, LineRange } from '../git/lineage.js';
import { keyOfFound } from '../plan/provenance/resolutions.js';
import type { Context } from '../run/context.js';
import { describeTask } from '../run/provenance/describe-task.js';
import { subjectOf } from '../run/provenance/subject.js';
import { briefOfCommit } from '../run/provenance/task-commits.js';
import { type Trace, Tracer } from '../run/provenance/tracer.js';
import { RowReader } from '../run/rows/row-reader.js';
import { reportOn } from '../view/proof.js';
import { type Origin, type Why, type WhyTask, whyLines } from '../view/why.js';
import type { Command } from './command.js';

export interface WhyResult extends Why {
  warnings: string[];
}

export const why: Command<{ target: string }, WhyResult> = {
  name: 'why',
  summary: 'the tasks behind a line, a file or a commit',
  params: {
    target: {
      type: 'text',
      positional: 'required',
      value: 'path',
      help: 'file, file:line, file:first-last or a commit',
    },
  },
  access: 'reads',
  tool: {
    description: 'The tasks behind a line, file or commit, with goal, notes and proof. Ask before you change code.',
  },
  skipsCatchUp: true,
  run,
  render: whyLines,
};

async function run(context: Context, { target }: { target: string }): Promise<WhyResult> {
  const [subject, work] = await Promise.all([subjectOf(context, target), context.files.read('work', true)]);
  const byCommit = groupBy('file' in subject ? subject.blamed : [], ({ commit }) => commit ?? '');
  const shas = 'file' in subject ? [...byCommit.keys()].filter(Boolean) : [subject.commit];
  const traces = await new Tracer(context, work).trace(shas);
  const originOf = ({ commit, merge }: Trace): Origin => ({
    ...briefOfCommit(commit),
    lines: joined(byCommit.get(commit.sha)),
    merge: merge && briefOfCommit(merge),
  });
  const leads = traces.flatMap((trace) => {
    const { via, tasks } = trace;
    return via
      ? tasks.map((found) => ({ found, trace, commit: { ...originOf(trace), via, among: tasks.length } }))
      : [];
  });
  const rows = new RowReader(context.pkb);
  const byTask = [...groupBy(leads, ({ found }) => keyOfFound(found)).values()];
  const tasks = await mapInParallel(byTask, async (some): Promise<WhyTask> => {
    const { found, trace } = some.find(({ commit }) => commit.via === 'commit') ?? (some[0] as (typeof leads)[number]);
    const { story, proof } = await describeTask(context, work, found, await rows.get(found.task.pkbId), trace);
    return { ...story, ...reportOn(proof), commits: some.map(({ commit }) => commit) };
  });
  return {
    file: 'file' in subject ? subject.file : null,
    tasks,
    unknown: traces
      .filter(({ via }) => via === null)
      .map((trace) => ({ ...originOf(trace), cause: trace.commit.isCutOff ? 'shallow' : 'no-task' })),
    uncommitted: joined(byCommit.get('')),
    warnings: rows.warnings('This has only what git holds.'),
  };
}

/** Git splits a run of lines where it once had others between them. */
function joined(blamed: BlamedLines[] = []): LineRange[] {
  const ranges: LineRange[] = [];
  for (const { lines } of blamed) {
    const last = ranges.at(-1);
    if (last?.[1] === lines[0] - 1) last[1] = lines[1];
    else ranges.push([...lines]);
  }
  return ranges;
}
