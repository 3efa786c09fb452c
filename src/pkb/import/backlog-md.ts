// Backlog.md: a folder with a markdown file for each task.
import { dirname, join } from 'node:path';
import { parseDocument } from 'yaml';
import { groupBy } from '../../base/collections.js';
import type { Disk } from '../../base/disk.js';
import { messageOf } from '../../base/errors.js';
import { lineAt } from '../../base/text.js';
import type { Fields } from '../fields.js';
import { canonicalStatus } from '../row.js';
import { Backlog, type ForeignTask } from './backlog.js';
import {
  checkInputSize,
  described,
  isRecord,
  labelOf,
  priorityOf,
  readClean,
  sourceIn,
  type Tracker,
  textOf,
  textsOf,
} from './tracker.js';

const ROOT_CONFIG = 'backlog.config.yml';
const FRONT_MATTER = /^---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/;
const MARKER = /^<!-- (?:SECTION:\w+|AC|DOD|COMMENTS?):(?:BEGIN|END) -->[ \t]*\n?/gm;
const NOT_TAKEN = {
  drafts: 'drafts',
  'archive/tasks': 'archived tasks',
  'archive/drafts': 'drafts',
  milestones: 'milestone files',
  docs: 'documents',
  decisions: 'decisions',
};

interface TaskFile {
  place: string;
  fields: Fields;
  body: string;
  isCompleted: boolean;
}

export const backlogMd: Tracker = {
  name: 'Backlog.md',
  locate(folder, disk) {
    const named = textOf(configAt(join(folder, ROOT_CONFIG), disk)?.backlog_directory);
    const folders = [...(named ? [named] : []), 'backlog', '.backlog'].map((name) => join(folder, name));
    return [...folders, folder].find((each) => isBacklog(each, disk));
  },
  blocks: [[/<!-- BACKLOG\.MD (?:MCP )?GUIDELINES START/, /<!-- BACKLOG\.MD (?:MCP )?GUIDELINES END/]],
  call: /\bbacklog (?:task|board|mcp)\b|(?:"command":|^command =)\s*"backlog"/,
  ownFiles: ['.claude/agents/project-manager-backlog.md'],

  read({ path, text, label }, { disk, root }) {
    if (path === undefined || text !== undefined || !isBacklog(path, disk)) return null;
    const project = backlogMd.locate(root, disk) === path ? root : dirname(path);
    const backlog = new Backlog(sourceIn('Backlog.md', root, project), label);
    const configs = [join(project, ROOT_CONFIG), join(path, 'config.yml'), join(path, 'config.yaml')];
    const config = configs.map((each) => configAt(each, disk)).find(Boolean) ?? {};
    const files: TaskFile[] = [];
    let size = 0;
    for (const folder of ['tasks', 'completed'])
      for (const file of markdownIn(join(path, folder), disk)) {
        const place = labelOf(root, file);
        const content = readClean(disk, file, place) ?? '';
        size += content.length;
        checkInputSize(size, label);
        const read = readTaskFile(content, place, backlog);
        if (read) files.push({ ...read, place, isCompleted: folder === 'completed' });
      }
    const idOf = idFinder(files.map(({ fields }) => textOf(fields.id)));
    for (const file of files) backlog.add(taskOf(file, config, idOf));
    for (const [folder, kind] of Object.entries(NOT_TAKEN))
      backlog.leaveOut(kind, markdownIn(join(path, folder), disk).length);
    return backlog;
  },
};

const isBacklog = (folder: string, disk: Disk): boolean =>
  ['tasks', 'completed'].some((each) => disk.list(join(folder, each)).some((name) => /-[\d.]+ - .*\.md$/.test(name)));

function markdownIn(folder: string, disk: Disk): string[] {
  const names = disk.list(folder).filter((name) => name.endsWith('.md') && name.toLowerCase() !== 'readme.md');
  return names.sort(new Intl.Collator('en', { numeric: true }).compare).map((name) => join(folder, name));
}

const yamlOf = (text: string) =>
  parseDocument(text, { schema: 'failsafe', prettyErrors: false, logLevel: 'error', uniqueKeys: false });

/** The tool reads its config line by line, so what is no YAML in it does not spoil the rest. */
function configAt(path: string, disk: Disk): Fields | null {
  const text = readClean(disk, path, path);
  const config = text === null ? null : yamlOf(text).toJS();
  return isRecord(config) ? config : null;
}

