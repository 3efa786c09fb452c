// beads and beads_rust: a JSON object on each line.
import { join } from 'node:path';
import { SyncError } from '../../base/errors.js';
import type { Fields } from '../fields.js';
import { dayOf } from '../query.js';
import { Backlog, type ForeignTask } from './backlog.js';
import { described, isRecord, itemsOf, priorityOf, section, type Tracker, textOf, textsOf } from './tracker.js';

const FILES = ['.beads/issues.jsonl', '.beads/beads.jsonl', '.beads/metadata.json'];
const BLOCKING = ['blocks', 'conditional-blocks', 'waits-for'];
const NO_WORK = ['message', 'event', 'agent', 'role', 'rig'];
const CLAIMED = ['in_progress', 'hooked'];
/** What beads works out for its own use. */
const BOOKKEEPING = /^(?:content_hash|compact\w+|original_size|source_repo\w*|(?:dependency|dependent|comment)_count)$/;
const STATUSES = new Map(
  Object.entries({ open: 'queued', blocked: 'blocked', deferred: 'paused', closed: 'done', pinned: 'someday' }),
);

export const beads: Tracker = {
  name: 'beads',
  locate: (folder, disk) => FILES.map((name) => join(folder, name)).find((path) => disk.has(path)),
  blocks: [
    [/(?:<!--|# ---) BEGIN BEADS/, /(?:<!--|# ---) END BEADS/],
    [/<!-- b[rv]-agent-instructions/, /<!-- end-b[rv]-agent-instructions/],
  ],
  call: /\b(?:bd|br) (?:hooks?|merge|prime|sync|import|export|ready|onboard)\b|\bbeads-mcp\b|merge=beads/,
  ownFiles: ['.cursor/rules/beads.mdc'],
  hooksPath: /\.beads\b/,

  read({ text, label, path }, { today, disk }) {
    if (path?.endsWith(join('.beads', 'metadata.json')))
      throw new SyncError('usage', 'beads has its tasks only in its database here.', EXPORT_FIRST);
    if (text === undefined || !(/^\s*\{.*"(?:id|_type)"\s*:/m.test(text) && /^\s*(?:\{|<{7})/.test(text)))
      return path?.endsWith('.jsonl') && text?.trim() === '' ? withStaleWarning(new Backlog('beads', label)) : null;
    const backlog = new Backlog('beads', label);
    for (const { record, place } of latestRecords(text, backlog)) {
      const kind = whyNoTask(record);
      if (kind) backlog.leaveOut(kind);
      else backlog.add(taskOf(record, place, today, backlog));
    }
    // To beads, `x-1.2` with no link to a parent is a child of `x-1`.
    for (const task of backlog.tasks.values()) {
      const above = /^(.+)\.\d+$/.exec(task.id)?.[1] ?? '';
      if (backlog.tasks.has(above) && !task.dependsOn.includes(above)) task.parent ??= above;
    }
    const hasDolt = path !== undefined && ['dolt', 'embeddeddolt'].some((name) => disk.has(join(path, '..', name)));
    return hasDolt ? withStaleWarning(backlog) : backlog;
  },
};

const EXPORT_FIRST = 'Run `bd export -o .beads/issues.jsonl`, then `pkb-sync import .beads`.';

function withStaleWarning(backlog: Backlog): Backlog {
  backlog.warnings.push(`${backlog.label} may lack what is only in beads' database. ${EXPORT_FIRST}`);
  return backlog;
}

/** A union merge leaves several versions of one issue in the file. */
function latestRecords(text: string, backlog: Backlog): Iterable<{ record: Fields; place: string }> {
  const records = new Map<string, { record: Fields; place: string }>();
  const timeOf = (record: Fields): number => Date.parse(textOf(record.updated_at)) || 0;
  for (const [at, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const [place, record] = [`${backlog.label}:${at + 1}`, parsed(line)];
    if (!isRecord(record)) {
      backlog.damaged(place, /^[<=>|]{7}/.test(line) ? 'has a conflict marker' : 'is not a JSON object');
      continue;
    }
    const id = textOf(record.id) || place;
    const other = records.get(id)?.record;
    if (other) backlog.leaveOut('older versions of a task');
    if (!other || timeOf(record) >= timeOf(other)) records.set(id, { record, place });
  }
  return records.values();
}

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}

function whyNoTask({ _type, status, ephemeral, wisp, is_template, issue_type }: Fields): string | null {
  if (_type !== undefined && _type !== 'issue') return `${textOf(_type)} records`;
  if (status === 'tombstone') return 'deleted tasks';
  if (ephemeral || wisp) return 'ephemeral records';
  if (is_template) return 'templates';
  return NO_WORK.includes(textOf(issue_type)) ? `${textOf(issue_type)} records` : null;
}

function taskOf(record: Fields, place: string, today: string, backlog: Backlog): ForeignTask {
  const { _type, id, title, description, design, acceptance_criteria, notes, comments, ...fields } = record;
  const { status: given, priority, issue_type, assignee, labels, dependencies, parent, defer_until, ...rest } = fields;
  const word = textOf(given) || 'open';
  const wasClaimed = CLAIMED.includes(word);
  // beads offers no task that has a status of the user's own.
  const status = wasClaimed ? 'queued' : (STATUSES.get(word) ?? 'inbox');
  const until = dayOf(textOf(defer_until));
  const isDeferred = status === 'paused' || (status === 'queued' && until > today);
  const links = linksOf(dependencies, textOf(parent));
  const others = Object.entries(rest).filter(([key, value]) => {
    if (BOOKKEEPING.test(key) && value) backlog.leaveOut(`${key} fields`);
    return !BOOKKEEPING.test(key);
  });
  const parts = [
    textOf(description),
    section('Design', design),
    section('Acceptance criteria', acceptance_criteria),
    section('Notes', notes),
    section('Comments', itemsOf(comments).map(commentText).join('\n\n')),
  ];
  return {
    id: textOf(id),
    place,
    title: textOf(title),
    isEpic: issue_type === 'epic',
    status: isDeferred ? 'paused' : status === 'queued' && rest.pinned ? 'someday' : status,
    deferredUntil: (isDeferred && until) || undefined,
    priority: priorityOf(priority),
    parent: links.parent,
    dependsOn: links.dependsOn,
    tags: textsOf(labels),
    assignees: textsOf(assignee),
    wasClaimed,
    modified: textOf(rest.closed_at ?? rest.updated_at),
    ...described(parts, [
      ['status', !STATUSES.has(word) && word],
      ['priority', priorityOf(priority) === undefined && priority],
      ['issue_type', issue_type !== 'task' && issue_type !== 'epic' && issue_type],
      ['defer_until', !(isDeferred && until) && defer_until],
      ...links.others,
      ...others,
    ]),
  };
}

function linksOf(dependencies: unknown, named: string) {
  const links = { parent: named || undefined, dependsOn: [] as string[], others: [] as [string, unknown][] };
  for (const link of itemsOf(dependencies)) {
    const { depends_on_id, type } = isRecord(link) ? link : { depends_on_id: link, type: 'blocks' };
    const [target, kind] = [textOf(depends_on_id), textOf(type).replaceAll('_', '-') || 'blocks'];
    if (target === '') links.others.push(['dependencies', link]);
    else if (BLOCKING.includes(kind)) links.dependsOn.push(target);
    else if (kind !== 'parent-child') links.others.push([`${kind} link`, target]);
    else if ((links.parent ?? target) === target) links.parent = target;
    else links.others.push(['second parent', target]);
  }
  return links;
}

function commentText(comment: unknown): string {
  if (!isRecord(comment)) return textOf(comment);
  return `${textOf([comment.author, comment.created_at]) || 'Comment'}:\n${textOf(comment.text ?? comment)}`;
}
