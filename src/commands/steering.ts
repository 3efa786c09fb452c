import type { Steering } from '../plan/claims/steering.js';
import type { Param } from './command.js';

export const TAG: Param = { type: 'ids', value: 'tag', help: 'a tag to add' };
export const ASSIGN: Param = { type: 'ids', value: 'name', help: 'who is to do it: a git name or email' };

/** The flags that narrow a listing. */
export const STEERING: Record<keyof Steering, Param> = {
  tag: { ...TAG, help: 'only tasks with this tag' },
  mine: { type: 'flag', help: 'only tasks assigned to you' },
};
