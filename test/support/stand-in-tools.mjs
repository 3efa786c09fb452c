// The tools of `pkb mcp` as the tests need them, with the real server's traps left in.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse, stringify } from 'yaml';
import { goesBy } from './stand-in-names.mjs';

export class Refusal extends Error {
  constructor(message, code = -32602) {
    super(message);
    this.code = code;
  }
}

const ALIASES = {
  deferred: 'paused',
  superseded: 'cancelled',
  active: 'in_progress',
  completed: 'done',
  waiting: 'review',
};
const STATUSES =
  'inbox ready queued in_progress merge_ready review blocked paused someday partial done cancelled'.split(' ');
const CREATE_KEYS = 'title id parent project type status priority body tags depends_on assignee'.split(' ');
const WORK_TYPES = ['task', 'epic', 'learn', 'pr'];
const MAX_LISTED = 1000;
const isClosed = (status) => status === 'done' || status === 'cancelled';

export function createTools(root, isLater) {
  const folder = join(root, 'tasks');
  const load = (path) => {
    const [, front = '', body] = /^---\n([\s\S]*?)^---\n([\s\S]*)$/m.exec(readFileSync(path, 'utf8')) ?? [];
    try {
      return { fields: parse(front) ?? {}, body: body.trim() };
    } catch {
      return { fields: {}, body: body?.trim() ?? '', isBroken: true };
    }
  };
  const nodeOf = (path) => {
    const { fields } = load(path);
    const id = fields.id ?? basename(path, '.md');
    return { ...fields, id, path, title: fields.title ?? id, status: ALIASES[fields.status] ?? fields.status ?? null };
  };
  // The first generation reads the folder once, and so misses outside edits.
  let graph;
  const refresh = () => {
    const paths = readdirSync(folder).filter((name) => name.endsWith('.md'));
    graph = new Map(paths.map((name) => nodeOf(join(folder, name))).map((node) => [node.id, node]));
  };
  refresh();

  const find = (query, words = 'Task not found') => {
    const loosely = (text) =>
      [...graph.values()].find((node) =>
        [node.id, node.title].some((name) => name.toLowerCase() === text.toLowerCase()),
      );
    const node = graph.get(query) ?? loosely(query) ?? loosely(query.replace(/\.[^.]*$/, ''));
    if (node) return node;
    if ([...graph.values()].some((each) => each.parent === query)) {
      throw new Refusal('Failed to read task file: Is a directory (os error 21)', -32603);
    }
    throw new Refusal(`${words}: ${query}`);
  };
  const names = (name, node) => goesBy(name, node, [basename(node.path, '.md')]);
  const below = (node) =>
    [...graph.values()].filter((each) => names(each.parent, node) || node.children?.some((name) => names(name, each)));
  const children = (node) => below(node).filter((each) => each.type !== 'subtask');
  const openBelow = (node) =>
    children(node).flatMap((child) => [...(isClosed(child.status) ? [] : [child.id]), ...openBelow(child)]);
  const checkChildren = (node) => {
    const open = openBelow(node);
    if (open.length > 0)
      throw new Refusal(
        `Cannot close '${node.id}': ${open.length} open child task(s) still exist: ${open.join(', ')}.`,
      );
  };
  const save = (path, fields, body) => {
    const kept = Object.entries({ ...fields, modified: new Date().toISOString() }).filter(([, value]) => value != null);
    writeFileSync(path, `---\n${stringify(Object.fromEntries(kept.sort()))}---\n\n${body}\n`);
    const node = nodeOf(path);
    graph.set(node.id, node);
  };
  const write = (node, { body: newBody, ...changes }, ...appended) => {
    const { fields, body, isBroken } = load(node.path);
    if (isBroken)
      throw new Refusal(`Refusing to update ${node.path}: existing frontmatter could not be parsed`, -32603);
    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    const stamp = `**${new Date().toISOString().slice(0, 16).replace('T', ' ')} UTC**`;
    const parts = [newBody ?? body, ...(appended.length > 0 ? [stamp] : []), ...appended];
    save(node.path, { ...fields, ...Object.fromEntries(given) }, parts.filter(Boolean).join('\n\n'));
  };
  const need = (args, ...names) => {
    for (const name of names) if (!args[name]) throw new Refusal(`Missing required parameter: ${name}`);
  };
  const checkStatus = (status, allowed, code) => {
    const dropped = isLater && (status === 'merge_ready' || status === 'blocked');
    if (dropped || !allowed.includes(status)) throw new Refusal(`Invalid status "${status}".`, code);
  };

  const urgencyKey = isLater ? 'intent' : 'priority';
  const urgency = (node) => node[urgencyKey] ?? node.priority ?? 4;
  const isBlocked = (node) => (node.depends_on ?? []).some((other) => !isClosed(graph.get(other)?.status));
  const hasStatus = (node, status) => {
    if (status === 'blocked') return !isClosed(node.status) && isBlocked(node);
    if (status === 'ready') return ['ready', 'queued'].includes(node.status) && !isBlocked(node);
    return status ? node.status?.toLowerCase() === status : !isClosed(node.status);
  };

  const tools = {
    refresh_graph() {
      refresh();
      return { ok: true };
    },
    get_task(args) {
      need(args, 'id');
      const node = find(args.id);
      if (!existsSync(node.path)) throw new Refusal(`Task file not found on disk: ${node.path}`, -32603);
      const { fields, body } = load(node.path);
      const brief = (nodes) => nodes.map(({ id, title, status }) => ({ id, title, status }));
      const subtasks = below(node).filter((each) => each.type === 'subtask');
      const checklist = subtasks.map(
        ({ id, title, status }) => `- [${isClosed(status) ? 'x' : ' '}] **${id}**: ${title}\n`,
      );
      const reply = {
        id: node.id,
        status: node.status,
        project: node.project ?? null,
        frontmatter: fields,
        [urgencyKey]: urgency(node),
        body: subtasks.length > 0 ? `${body}\n\n## Subtasks\n\n${checklist.join('')}` : body,
        children: brief(children(node)),
        subtasks: brief(subtasks),
      };
      return isLater
        ? Object.fromEntries(Object.entries(reply).filter(([, value]) => value !== null && value.length !== 0))
        : reply;
    },
    list_tasks({ status, since, tags = [], limit = 50 }) {
      const found = [...graph.values()]
        .filter((node) => WORK_TYPES.includes(node.type) && hasStatus(node, status))
        .filter(
          (node) => (!since || node.modified?.slice(0, 10) >= since) && tags.every((tag) => node.tags?.includes(tag)),
        )
        .sort((a, b) => urgency(a) - urgency(b));
      const tasks = found.slice(0, Math.min(limit, MAX_LISTED)).map((node) => ({
        id: node.id,
        title: node.title,
        status: node.status ?? 'unknown',
        [urgencyKey]: urgency(node),
        blocked: isBlocked(node),
        modified: node.modified ?? null,
        tags: node.tags ?? [],
        parent: node.parent ?? null,
        depends_on: node.depends_on ?? [],
        assignee: node.assignee ?? null,
        node_type: node.type,
      }));
      if (isLater) return { total: found.length, items: tasks };
      return tasks.length > 0
        ? { total: found.length, showing: tasks.length, tasks }
        : 'No tasks found matching filters.';
    },
    create_task(args) {
      const known = isLater ? [...CREATE_KEYS.filter((key) => key !== 'priority'), 'slug', 'intent'] : CREATE_KEYS;
      const unknown = Object.keys(args).filter((key) => !known.includes(key));
      if (unknown.length > 0) throw new Refusal(`Unknown keys in create_task: ${JSON.stringify(unknown)}.`);
      need(args, 'title', ...(isLater ? ['slug'] : []));
      if (isLater && args.type === 'epic') throw new Refusal('Invalid task type: epic');
      if (!isLater && args.type !== 'epic') need(args, 'parent');
      if (args.parent && isClosed(find(args.parent).status)) throw new Refusal('The parent is closed');
      const { body, slug: _, ...fields } = args;
      // The server does not quote these.
      for (const key of ['tags', 'depends_on'])
        fields[key] &&= parse(fields[key].map((item) => `- ${item}`).join('\n'));
      const path = join(folder, `${args.id}.md`);
      if (existsSync(path)) throw new Refusal(`Failed to create task: Task file already exists: ${path}`, -32603);
      save(path, fields, body);
      return tools.get_task(args);
    },
    complete_task(args) {
      need(args, 'id', 'completion_evidence');
      const node = find(args.id);
      checkChildren(node);
      write(node, { status: 'done' }, '## Completion Evidence', args.completion_evidence);
      return { ok: true, id: args.id, status: 'done' };
    },
    append(args) {
      need(args, 'id', 'content');
      write(find(args.id, 'Document not found'), {}, args.content);
      return `Appended to: ${args.id}`;
    },
    update_task({ id, updates }) {
      const node = find(id, 'Document not found');
      const changes = { ...updates };
      if (changes.status) checkStatus(changes.status, STATUSES, -32603);
      if (isClosed(changes.status)) checkChildren(node);
      if (changes.parent) find(changes.parent, 'Parent not found in PKB');
      for (const key of ['status', 'priority', 'parent']) if (changes[key] === node[key]) delete changes[key];
      if (changes.superseded_by) changes.status ??= 'done';
      write(node, changes);
      return `Task updated: \`${id}\``;
    },
    release_task(args) {
      if (!args.id) save(join(folder, 'adhoc.md'), { id: 'adhoc' }, 'Made by a release with no id');
      const { status, reason, pr_url, branch, session_id, follow_up_tasks, release_summary } = args;
      checkStatus(status, ['merge_ready', 'done', 'review', 'blocked', 'cancelled', 'partial']);
      need(args, isLater ? 'completion_evidence' : 'summary');
      if (isLater && follow_up_tasks) throw new Refusal('follow_up_tasks is no longer accepted');
      const node = find(args.id);
      if (isClosed(node.status)) throw new Refusal(`Task "${node.id}" is already "${node.status}".`);
      if (isClosed(status)) checkChildren(node);
      if (isLater && status === 'done' && load(node.path).body.includes('- [ ]'))
        throw new Refusal('1 unticked acceptance item remains');
      if (status !== 'done' && status !== 'merge_ready' && !reason)
        throw new Refusal(`Releasing as "${status}" requires a non-empty reason.`);
      const released_at = new Date().toISOString();
      const summary = isLater ? args.completion_evidence : args.summary;
      const changes = { status, released_at, pr_url, branch, session_id, follow_up_tasks, release_summary };
      write(
        node,
        changes,
        `## Release: ${status}`,
        `**${released_at}**`,
        summary,
        pr_url && `PR: ${pr_url}`,
        reason && `Reason: ${reason}`,
      );
      return { ok: true, id: args.id, status };
    },
  };

  return (name, args) => {
    if (!Object.hasOwn(tools, name)) throw new Refusal(`Unknown tool: ${name}`, -32601);
    if (isLater) refresh();
    return tools[name](args);
  };
}
