// task-master: one JSON file, with a list of tasks for each of its tags.
import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { lineAt } from '../../base/text.js';
import type { Fields } from '../fields.js';
import { Backlog } from './backlog.js';
import { DEFAULT_TAG } from './origin.js';
import {
  described,
  isRecord,
  itemsOf,
  priorityOf,
  section,
  sourceIn,
  type Tracker,
  textOf,
  textsOf,
} from './tracker.js';

const FILES = ['.taskmaster/tasks/tasks.json', 'tasks/tasks.json'];

const STATUSES = new Map(
  Object.entries({
    pending: 'queued',
    'in-progress': 'queued',
    review: 'review',
    blocked: 'blocked',
    deferred: 'paused',
    done: 'done',
    completed: 'done',
    cancelled: 'cancelled',
  }),
);

export const taskMaster: Tracker = {
  name: 'task-master',
  locate: (folder, disk) => FILES.map((name) => join(folder, name)).find((path) => disk.has(path)),
  blocks: [[/^## Task Master AI Instructions/, /^@.*\.taskmaster\//]],
  call: /\btask-master\b/,
  ownFiles: ['.cursor/rules/taskmaster', '.claude/commands/tm', '.windsurf/rules/taskmaster.md'],

  read({ text, label, path }, { root }) {
    if (text === undefined || !/^\s*\{/.test(text) || !/"tasks"\s*:\s*\[/.test(text)) return null;
    // A line of beads' file may hold that key too.
    if (/^\s*\{.*\}\n\s*\{/.test(text)) return null;
    const project = /^(.*?)(?:[\\/]\.taskmaster)?[\\/]tasks[\\/]tasks\.json$/.exec(path ?? '')?.[1] ?? root;
    const backlog = new Backlog(sourceIn('task-master', root, project), label);
    let file: Fields = {};
    try {
      file = JSON.parse(text);
    } catch (error) {
      const offset = /position (\d+)/.exec(messageOf(error))?.[1];
      backlog.damaged(offset ? `${label}:${lineAt(text, Number(offset))}` : label, `is not JSON (${messageOf(error)})`);
    }
    for (const [tag, list] of Object.entries(Array.isArray(file.tasks) ? { [DEFAULT_TAG]: file } : file)) {
      if (!isRecord(list) || !Array.isArray(list.tasks)) {
        backlog.leaveOut(`${tag} entries, which hold no tasks`);
        continue;
      }
      for (const [key, value] of Object.entries(list))
        if (key !== 'tasks' && textOf(value)) backlog.leaveOut(`${key} entries of tags`);
      addTasks(backlog, tag.replace(/\s+/g, '-'), list.tasks, '');
    }
    return backlog;
  },
};

/** Ids start again in each tag and each parent, so ours are such as `master/3.2`. */
function addTasks(backlog: Backlog, tag: string, tasks: unknown[], parent: string): void {
  const within = (id: string): string => (parent === '' || id.includes('.') ? id : `${parent}.${id}`);
  const siblings = new Set(tasks.map((task) => (isRecord(task) ? within(textOf(task.id)) : '')));
  // In a subtask, a bare number that no sibling has is a task's.
  const target = (id: string): string => `${tag}/${siblings.has(within(id)) ? within(id) : id}`;
  for (const [at, task] of tasks.entries()) {
    if (!isRecord(task) || textOf(task.id) === '') {
      backlog.damaged(`${backlog.label}: entry ${at + 1} of ${parent ? `${tag}/${parent}` : tag}`, 'has no id');
      continue;
    }
    const { id: given, title, description, details, testStrategy, acceptanceCriteria, subtasks, ...fields } = task;
    const { status, priority, dependencies, assignee, tags, labels, parentTaskId, parentId, ...rest } = fields;
    const [id, word] = [within(textOf(given)), textOf(status).toLowerCase() || 'pending'];
    const parts = [
      textOf(description),
      section('Details', details),
      section('Acceptance criteria', acceptanceCriteria),
      section('Test strategy', testStrategy),
    ];
    backlog.add({
      id: `${tag}/${id}`,
      place: `${backlog.label} (${tag}/${id})`,
      title: textOf(title),
      status: STATUSES.get(word) ?? 'inbox',
      priority: priorityOf(priority),
      parent: parent ? `${tag}/${parent}` : undefined,
      dependsOn: textsOf(dependencies).map(target),
      tags: [...(tag === DEFAULT_TAG ? [] : [tag]), ...textsOf(tags), ...textsOf(labels)],
      assignees: textsOf(assignee),
      wasClaimed: word === 'in-progress',
      modified: textOf(rest.updatedAt),
      ...described(parts, [
        ['status', (word === 'in-progress' || !STATUSES.has(word)) && word],
        ['priority', priorityOf(priority) === undefined && priority],
        ...Object.entries(rest),
      ]),
    });
    addTasks(backlog, tag, itemsOf(subtasks), id);
  }
}
