// A task with no link has no id to show that two branches resolved the same one. So its entry names the line that it came from.
import { groupBy } from '../../base/collections.js';
import { digest } from '../../base/ids.js';
import { findRewordings } from '../../todo/identity.js';
import type { Task, Todo } from '../../todo/parse.js';
import type { Tree } from '../files/tree.js';

const placeOf = ({ heading, parent, key }: Task): string => [heading, parent?.title, key].join('\n');

/** Each task's place, and which of its twins there it is. */
function linesOf({ tasks }: Todo): Map<Task, string> {
  const twins = [...groupBy(tasks, placeOf)];
  return new Map(twins.flatMap(([place, some]) => some.map((task, at) => [task, `${place}\n${at}`] as const)));
}

/**
 * A word for each of `resolved` that has no link and whose line is in `head`. Branches that share the line get the same
 * word. One that the devlog has is passed over, so a task that is done again counts again.
 */
export function originsOf(resolved: Task[], todo: Todo, head: Todo, work: Tree): Map<Task, string> {
  const origins = new Map<Task, string>();
  const unlinked = resolved.filter(({ pkbId }) => pkbId === null);
  if (unlinked.length === 0) return origins;
  const [lines, oldLines] = [linesOf(todo), linesOf(head)];
  const [committed, byKey] = [new Set(oldLines.values()), groupBy(head.tasks, ({ key }) => key)];
  const rewordings = findRewordings(head.tasks, todo.tasks);
  const taken = new Set(work.history.origins());
  const turns = new Map<string, number>();
  for (const task of unlinked) {
    const old = byKey.get(task.key)?.[0] ?? rewordings.get(task);
    const line = committed.has(lines.get(task) as string) ? lines.get(task) : old && oldLines.get(old);
    if (line === undefined) continue;
    let origin: string;
    do {
      const turn = turns.get(line) ?? 0;
      turns.set(line, turn + 1);
      origin = digest([todo.name, line, turn].join('\n')).slice(0, 12);
    } while (taken.has(origin));
    origins.set(task, origin);
  }
  return origins;
}
