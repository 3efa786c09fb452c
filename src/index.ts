import { check as checkCommand } from './commands/check.js';
import { execute } from './commands/execute.js';
import { type SyncResult, sync as syncCommand } from './commands/sync.js';
import type { Verdict } from './plan/drift/finding.js';

export type { Drift } from './plan/drift/finding.js';
export { TASK_STATUSES, type TaskState } from './todo/states.js';
export { parseTodo, type TaskSummary } from './todo/summary.js';
export type { SyncResult, Verdict };

export interface Options {
  /** Any folder of the repository; by default the current one. */
  cwd?: string;
  /** As `--pkb`. */
  pkb?: string;
}

/** What `pkb-sync sync` does. The result is what its `--json` prints. */
export function sync({ cwd, pkb, dryRun }: Options & { dryRun?: boolean } = {}): Promise<SyncResult> {
  return execute(syncCommand, {}, { cwd, pkb, dryRun });
}

/** What `pkb-sync check` does. The result is what its `--json` prints. */
export function check({ cwd, pkb, base }: Options & { base?: string } = {}): Promise<Verdict> {
  return execute(checkCommand, { base }, { cwd, pkb });
}
