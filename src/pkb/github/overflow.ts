// Links that GitHub has no room for go in the issue's marker, as all do on a host that has no links.
import type { SyncError } from '../../base/errors.js';
import { textField } from '../row.js';
import type { Issue } from './issue.js';
import { splitBody } from './text.js';

const MOST_SUB_ISSUES = 100;
export const MOST_BLOCKERS = 50;

/** In a parent's marker: the time from which issues may name it in theirs. */
export const MORE_CHILDREN = 'more_children_since';

export const isFull = ({ children = [] }: Issue): boolean => children.length >= MOST_SUB_ISSUES;

/** Only a refusal tells of a ninth level, or of sub-issues that the token cannot see. */
export const isNoRoom = ({ problem }: SyncError): boolean =>
  /answered 422: .*more than \d+ .*sub-issues/i.test(problem);

export function moreChildrenSince({ body }: Issue): string | null {
  return textField(splitBody(body).data ?? {}, MORE_CHILDREN);
}
