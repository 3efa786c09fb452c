// The params that several commands share, and their checks.
import { SyncError } from '../base/errors.js';
import type { RunOptions } from '../run/context.js';
import type { Param } from './command.js';

export const TASK: Param = {
  type: 'task',
  positional: 'required',
  help: 'a PKB id, a line number, path:line, or text that matches one title',
};

export const ROW: Param = { ...TASK, value: 'id' };
export const PRIORITY: Param = { type: 'integer', value: '0-4', range: [0, 4], help: '0 is the most urgent' };
export const AFTER: Param = {
  type: 'ids',
  value: 'id',
  anyRepository: true,
  help: 'a task that must be finished first',
};
export const CHECK: Param = { type: 'text', value: 'command', help: 'the check that must pass before it is done' };
export const FILE: Param = { type: 'text', value: 'path', help: 'the task file to write to (default: the nearest)' };
export const ALL: Param = { type: 'flag', help: "every repository's tasks; it works outside a repository too" };

export interface Listing {
  all?: boolean | undefined;
}

/** For a command that needs only the PKB. */
export function openAnywhere(): RunOptions {
  return { mayBeBare: true, mayBeAbsent: true };
}

/** An empty shell variable must not pass for an order that was recorded. */
export function refuseEmpty(flag: string, ids: string[] = []): void {
  if (ids.some((id) => /^[\s,]*$/.test(id)))
    throw new SyncError('usage', `${flag} is empty.`, 'Give an id, a line number or a title.');
}

export function checkCommand(command: string | undefined): void {
  if (command !== undefined && (command.trim() === '' || /[\p{Cc}\u2028\u2029]/u.test(command.trim())))
    throw new SyncError(
      'usage',
      '--verify is not one line of a command.',
      'Give one, in quotes. Join several with &&.',
    );
}
