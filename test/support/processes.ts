import { existsSync, readFileSync } from 'node:fs';

/** A signal also reaches a process that has ended and is not yet cleared away, so /proc is asked where it exists. */
export function isRunning(pid) {
  try {
    return existsSync('/proc/self')
      ? !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0);
  } catch {
    return false;
  }
}
