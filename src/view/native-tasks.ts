// What `pull` tells an agent to do with its own task list.
import type { NativeTask } from '../plan/claims/native-tasks.js';

export interface NativeList {
  nativeTasks: NativeTask[];
  /** The row that the session has put aside. */
  replaced: string | null;
  /** Our hooks run in this session, so they follow each completion. */
  isFollowed: boolean;
  /** The words that start this program, or null for an agent that calls our tools. */
  command: string | null;
}

export function nativeTaskSteps({ nativeTasks, replaced, isFollowed, command }: NativeList): string[] {
  const done = command === null ? 'call the `done` tool with its pkbId' : `run \`${command} done <its PKB id>\``;
  const create = (which: string): string =>
    `If you have TaskCreate, create each of ${which} that your list lacks, with its description unchanged`;
  const creation =
    command === null
      ? [`${create('nativeTasks')}.`]
      : [
          `${create('these')}:`,
          ...nativeTasks.map(({ subject, description }) => `  ${JSON.stringify({ subject, description })}`),
        ];
  return [
    ...(replaced
      ? [
          `If your task list has PKB ${replaced}, retire it and its open subtasks: TaskUpdate with the status deleted. Completed would count them as done.`,
        ]
      : []),
    ...creation,
    isFollowed
      ? 'Completing one ticks its task here.'
      : `No hook follows your task list here. Whenever you complete one, also ${done}.`,
  ];
}
