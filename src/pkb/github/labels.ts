// Status, priority, type and tags, as labels.
import { canonicalStatus, OPEN_STATUSES } from '../row.js';
import type { Issue, IssueEvent } from './issue.js';

export type Kind = 'status' | 'priority' | 'type' | 'tag';

const LONGEST_LABEL = 50;

function meaningOf(label: string): [Kind, string] {
  const [, kind, value = ''] = /^(\w+): ?(.+)$/.exec(label.toLowerCase()) ?? [];
  const status = canonicalStatus(value.replaceAll(' ', '_'));
  if (kind === 'status' && OPEN_STATUSES.includes(status)) return [kind, status];
  if (kind === 'priority' && /^[0-4]$/.test(value)) return [kind, value];
  return kind === 'type' && /^(?:epic|subtask)$/.test(value) ? [kind, value] : ['tag', label];
}

export const labelsOf = (labels: string[], kind: Kind): string[] =>
  labels.filter((label) => meaningOf(label)[0] === kind);

export const valuesOf = (labels: string[], kind: Kind): string[] =>
  labelsOf(labels, kind).map((label) => meaningOf(label)[1]);

export function fitsLabel(tag: string): boolean {
  return tag.length <= LONGEST_LABEL && !/,|^\.+$/.test(tag) && meaningOf(tag)[0] === 'tag';
}

/** GitHub ignores the case of a label. */
export function without(labels: string[], others: string[]): string[] {
  return labels.filter((label) => !others.some((other) => other.toLowerCase() === label.toLowerCase()));
}

export function statusLabels(status: string): string[] {
  return status !== 'queued' && OPEN_STATUSES.includes(status) ? [`status:${status}`] : [];
}

export const isHandOffLabel = (label: string | null): boolean => valuesOf([label ?? ''], 'status')[0] === 'merge_ready';

const isGivenUp = (reason: string | null): boolean => reason === 'not_planned' || reason === 'duplicate';
export const completes = ({ kind, detail }: IssueEvent): boolean => kind === 'closed' && !isGivenUp(detail);

/** `Fixes #3` closes an issue and leaves the label of its hand-off on. From then on that label says nothing. */
export function spentLabels({ labels, events }: Issue): string[] {
  const last = events.findLast((each) => completes(each) || (each.kind === 'labeled' && isHandOffLabel(each.detail)));
  return last?.kind === 'closed' ? labels.filter(isHandOffLabel) : [];
}

export function statusOf(issue: Issue): string {
  if (issue.closedAs !== null) return isGivenUp(issue.closedAs) ? 'cancelled' : 'done';
  const statuses = valuesOf(without(issue.labels, spentLabels(issue)), 'status');
  return statuses.includes('in_progress') ? 'in_progress' : (statuses.find((each) => each !== 'queued') ?? 'queued');
}
