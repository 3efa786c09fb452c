// In a kept file a tick stays, so what is new shows only beside the file's last version.
import { groupBy } from '../../base/collections.js';
import { isReworded } from '../../todo/identity.js';
import type { Task, Todo } from '../../todo/parse.js';

type Tasks = Pick<Todo, 'tasks'>;

const doneIn = (todos: Tasks[]): Task[] => todos.flatMap(({ tasks }) => tasks.filter(({ state }) => state === 'done'));

/** The ticks of `after` that `before` lacks. One that moved to another file, or was reworded or linked, is not new. */
export function newTicks(before: Tasks[], after: Tasks[]): Task[] {
  const old = new Set(doneIn(before));
  const byKey = groupBy(old, ({ key }) => key);
  const [byTitle, byFile] = [groupBy(old, ({ title }) => title), groupBy(old, ({ file }) => file)];
  const wasOpen = new Set(
    before.flatMap(({ tasks }) => tasks.flatMap(({ state, file, key }) => (state === 'done' ? [] : `${file}\n${key}`))),
  );
  const isTicked = ({ file, key }: Task): boolean => wasOpen.has(`${file}\n${key}`);
  const pairings: ((task: Task) => Task | undefined)[] = [
    (task) => byKey.get(task.key)?.find((each) => old.has(each) && each.file === task.file),
    (task) => (isTicked(task) ? undefined : byKey.get(task.key)?.find((each) => old.has(each))),
    (task) => (isTicked(task) ? undefined : byTitle.get(task.title)?.find((each) => old.has(each))),
    (task) =>
      isTicked(task) ? undefined : byFile.get(task.file)?.find((each) => old.has(each) && isReworded(each, task)),
  ];
  return pairings.reduce(
    (left, twinOf) =>
      left.filter((task) => {
        const twin = twinOf(task);
        return !twin || !old.delete(twin);
      }),
    doneIn(after),
  );
}
