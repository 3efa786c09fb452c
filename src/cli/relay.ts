// Lets pre-commit's Node do post-commit's work too, which spares a commit the second start. hooks/relay is the other end.
// No plan is carried over: post-commit goes by the journal and the files, as it does in a new process.
import {
  closeSync,
  constants,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  unlinkSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { STDERR, STDOUT } from './output.js';

/** Time for a commit-msg hook. Whatever takes longer, such as a passphrase, dwarfs a second start. */
const LONGEST_WAIT_MS = 3000;
const REQUEST_END = '\0pkb-sync: over\0';
const RELAY_NAME = /^relay-(\d+)/;

/**
 * `pipe` is a FIFO whose name ends in git's process id. Gives back post-commit's early answers once that hook
 * asks, with its index and standard error in place. Null when the commit ends without it, or takes too long.
 */
export async function awaitPostCommit(pipe: string, meanwhile: () => void): Promise<Buffer | null> {
  const [git, requestPath] = [RELAY_NAME.exec(basename(pipe))?.[1] ?? '', `${pipe}.request`];
  const started = startOf(git);
  if (started === null || !lstatSync(pipe, { throwIfNoEntry: false })?.isFIFO()) return null;
  if (existsSync(requestPath)) unlinkSync(requestPath);
  // While this is open, post-commit's script sees that we live.
  const lifeline = openSync(pipe, 'r+');
  // The pre-commit script goes on once these are closed.
  for (const stream of [STDOUT, STDERR]) reopen(stream, '/dev/null', constants.O_WRONLY);
  meanwhile();

  for (const giveUpAt = performance.now() + LONGEST_WAIT_MS; ; await sleep(1)) {
    const request = existsSync(requestPath) ? readFileSync(requestPath) : null;
    if (request?.subarray(-REQUEST_END.length).toString() === REQUEST_END) {
      reopen(STDERR, pipe, constants.O_WRONLY | constants.O_NONBLOCK);
      closeSync(lifeline);
      writeSync(STDERR, 'taken\n');
      const split = request.indexOf(0);
      // pre-commit may have been shown a temporary index.
      if (split > 0) process.env.GIT_INDEX_FILE = request.toString('utf8', 0, split);
      else delete process.env.GIT_INDEX_FILE;
      return request.subarray(split + 1, -REQUEST_END.length);
    }
    // No hook tells of an aborted commit.
    if (startOf(git) !== started || performance.now() > giveUpAt) return null;
  }
}

/** Removes this relay's files, and those of any whose git has gone. */
export function clearRelays(pipe: string): void {
  const own = RELAY_NAME.exec(basename(pipe))?.[1];
  try {
    for (const name of readdirSync(dirname(pipe))) {
      const git = RELAY_NAME.exec(name)?.[1];
      if (git && (git === own || startOf(git) === null)) unlinkSync(join(dirname(pipe), name));
    }
  } catch {
    // The next commit tries again.
  }
}

/** A new file gets the lowest number that is free. */
function reopen(stream: number, path: string, flags: number): void {
  closeSync(stream);
  openSync(path, flags);
}

/** When a live process began, which tells it from a later one with the same id. */
function startOf(pid: string): string | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return /[ZX]/.test(fields[0] ?? 'X') ? null : (fields[19] ?? null);
  } catch {
    return null;
  }
}