function readTaskFile(text: string, place: string, backlog: Backlog): Pick<TaskFile, 'fields' | 'body'> | undefined {
  const [whole, written = ''] = FRONT_MATTER.exec(text) ?? [];
  if (whole === undefined) {
    if (/^(?:---|<{7})/.test(text)) backlog.damaged(`${place}:1`, 'has front matter that is not closed');
    else backlog.warnings.push(`${place} has no front matter, so it is no task, and was left out.`);
    return undefined;
  }
  // The tool takes `assignee: @ann`, which YAML forbids.
  const yaml = written.replace(/^(?:(?:assignee|reporter):|\s*- +@).*/gm, (line) =>
    line.replace(/(?<=[:[,-]\s*)@[^,\]"']*/g, (name) => JSON.stringify(name.trim())),
  );
  const document = yamlOf(yaml);
  const [error] = document.errors;
  try {
    if (error) throw error;
    const fields: unknown = document.toJS();
    return { fields: isRecord(fields) ? withoutNulls(fields) : {}, body: text.slice(whole.length) };
  } catch (cause) {
    backlog.damaged(
      `${place}:${lineAt(yaml, error?.pos[0] ?? 0) + 1}`,
      `has broken front matter (${messageOf(cause)})`,
    );
    return undefined;
  }
}

/** Values are read as strings, so that an id keeps its zeros. YAML's null then arrives as a word. */
function withoutNulls(fields: Fields): Fields {
  const isNull = (key: string, value: unknown): boolean => key !== 'title' && (value === 'null' || value === '~');
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => !isNull(key, value)));
}

/** A link may differ from the id in letter case and leading zeros, or have an earlier prefix or none. */
function idFinder(ids: string[]): (name: string) => string {
  const plain = (id: string): string => id.toLowerCase().replace(/(?<!\d)0+(?=\d)/g, '');
  const number = (id: string): string => plain(id).replace(/^(?!draft)[a-z][\w-]*-(?=\d)/, '');
  const [byId, byNumber] = [groupBy(ids, plain), groupBy(ids, number)];
  return (name) => (byId.get(plain(name)) ?? byNumber.get(number(name)))?.[0] ?? name;
}

/** The project's last status means done, whatever it is called. */
function statusOf(word: string, config: Fields, isCompleted: boolean): string {
  const known = canonicalStatus(word.toLowerCase().replace(/\s+/g, '-'));
  if (known === 'cancelled' || /^(?:won.?t ?(?:do|fix)|rejected|dropped|abandoned)$/i.test(word)) return 'cancelled';
  if (['review', 'blocked', 'paused', 'someday'].includes(known) && !isCompleted) return known;
  const isLast = word.toLowerCase() === textsOf(config.statuses).at(-1)?.toLowerCase();
  if (isCompleted || isLast || /^(?:done|completed?|closed)$/i.test(word)) return 'done';
  return known === 'in_progress' ? known : 'queued';
}

function taskOf(
  { place, fields, body, isCompleted }: TaskFile,
  config: Fields,
  idOf: (name: string) => string,
): ForeignTask {
  const { id, title, status: given, assignee, labels, dependencies, parent_task_id, priority: rank, ...rest } = fields;
  const word = textOf(given);
  const status = statusOf(word, config, isCompleted);
  const ownRank = textsOf(config.priorities).findIndex((each) => each.toLowerCase() === textOf(rank).toLowerCase());
  const priority = priorityOf(rank) ?? (ownRank < 0 ? undefined : Math.min(ownRank, 4));
  const text = body.replace(MARKER, '').replace(/^\s*## Description\s*\n/, '');
  return {
    id: textOf(id),
    place,
    title: textOf(title),
    isEpic: textOf(rest.type).toLowerCase() === 'epic',
    status: status === 'in_progress' ? 'queued' : status,
    priority,
    parent: textsOf(parent_task_id).map(idOf)[0],
    dependsOn: textsOf(dependencies).map(idOf),
    tags: textsOf(labels),
    assignees: textsOf(assignee).map((name) => name.replace(/^@/, '')),
    wasClaimed: status === 'in_progress',
    modified: textOf(rest.updated_date ?? rest.created_date),
    ...described(
      [text.trim()],
      [
        ['status', !/^(?:to do|done)$/i.test(word) && word],
        ['priority', priorityOf(rank) === undefined && rank],
        ...Object.entries(rest),
      ],
    ),
  };
}
