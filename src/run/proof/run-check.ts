import { stripVTControlCharacters } from 'node:util';
import { SyncError } from '../../base/errors.js';
import { listOf } from '../../base/text.js';
import { parseDuration } from '../../base/time.js';
import { type CheckRun, differingPaths } from '../../plan/proof/passes.js';
import type { Context } from '../context.js';
import { workContent } from './content.js';

const DEFAULT_LIMIT = '10m';
const KEPT_OUTPUT = { lines: 30, bytes: 3000 };
/** Git sets these for an alias or a hook. A test that runs git elsewhere would write to this repository. */
const GIT_VARIABLE = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY)$/;
const RUNNING_IN = 'PKB_SYNC_VERIFYING';

function limitOf({ repo }: Context): [ms: number, words: string] {
  const setting = repo.settings.get('pkb-sync.verifytimeout')?.trim() ?? DEFAULT_LIMIT;
  const words = /^[\d.]+$/.test(setting) ? `${setting}s` : setting;
  const ms = parseDuration(words);
  if (ms) return [Math.min(ms, 2 ** 31 - 1), words];
  throw new SyncError(
    'usage',
    `git config pkb-sync.verifyTimeout is "${setting}".`,
    'Give seconds, or a time such as 20m.',
  );
}

/** The only place that runs a check. `tasks` are the keys of those that it is run for. */
export async function runCheck(context: Context, command: string, tasks: string[]): Promise<CheckRun> {
  const { repo, checkRuns, options } = context;
  if (context.env[RUNNING_IN] === repo.root)
    throw new SyncError(
      'refused',
      'A check ran `pkb-sync verify`, which would never end.',
      'Name the tests themselves in it.',
    );
  const [limitMs, limit] = limitOf(context);
  const env = Object.fromEntries(Object.entries(context.env).filter(([name]) => !GIT_VARIABLE.test(name)));
  let tail = Buffer.alloc(0);
  const before = await workContent(context);
  const { exitCode, ms } = await context.shell(command, {
    cwd: repo.root,
    env: { ...env, [RUNNING_IN]: repo.root },
    limitMs,
    onOutput(chunk) {
      tail = Buffer.concat([tail, chunk]).subarray(-KEPT_OUTPUT.bytes);
      options.onOutput?.(chunk);
    },
  });
  if (tail.length > 0 && tail.at(-1) !== 0x0a) options.onOutput?.('\n');
  const after = await workContent(context);

  const earlier = checkRuns.all().find((run) => run.command === command && run.worktree === repo.root)?.outputs;
  const wasThere = new Set(before.untracked);
  const changed = differingPaths(before.changes, after.changes);
  // A file that somebody has edited since the check made it is theirs, unless the check writes it again.
  const isStillOurs = (path: string): boolean => changed.includes(path) || after.changes[path] === earlier?.[path];
  const made = after.untracked.filter(
    (path) => !wasThere.has(path) || (earlier && Object.hasOwn(earlier, path) && isStillOurs(path)),
  );
  const outputs = Object.fromEntries(made.map((path) => [path, after.changes[path] ?? '']));
  const edited = changed.filter((path) => !Object.hasOwn(outputs, path) && !Object.hasOwn(earlier ?? {}, path));

  const reason =
    exitCode === null
      ? `was stopped after ${limit} (git config pkb-sync.verifyTimeout allows more)`
      : exitCode !== 0
        ? `failed with exit code ${exitCode}`
        : before.base !== after.base
          ? 'passed, but HEAD moved while it ran, so run it again'
          : edited.length > 0
            ? `passed, but ${listOf(edited)} changed while it ran, so run it again`
            : null;
  const output = stripVTControlCharacters(tail.toString())
    .trimEnd()
    .split(/\r?\n/)
    .slice(-KEPT_OUTPUT.lines)
    .join('\n');
  const run: CheckRun = {
    command,
    worktree: repo.root,
    at: context.now().toISOString(),
    seconds: Math.round(ms / 100) / 10,
    base: before.base,
    changes: before.changes,
    outputs,
    ...(reason !== null && { failure: { reason, output, tasks } }),
  };
  await checkRuns.add(run);
  return run;
}
