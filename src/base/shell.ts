// Runs a user's command, and leaves none of its processes behind.
import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { ifPossible, SyncError } from './errors.js';
import { findSh } from './find-sh.js';
import { randomHex } from './ids.js';
import { ENDING_SIGNALS } from './lock.js';

export interface ShellRun {
  /** Null when it ran out of time. */
  exitCode: number | null;
  ms: number;
}

export interface ShellOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  limitMs: number;
  /** Gets both streams, in order. */
  onOutput(chunk: Buffer): void;
}

/** The watcher ends the group when our end of descriptor 3 closes, which happens even if we are killed. */
const WATCHED = '{ read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec sh -c "$1" 2>&1 3<&-';
/** Windows has no groups, and its sh is handed no descriptor 3. */
const UNWATCHED = 'exec "$0" -c "$1" 2>&1';
const MARK = 'PKB_SYNC_RUN';
const GRACE_MS = 1000;

export function runShell(command: string, { cwd, env, limitMs, onOutput }: ShellOptions): Promise<ShellRun> {
  const [started, mark] = [Date.now(), randomHex(12)];
  const [sh, hasGroups] = [findSh(), process.platform !== 'win32'];
  const child = spawn(sh, ['-c', hasGroups ? WATCHED : UNWATCHED, sh, command], {
    cwd,
    env: { ...env, [MARK]: `${env[MARK] ?? ''} ${mark}` },
    detached: hasGroups,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  const end = (signal: NodeJS.Signals): void => {
    for (const pid of [...(child.pid ? [-child.pid] : []), ...markedProcesses(mark)])
      ifPossible(() => process.kill(pid, signal));
    if (!hasGroups && child.exitCode === null && child.signalCode === null)
      spawnSync('taskkill', ['/pid', String(child.pid), '/t', '/f'], { windowsHide: true });
    child.kill(signal);
  };
  const interrupt = (signal: NodeJS.Signals): void => {
    end('SIGKILL');
    process.kill(process.pid, signal);
  };
  for (const signal of ENDING_SIGNALS) process.once(signal, interrupt);
  let isLate = false;
  const timers = [
    setTimeout(() => {
      isLate = true;
      end('SIGTERM');
      timers.push(setTimeout(end, GRACE_MS, 'SIGKILL'));
    }, limitMs),
  ];
  child.stdout?.on('data', onOutput);
  return new Promise<ShellRun>((resolve, reject) => {
    child.on('error', ({ message }) =>
      reject(new SyncError('refused', `sh could not be started: ${message}.`, 'Put a POSIX sh on the PATH.')),
    );
    child.on('exit', (code) => {
      const run = { exitCode: isLate ? null : (code ?? 1), ms: Date.now() - started };
      for (const timer of timers) clearTimeout(timer);
      end('SIGKILL');
      child.on('close', () => resolve(run));
      // A process that we cannot find may still hold the pipes.
      timers.push(setTimeout(() => child.stdio.map((stream) => stream?.destroy()), GRACE_MS));
    });
  }).finally(() => {
    for (const timer of timers) clearTimeout(timer);
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupt);
  });
}

/** A daemon leaves its process group, but keeps its variables. Only Linux shows those. */
function markedProcesses(mark: string): number[] {
  const pids: number[] = [];
  ifPossible(() => {
    for (const name of readdirSync('/proc').filter((each) => /^\d+$/.test(each)))
      ifPossible(() => readFileSync(`/proc/${name}/environ`).includes(mark) && pids.push(Number(name)));
  });
  return pids;
}
