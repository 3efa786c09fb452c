// Plays one GitHub repository on loopback. A token is `token-<login>`.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { ROUTES } from './routes.mjs';
import { execute, restFaults } from './schemas.mjs';
import { graphRoot, restIssue } from './shapes.mjs';

const MISSING = { status: 404, data: { message: 'Not Found' } };

export class GitHubStandIn {
  name = 'acme/api';
  /** The name that it had before it was renamed. */
  oldName = null;
  roles = { ann: 'write', bob: 'write', rita: 'read' };
  issues = [];
  /** As `METHOD /path`. */
  requests = [];
  /** Where a request or a reply broke GitHub's schemas. */
  faults = [];
  /** Fields of an issue that this host does not have. */
  lacks = [];
  /** How many of the newest issues a list leaves out. */
  lag = 0;
  dropsLabels = false;
  /** Far from the issues' numbers, so that a mix-up shows. */
  lastId = 5_000_000_000;
  traps = [];

  async start() {
    this.server = createServer((request, response) => this.serve(request, response));
    await new Promise((done) => this.server.listen(0, '127.0.0.1', done));
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    return this;
  }

  stop() {
    this.server.closeAllConnections();
    return new Promise((done) => this.server.close(done));
  }

  env = (login = 'ann') => ({ GITHUB_API_URL: this.url, GH_ENTERPRISE_TOKEN: `token-${login}` });
  now = () => new Date().toISOString().replace(/\.\d+/, '');
  issue = (number) => this.issues.find((each) => each.number === number);
  byId = (id) => this.issues.find((each) => each.id === id);

  add(fields = {}) {
    const number = this.issues.length + 1;
    const usual = { title: `Issue ${number}`, body: null, state: 'open', reason: null, author: 'ann', at: this.now() };
    this.issues.push({
      number,
      id: ++this.lastId,
      ...usual,
      labels: [],
      assignees: [],
      blockers: [],
      comments: [],
      events: [],
      ...fields,
    });
    return this.issues.at(-1);
  }

  comment(issue, body, author = 'ann') {
    issue.at = this.now();
    issue.comments.push({ id: ++this.lastId, body, author, at: issue.at });
    return issue.comments.at(-1);
  }

  label(issue, labels) {
    if (this.dropsLabels || labels.join() === issue.labels.join()) return;
    for (const name of issue.labels) if (!labels.includes(name)) this.event(issue, 'Unlabeled', { label: { name } });
    for (const name of labels) if (!issue.labels.includes(name)) this.event(issue, 'Labeled', { label: { name } });
    issue.labels = labels;
  }

  event(issue, kind, fields) {
    issue.at = this.now();
    issue.events.push({ __typename: `${kind}Event`, id: `N${++this.lastId}`, createdAt: issue.at, ...fields });
  }

  /** As on GitHub, the reason is ignored when the state stays. */
  setState(issue, state, reason = state === 'open' ? 'reopened' : 'completed') {
    if (issue.state === state) return;
    Object.assign(issue, { state, reason });
    this.event(issue, state === 'open' ? 'Reopened' : 'Closed', { stateReason: reason.toUpperCase() });
  }

  /** Once, `act(answer)` gives the reply to the next such request. With no reply, the connection is cut. */
  trap(pattern, act) {
    this.traps.push({ pattern, act });
  }

  async serve(request, response) {
    const line = `${request.method} ${request.url}`;
    const body = JSON.parse((await text(request)) || 'null');
    this.requests.push(line);
    const trap = this.traps.find(({ pattern }) => pattern.test(line));
    this.traps = this.traps.filter((each) => each !== trap);
    const answer = () => this.answer(request, body);
    const reply = await (trap ? trap.act(answer) : answer());
    if (!reply) return response.destroy();
    response.writeHead(reply.status, { 'content-type': 'application/json; charset=utf-8', ...reply.headers });
    response.end(JSON.stringify(reply.data));
  }

  async answer({ method, url, headers }, body) {
    const viewer = /^Bearer token-(.+)/.exec(headers.authorization)?.[1];
    if (!viewer || !headers['user-agent']) return { status: 401, data: { message: 'Bad credentials' } };
    if (url === '/graphql') return { status: 200, data: await this.graphql(body, viewer) };
    const { pathname, searchParams: query } = new URL(url, this.url);
    if (pathname.startsWith(`/repos/${this.oldName}/`)) {
      const location = this.url + url.replace(this.oldName, this.name);
      return { status: method === 'PATCH' ? 307 : 301, headers: { location }, data: { message: 'Moved' } };
    }
    // An issue's `gone` is `deleted`, or its new place as `owner/repo/issues/7`.
    const moved = this.issues.find(({ gone }) => pathname === `/repos/${gone}`);
    if (moved) {
      const [name, number] = moved.gone.split('/issues/');
      return { status: 200, data: restIssue({ ...this, name }, { ...moved, number: Number(number) }) };
    }
    for (const [key, handle] of Object.entries(ROUTES)) {
      const pattern = key.replace(' ', ` /repos/${this.name}`).replace(/\{\w+\}/g, '([^/]+)');
      const match = new RegExp(`^${pattern}$`).exec(`${method} ${pathname}`);
      if (!match) continue;
      const issue = this.issue(Number(match[1]));
      if (key.includes('{issue_number}') && !issue) return MISSING;
      if (issue?.gone === 'deleted') return { status: 410, data: { message: 'This issue was deleted' } };
      if (issue?.gone) return { status: 301, headers: { location: `${this.url}/repos/${issue.gone}` }, data: {} };
      const reply = { headers: {} };
      const paged = (items, shape) => {
        const [page, size] = [Number(query.get('page') ?? 1), Number(query.get('per_page') ?? 30)];
        const next = new URLSearchParams({ ...Object.fromEntries(query), page: page + 1 });
        if (page * size < items.length) reply.headers.link = `<${this.url}${pathname}?${next}>; rel="next"`;
        return [200, items.slice((page - 1) * size, page * size).map(shape)];
      };
      const last = decodeURIComponent(match.at(-1));
      [reply.status, reply.data] = handle({ hub: this, issue, body, viewer, query, paged, last });
      const route = `/repos/{owner}/{repo}${key.split(' ')[1]}`;
      this.faults.push(...restFaults({ method, route, query, body }, reply));
      return reply;
    }
    return MISSING;
  }

  async graphql({ query, variables }, viewer) {
    const unknown = this.lacks.filter((field) => new RegExp(`\\b${field}[({]`).test(query));
    if (unknown.length > 0)
      return { errors: unknown.map((field) => ({ message: `Field '${field}' doesn't exist on type 'Issue'` })) };
    const result = await execute(query, variables, graphRoot(this, viewer));
    const errors = result.errors?.map(({ message, path, originalError }) => ({
      message,
      path,
      type: originalError?.type,
    }));
    this.faults.push(...(errors ?? []).filter(({ type }) => !type).map(({ message }) => message));
    return { data: result.data, errors };
  }
}
