// The contract names its rows, and GitHub numbers them. This translates, and shows an issue as the contract's fields.
import { canonicalStatus } from '../../../src/pkb/row.js';
import { openHub, startHub } from './open.js';
import { GitHubStandIn } from './stand-in.mjs';

const REASONS = { done: 'completed', cancelled: 'not_planned', superseded: 'duplicate' };
const LINKS = [
  'id',
  'parent',
  'dependsOn',
  'followUps',
  'supersededBy',
  'superseded_by',
  'follow_up_tasks',
  'rows',
  'change',
  'patch',
  'release',
];
const hiddenIn = (text) => JSON.parse(/<!-- pkb-sync (.*) -->/.exec(text)?.[1] ?? '{}');

function translated(value, names, keys = LINKS) {
  if (typeof value === 'string') return names(value);
  if (Array.isArray(value)) return value.map((each) => translated(each, names, keys));
  if (!value) return value;
  const present = keys.filter((key) => key in value);
  return { ...value, ...Object.fromEntries(present.map((key) => [key, translated(value[key], names)])) };
}

export class GitHubStore {
  hub = new GitHubStandIn();
  ids = new Map();
  toId = (name) => this.ids.get(name) ?? name;
  toName = (id) => [...this.ids].find(([, each]) => each === id)?.[0] ?? id;
  issue = (name) => this.hub.issue(Number(this.toId(name).slice(3)));

  constructor(lacks) {
    this.hub.lacks = lacks;
  }

  reserve(name) {
    if (!this.ids.has(name)) this.ids.set(name, `GH-${this.hub.add().number}`);
    return this.issue(name);
  }

  addRow(name, given = {}, body = '') {
    const row = { title: `Title of ${name}`, type: 'task', status: 'queued', tags: [], depends_on: [], ...given };
    const issue = this.reserve(name);
    const [parent, blockers] = [
      this.ids.has(row.parent) && this.issue(row.parent),
      row.depends_on.map(this.reserve, this),
    ];
    const links = { parent: parent ? this.toId(row.parent) : undefined, depends_on: row.depends_on.map(this.toId) };
    const marker = this.hub.lacks.length > 0 && `<!-- pkb-sync ${JSON.stringify(links)} -->`;
    Object.assign(issue, {
      title: row.title,
      body: [body, row.x_mine && `<!-- x_mine: ${row.x_mine} -->`, marker].filter(Boolean).join('\r\n\r\n') || null,
      isPull: row.type === undefined || row.type === 'note',
      labels: [...row.tags, ...(row.type === 'task' ? [] : [`type:${row.type}`])],
      ...(!marker && { parent: parent || undefined, blockers }),
    });
    if (row.priority !== undefined) issue.labels.push(`priority:${row.priority}`);
    this.setStatus(name, row.status ?? 'inbox');
    issue.at = row.modified ?? '2020-01-01T00:00:00Z';
  }

  setStatus(name, status) {
    const reason = REASONS[status] ?? REASONS[canonicalStatus(status)];
    if (reason) this.hub.setState(this.issue(name), 'closed', reason);
    else if (status !== 'queued') this.issue(name).labels.push(`status:${status}`);
  }

  row(name) {
    const { title, body, labels, state, reason, comments, parent, blockers } = this.issue(name);
    const label = (kind) => labels.find((each) => each.startsWith(`${kind}:`))?.split(':')[1];
    const lists = {
      tags: labels.filter((each) => !/^(?:status|priority|type):/.test(each)),
      depends_on: hiddenIn(body).depends_on ?? blockers.map(({ number }) => `GH-${number}`),
    };
    const fields = {
      ...Object.assign({}, ...comments.map((each) => hiddenIn(each.body).fields)),
      ...Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0)),
      title,
      status:
        state === 'open' ? (label('status') ?? 'queued') : Object.keys(REASONS).find((key) => REASONS[key] === reason),
      priority: Number(label('priority')),
      parent: parent ? `GH-${parent.number}` : hiddenIn(body).parent,
      x_mine: /x_mine: (\w+)/.exec(body)?.[1],
    };
    return translated(Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)), this.toName);
  }

  rowText(name) {
    const { body, comments } = this.issue(name);
    const stamped = ({ at, body }) => body.replace(/^<!--.*-->/, `**${at.slice(0, 16).replace('T', ' ')} UTC**`);
    return [JSON.stringify(this.row(name)), body, ...comments.map(stamped)].join('\n\n');
  }

  status = (name) => this.row(name).status;
  evidenceCount = (name) => this.rowText(name).split('## Completion Evidence').length - 1;

  async open() {
    await startHub(this.hub);
    const wrap = (backend) => {
      const named = { lockFolder: () => backend.lockFolder() };
      for (const call of ['get', 'childIds', 'list', 'create', 'write'])
        named[call] = async (...args) => {
          const result = await backend[call](...translated(args, this.toId));
          if (call === 'create') this.ids.set(args[0].id, result.id);
          return translated(result, this.toName);
        };
      return named;
    };
    return openHub(this.hub.env(), { wrap });
  }
}
