import { join } from 'node:path';
import { digest } from '../base/ids.js';
import { loadLocks } from '../base/lock.js';
import { type EarlyAnswers, readEarlyAnswers } from '../git/early-answers.js';
import { HeadStart } from '../pkb/folder/head-start.js';
import { isFolder } from '../pkb/location.js';
import { withContext } from '../run/context.js';
import { gatePush } from '../run/gate.js';
import { land } from '../run/land.js';
import { mergeFile } from '../run/merge-file.js';
import { COMMIT_PATIENCE_MS, finishCommit } from '../run/post-commit.js';
import { stageCheckpoint } from '../run/pre-commit.js';
import { rewire } from '../setup/install.js';
import { renewScripts } from '../setup/program.js';
import { commitLines, landingLines, pushLines } from '../view/hooks.js';
import { complain, warn } from './diagnostics.js';
import { colorsFor, readStandardInput, STDERR, showProgress, showStep, writeLines } from './output.js';
import { awaitPostCommit, clearRelays } from './relay.js';

/** As hooks/merge reads them. */
const MERGE_CONFLICT = 10;
const LEAVE_TO_GIT = 11;

/** The scripts start dist/hook.cjs. Resolving the package by its name would cost each commit time. */
const PACKAGE = join(process.argv[1] ?? '', '..', '..');

/** What pre-commit leaves, where post-commit may be relayed to this process. */
interface HandOver {
  early: EarlyAnswers;
  headStart: HeadStart | undefined;
  /** A hand-off names its session by a hash. */
  handsOff: boolean;
}

const readInput = (): EarlyAnswers => readEarlyAnswers(readStandardInput());

async function preCommit(handOver?: (left: HandOver) => void): Promise<number> {
  const early = readInput();
  const warnings = await withContext({ early }, async (context) => {
    // The scripts that run later in this commit must be ours, since they write the index.
    await renewScripts(context, PACKAGE);
    return stageCheckpoint(context, ({ ticks, warnings }, takesLong) => {
      const folder = context.choice?.location;
      // This Node was started without the certificates that a server may need. And a stream in use cannot be swapped.
      if (!handOver || (folder !== undefined && !isFolder(folder)) || warnings.length > 0) return;
      const headStart = folder === undefined ? undefined : new HeadStart(folder, ticks);
      if (takesLong) headStart?.begin();
      handOver({ early, headStart, handsOff: context.config.done === 'merge' });
    });
  });
  await warn(warnings);
  return 0;
}

async function postCommit(early = readInput(), headStart?: HeadStart): Promise<number> {
  const report = await withContext({ early, patience: COMMIT_PATIENCE_MS }, (context) =>
    finishCommit(context, headStart),
  );
  const [lines, warnings] = commitLines(report, colorsFor(STDERR));
  await writeLines(STDERR, lines);
  await warn(warnings);
  return 0;
}

async function prePush(): Promise<number> {
  const early = readInput();
  const verdict = await withContext(
    { early, mayBeBare: true, onProgress: showProgress, onStep: showStep },
    async (context) => {
      await renewScripts(context, PACKAGE);
      return gatePush(context, early.refLines);
    },
  );
  await writeLines(STDERR, pushLines(verdict, colorsFor(STDERR)));
  await warn(verdict.notes);
  return verdict.ok ? 0 : 1;
}

/** After a merge or a rebase that moved HEAD from `before`. */
async function landTicks([before = 'ORIG_HEAD']: string[]): Promise<number> {
  const landed = await withContext({ early: readInput(), patience: COMMIT_PATIENCE_MS }, async (context) =>
    land(context, context.pkb && ((await context.commits.resolve(before)) ?? 'all')),
  );
  const [lines, warnings] = landingLines(landed, colorsFor(STDERR));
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

const STEPS: Record<
  string,
  { run: (args: string[]) => Promise<number>; onError: [exitCode: number, consequence: string] }
> = {
  'pre-commit': { run: () => preCommit(), onError: [0, 'nothing was archived. '] },
  'post-commit': { run: () => postCommit(), onError: [0, 'the commit is made, but no row was marked done. '] },
  'pre-push': {
    run: prePush,
    onError: [1, 'the push could not be checked, so it is refused (PKB_SYNC=0 skips the check). '],
  },
  land: { run: landTicks, onError: [0, 'the rows of merged tasks were not closed; `pkb-sync sync` does that. '] },
  rewire: { run: rewireHooks, onError: [0, 'lefthook rewrote the hooks, and they could not be mended. '] },
  merge: { run: merge, onError: [LEAVE_TO_GIT, "git's own merge takes over. "] },
};

/** The exit code, and the last hook whose work was done. Null once git has gone, and nothing more should be written. */
type Ending = [exitCode: number, last: string | null];

/** What the sh scripts in hooks/ start. */
export async function main(name: string, args: string[]): Promise<Ending> {
  if (name === 'pre-commit' && args[0] !== undefined) return bothCommitHooks(args[0]);
  return [await guarded(name, async () => (await STEPS[name]?.run(args)) ?? 0), name];
}

async function bothCommitHooks(pipe: string): Promise<Ending> {
  const left: HandOver[] = [];
  const staging = preCommit((each) => left.push(each));
  await guarded('pre-commit', () => staging);
  const isStaged = (await staging.catch(() => null)) !== null;
  const [{ early, headStart, handsOff } = {}] = left;
  const waits = isStaged && early !== undefined;
  // What post-commit would otherwise do while git waits for it.
  const meanwhile = (): void => {
    headStart?.begin();
    void loadLocks();
    if (handsOff) digest('');
  };
  // Whatever goes wrong with a relay, post-commit starts a Node of its own.
  const request = waits && (await awaitPostCommit(pipe, meanwhile).catch(() => null));
  clearRelays(pipe);
  if (request) await guarded('post-commit', () => postCommit(readEarlyAnswers(request, early), headStart));
  headStart?.stop();
  return [0, request ? 'post-commit' : waits ? null : 'pre-commit'];
}

async function guarded(name: string, work: () => Promise<number>): Promise<number> {
  try {
    return await work();
  } catch (error) {
    const [exitCode, consequence] = STEPS[name]?.onError ?? [];
    await complain(error, consequence);
    return exitCode ?? 1;
  }
}
