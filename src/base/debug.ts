import { writeSync } from 'node:fs';
import { printable } from './text.js';

export function isDebugging(): boolean {
  return !['', '0'].includes(process.env.PKB_SYNC_DEBUG ?? '');
}

/** Says on standard error which path ran, and why, when PKB_SYNC_DEBUG is set. */
export function debug(message: string): void {
  if (isDebugging()) writeSync(2, `pkb-sync debug: ${printable(message)}\n`);
}
