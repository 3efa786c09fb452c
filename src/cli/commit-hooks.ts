import { debug } from '../base/debug.js';
import { loadLocks } from '../base/lock.js';
import { type EarlyAnswers, readEarlyAnswers } from '../git/early-answers.js';
import { isFolder } from '../pkb/location.js';
import { COMMIT_PATIENCE_MS, finishCommit } from '../run/checkpoint/post-commit.js';
import { stageCheckpoint } from '../run/checkpoint/pre-commit.js';
import { type Context, withContext } from '../run/context.js';
import { commitLines } from '../view/hooks.js';
import { startRun } from './detached-run.js';
import { complain, warn } from './diagnostics.js';
import { colorsFor, STDERR, writeLines } from './output.js';
import { awaitPostCommit, clearRelays } from './relay.js';

/** Null once git may have gone, and nothing more is to be written. */
export type LastHook = string | null;

/** With a `pipe`, it may wait and do post-commit's work too. `renew` brings the clone's scripts up to date. */
export async function preCommit(
  input: Buffer,
  renew: (context: Context) => Promise<void>,
  pipe?: string,
): Promise<LastHook> {
  let earlier: EarlyAnswers | undefined;
  try {
    const early = readEarlyAnswers(input);
    let mayWait = false;
    const warnings = await withContext({ early }, async (context) => {
      // The scripts that run later in this commit must be ours, since they write the index.
      await renew(context);
      return stageCheckpoint(context, () => {
        const location = context.choice?.location;
        // This Node was started without the certificates that a server may need.
        mayWait = pipe !== undefined && (location === undefined || isFolder(location));
      });
    });
    await warn(warnings);
    // A stream that is in use cannot be swapped for post-commit's.
    if (mayWait && warnings.length === 0) earlier = early;
  } catch (error) {
    await complain(error, 'nothing was archived. ');
  }
  if (pipe === undefined) return 'pre-commit';

  // Post-commit would otherwise load these while git waits for it.
  const meanwhile = (): void => void loadLocks();
  // Whatever goes wrong with a relay, post-commit starts a Node of its own.
  const request = earlier && (await awaitPostCommit(pipe, meanwhile).catch(() => null));
  clearRelays(pipe);
  if (request) debug("post-commit runs in pre-commit's Node");
  if (request) await postCommit(request, earlier);
  return request ? 'post-commit' : earlier ? null : 'pre-commit';
}

export async function postCommit(input: Buffer, earlier?: EarlyAnswers): Promise<void> {
  try {
    const options = { early: readEarlyAnswers(input, earlier), patience: COMMIT_PATIENCE_MS, startRun };
    const report = await withContext(options, finishCommit);
    const [lines, warnings] = commitLines(report, colorsFor(STDERR));
    await writeLines(STDERR, lines);
    await warn(warnings);
  } catch (error) {
    await complain(error, 'the commit is made, but no task was marked done. ');
  }
}
