// Which lines of a task file a branch may change, so that a host merges it with any other.
// Git calls changes to adjacent lines a conflict, and takes lines added or removed between two tasks to touch the lower
// one. So a branch owns the tasks that it works on, and what stands between each of them and the open task above.
import { groupBy } from '../../base/collections.js';
import { findRewordings } from '../../todo/identity.js';
import { isBlank } from '../../todo/lines.js';
import { subtree, type Task, type Todo } from '../../todo/parse.js';
import { isResolved } from '../../todo/states.js';

/** One task file, as the trunk has it. */
export interface TrunkVersions {
  /** Where the branch left the trunk, or last took it in. */
  bases: Todo[];
  /** On the team's trunk now, and then on the local one. */
  tips: Todo[];
}

type Finder = (task: Task) => Task[];

/** Finds a task in an older version, also where it has been reworded or linked since. */
function finderFor(todo: Todo, older: Todo): Finder {
  const byKey = groupBy(older.tasks, ({ key }) => key);
  const keys = new Set(todo.tasks.map(({ key }) => key));
  const vanished = groupBy(
    older.tasks.filter(({ key, pkbId }) => pkbId === null && !keys.has(key)),
    ({ title }) => title,
  );
  const rewordings = findRewordings(older.tasks, todo.tasks);
  return (task) => {
    const twins = byKey.get(task.key) ?? vanished.get(task.title) ?? [rewordings.get(task) ?? []].flat();
    const alike = twins.filter(({ parent }) => parent?.title === task.parent?.title);
    return alike.length > 0 ? alike : twins;
  };
}

const isOpen = ({ state }: Task): boolean => !isResolved(state);

export class BranchLines {
  private readonly inBases: Finder[];
  private readonly inTips: Finder[];

  constructor(
    private readonly todo: Todo,
    { bases, tips }: TrunkVersions,
  ) {
    this.inBases = bases.map((base) => finderFor(todo, base));
    this.inTips = tips.map((tip) => finderFor(todo, tip));
  }

  /** Other branches have its line too. */
  isShared(task: Task): boolean {
    return [...this.inBases, ...this.inTips].some((find) => find(task).length > 0);
  }

  /** Whether a resolved task's line stays, unless `toTakeOut` has it. A last subtask that left would touch the task below. */
  stays(task: Task): boolean {
    const holdsIt = (parent: Task | null): boolean =>
      parent !== null && ((this.isShared(parent) && subtree(parent).some(isOpen)) || holdsIt(parent.parent));
    return this.isShared(task) || holdsIt(task.parent);
  }

  /** It came from the trunk finished, with all below it, and is not open there again. */
  hasLanded(task: Task): boolean {
    const wasResolved = (twins: Task[]): boolean => twins.length > 0 && !twins.some(isOpen);
    return subtree(task).every(
      (each) =>
        !isOpen(each) && this.inBases.some((find) => wasResolved(find(each))) && !this.onTrunk(each).some(isOpen),
    );
  }

  /** This branch resolved it, and the trunk has it open. Among twins nothing tells which, so none counts. */
  isTickedHere(task: Task): boolean {
    if (isOpen(task)) return false;
    const versions = [this.onTrunk(task), ...this.inBases.map((find) => find(task))];
    return versions.every((twins) => twins.length > 0 && twins.every(isOpen));
  }

  /** The landed tasks directly above this branch's ticks, with all below them. No other branch takes them out. */
  toTakeOut(): Set<Task> {
    const taken = new Set<Task>();
    for (const siblings of groupBy(this.todo.tasks, ({ parent }) => String(parent?.start)).values()) {
      let run: Task[] = [];
      for (const [at, task] of siblings.entries()) {
        if (!this.todo.lines.slice(siblings[at - 1]?.end ?? task.start, task.start).every(isBlank)) run = [];
        if (this.hasLanded(task)) run.push(task);
        // A follow-up stands between its task and the run.
        else if (this.isShared(task)) {
          if (this.isTickedHere(task)) for (const each of run.flatMap(subtree)) taken.add(each);
          run = [];
        }
      }
    }
    // A task that this branch finishes has no subtask left that another could be working on.
    for (const task of this.todo.tasks.filter((each) => this.isTickedHere(each) && !subtree(each).some(isOpen))) {
      const landed = task.children
        .filter((child) => this.isShared(child))
        .slice(0, -1)
        .filter((child) => this.hasLanded(child));
      for (const each of landed.flatMap(subtree)) taken.add(each);
    }
    return taken;
  }

  /** The task above which this branch adds a child to `parent`, or a task to the top level. `claims` are rows. */
  anchorFor(parent: Task | undefined, claims: string[]): Task | undefined {
    const { tasks } = this.todo;
    const claimed = claims.flatMap((row) => tasks.filter((task) => task.pkbId === row && !this.hasLanded(task)));
    const own = [...tasks.filter((task) => this.isTickedHere(task)).reverse(), ...claimed];
    const siblingAbove = (task: Task | null): Task[] =>
      task === null ? [] : task.parent === (parent ?? null) ? [task] : siblingAbove(task.parent);
    const siblings = own.filter((task) => task.parent === (parent ?? null));
    return [...siblings, ...own.flatMap(siblingAbove)].find((task) => this.isShared(task));
  }

  private onTrunk(task: Task): Task[] {
    return this.inTips[0]?.(task) ?? [];
  }
}
