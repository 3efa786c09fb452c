import { join } from 'node:path';
import { debug } from '../base/debug.js';
import { attempt, SyncError } from '../base/errors.js';
import { type EarlyAnswers, readEarlyAnswers } from '../git/early-answers.js';
import { restoreUnstaged } from '../run/checkpoint/discarded-entries.js';
import { COMMIT_PATIENCE_MS } from '../run/checkpoint/post-commit.js';
import { doErrandsForGate, landAfterPush, leaveErrand, leftUndone, retryErrands } from '../run/completion/errands.js';
import { type Context, withContext } from '../run/context.js';
import { gatePush } from '../run/drift/gate.js';
import { mergeFile } from '../run/files/merge-file.js';
import { land, landingStart } from '../run/trunk/land.js';
import { addTo } from '../run/trunk/landed.js';
import { rewire } from '../setup/install.js';
import { renewScripts } from '../setup/program.js';
import { watchResets } from '../setup/reset-watcher.js';
import { landingLines, pushLines } from '../view/hooks.js';
import { type LastHook, postCommit, preCommit } from './commit-hooks.js';
import { send, startRun } from './detached-run.js';
import { complain, warn } from './diagnostics.js';
import { colorsFor, readStandardInput, STDERR, showProgress, showStep, writeLines } from './output.js';

/** As hooks/merge reads them. */
const MERGE_CONFLICT = 10;
const LEAVE_TO_GIT = 11;

/** The scripts start dist/hook.cjs. Resolving the package by its name would cost each commit time. */
const PACKAGE = join(process.argv[1] ?? '', '..', '..');

const readInput = (): EarlyAnswers => readEarlyAnswers(readStandardInput());
const renew = (context: Context): Promise<void> => renewScripts(context, PACKAGE);

async function prePush([remote]: string[]): Promise<number> {
  const early = readInput();
  const verdict = await withContext(
    { early, asksHost: true, mayBeBare: true, onProgress: showProgress, onStep: showStep, startRun },
    async (context) => {
      await renew(context);
      const sent = await attempt(() => doErrandsForGate(context));
      const gated = await gatePush(context, early.refLines, remote);
      if (gated.ok) await landAfterPush(context);
      return { ...gated, echoes: [...(sent instanceof SyncError ? [] : sent.echoes), ...gated.echoes] };
    },
  );
  await writeLines(STDERR, pushLines(verdict, colorsFor(STDERR)));
  await warn(verdict.notes);
  return verdict.ok ? 0 : 1;
}

/** After a merge or a rebase that moved HEAD from `before`. That is empty after a checkout. */
async function landTicks([before = 'ORIG_HEAD']: string[]): Promise<number> {
  const options = { early: readInput(), asksHost: true, patience: COMMIT_PATIENCE_MS, startRun };
  const [lines, warnings] = await withContext(options, async (context): Promise<[string[], string[]]> => {
    const landsSince = context.pkb && before !== '' ? await landingStart(context, before) : null;
    const { warnings: undone } = leftUndone(context);
    if (await leaveErrand(context, { landsSince })) return [[], undone];
    const landed = await land(context, landsSince);
    if (undone.length > 0) addTo(landed, await retryErrands(context, COMMIT_PATIENCE_MS));
    const [changes, failures] = landingLines(landed, colorsFor(STDERR));
    return [changes, [...new Set([...undone, ...failures])]];
  });
  await writeLines(STDERR, lines);
  await warn(warnings);
  return 0;
}

async function merge([kind, base = '', ours = '', theirs = '', markerSize]: string[]): Promise<number> {
  const size = Number(markerSize) || undefined;
  const conflicts = await withContext({}, (context) =>
    mergeFile(context, kind === 'todo' || kind === 'keep' ? kind : 'devlog', { base, ours, theirs }, size),
  );
  return conflicts === null ? LEAVE_TO_GIT : conflicts > 0 ? MERGE_CONFLICT : 0;
}

async function rewireHooks(): Promise<number> {
  await warn(await withContext({}, rewire));
  return 0;
}

async function afterMixedReset([tree = '']: string[]): Promise<number> {
  await withContext({}, (context) => restoreUnstaged(context, tree));
  return 0;
}

const STEPS: Record<
  string,
  { run: (args: string[]) => Promise<number>; onError: [exitCode: number, consequence: string] }
> = {
  'pre-push': {
    run: prePush,
    onError: [1, 'the push could not be checked, so it is refused (PKB_SYNC=0 skips the check). '],
  },
  land: { run: landTicks, onError: [0, 'merged tasks were not marked done; `pkb-sync sync` does that. '] },
  send: { run: send, onError: [0, ''] },
  rewire: { run: rewireHooks, onError: [0, 'lefthook rewrote the hooks, and they could not be mended. '] },
  watch: { run: () => withContext({}, watchResets).then(() => 0), onError: [0, ''] },
  reset: { run: afterMixedReset, onError: [1, 'devlog entries outside the sparse cone are not back yet. '] },
  merge: { run: merge, onError: [LEAVE_TO_GIT, "git's own merge takes over. "] },
};

/** What the sh scripts in hooks/ start. Neither of a commit's hooks ever refuses it. */
export async function runHook(name: string, args: string[]): Promise<[exitCode: number, last: LastHook]> {
  const step = STEPS[name];
  debug(`${name} runs in a Node of its own`);
  try {
    if (name === 'pre-commit') return [0, await preCommit(readStandardInput(), renew, args[0])];
    if (name === 'post-commit') await postCommit(readStandardInput());
    return [(await step?.run(args)) ?? 0, name];
  } catch (error) {
    const [exitCode = 0, consequence] = step?.onError ?? [];
    await complain(error, consequence);
    return [exitCode, name];
  }
}
