// A pass belongs to the content that it ran on.
type Changes = Record<string, string>;

/** A work tree's content, without task files, devlogs and ignored files. */
export interface Content {
  /** The commit that was checked out. Null before the first. */
  base: string | null;
  changes: Changes;
}

export interface CheckRun extends Content {
  command: string;
  worktree: string;
  at: string;
  seconds: number;
  /** Untracked files that the check itself made, in this run or an earlier one. A commit may have them or not. */
  outputs: Changes;
  /** Absent from a pass. */
  failure?: { reason: string; output: string; tasks: string[] };
}

const RUNS_KEPT_EACH = 10;
const RUNS_KEPT = 300;

export function differingPaths(a: Changes, b: Changes, isLeftOut: (path: string) => boolean = () => false): string[] {
  const [left, right] = [new Map(Object.entries(a)), new Map(Object.entries(b))];
  const paths = new Set([...left.keys(), ...right.keys()]);
  return [...paths].filter((path) => left.get(path) !== right.get(path) && !isLeftOut(path)).sort();
}

/** Where other content, given as changes to the run's base, is not what the run saw. */
export function pathsAgainst(run: CheckRun, changes: Changes, isLeftOut: (path: string) => boolean): string[] {
  return differingPaths(run.changes, changes, (path) => Object.hasOwn(run.outputs, path) || isLeftOut(path));
}

/** Newest first. The last word on one content stands, so a failure ends an earlier pass. */
export function withRun(runs: CheckRun[], run: CheckRun): CheckRun[] {
  const isOutdated = (old: CheckRun): boolean =>
    old.command === run.command && old.base === run.base && pathsAgainst(run, old.changes, () => false).length === 0;
  let alike = 0;
  return [run, ...runs.filter((old) => !isOutdated(old))]
    .filter(
      ({ command, worktree }) => command !== run.command || worktree !== run.worktree || ++alike <= RUNS_KEPT_EACH,
    )
    .slice(0, RUNS_KEPT);
}
