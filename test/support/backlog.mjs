// An invented backlog of a team with three repositories, for the board's tests and its benchmark.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const AREAS = [
  ['Export to CSV', 'web', 'export', ['the export job', 'the download link', 'column headers', 'quoted fields']],
  ['Sign-in with passkeys', 'api', 'auth', ['the challenge store', 'device names', 'recovery codes', 'the login form']],
  ['Offline drafts', 'mobile', 'sync', ['the draft queue', 'conflict banners', 'retry timers', 'the local cache']],
  ['Usage-based billing', 'api', 'billing', ['the usage meter', 'invoice lines', 'tax rounding', 'spending alerts']],
  ['Faster search', 'web', 'search', ['the query parser', 'result ranking', 'saved filters', 'the index rebuild']],
  ['Push notifications', 'mobile', 'alerts', ['quiet hours', 'device tokens', 'the digest', 'deep links']],
  ['Audit log', 'api', 'security', ['event retention', 'actor names', 'the log viewer', 'signed exports']],
];
const VERBS = ['Design', 'Build', 'Validate', 'Test', 'Translate', 'Measure', 'Document', 'Roll out', 'Tidy up'];
const PEOPLE = ['Ada', 'Bo', 'Chen', 'Dara'];
const REASONS = ['The sandbox key has expired', 'Needs a decision on retention', 'The vendor has not answered yet'];
/** By its place in an epic, the tasks that a task comes after. */
const ORDER = [[], [0], [0], [1, 2], [1], [3, 4], [], [], []];
const DAY_MS = 86_400_000;

export const backlogId = (n) => `task_${(0x1a2b3c4d + n * 0x1f3d5).toString(16)}`;

/** Each ten rows are an epic and its tasks. */
export function writeBacklog(folder, count, now = Date.now()) {
  mkdirSync(join(folder, 'tasks'), { recursive: true });
  for (let n = 0; n < count; n++) {
    const [fields, body] = rowAt(n, (days) => new Date(now - days * DAY_MS).toISOString());
    const front = Object.entries(fields).flatMap(([key, value]) =>
      value === undefined ? [] : `${key}: ${JSON.stringify(value)}\n`,
    );
    writeFileSync(
      join(folder, 'tasks', `${fields.id}.md`),
      `---\n${front.join('')}---\n\n# ${fields.title}\n\n${body}\n`,
    );
  }
}

function statusOf(epic, place) {
  const finished = (epic * 5 + 2) % 9;
  if (epic === 6 || place < finished) return 'done';
  if (place > finished) return place === 8 && epic % 2 === 0 ? 'inbox' : 'queued';
  // However long the backlog is, a team has only so much under way.
  return epic < 40
    ? ['in_progress', 'merge_ready', 'in_progress', 'blocked', 'review', 'in_progress', 'queued'][epic % 7]
    : 'queued';
}

function rowAt(n, ago) {
  const [epic, place] = [Math.floor(n / 10), (n % 10) - 1];
  const [name, repo, tag, things] = AREAS[epic % AREAS.length];
  const round = Math.floor(epic / AREAS.length);
  const base = { id: backlogId(n), created: ago(90), modified: ago(90) };
  if (place < 0) {
    const title = round > 0 ? `${name}, part ${round + 1}` : name;
    const fields = { ...base, title, type: 'epic', status: 'queued', priority: round > 0 ? 3 : 1 + (epic % 2) };
    return [{ ...fields, tags: [`repo:acme/${repo}`, tag] }, `Customers have asked for this.`];
  }
  const [status, by] = [statusOf(epic, place), PEOPLE[(n + epic) % PEOPLE.length]];
  const thing = things[(place + round) % things.length];
  const age = status === 'done' ? 80 * (((n * 37) % 101) / 101) ** 1.35 : epic === 2 ? 0.3 : 0.02;
  const branch = `${tag}/${thing.split(' ').at(-1)}`;
  const pr = `https://git.example.com/acme/${repo}/pulls/${n + 100}`;
  const section = (text) => `**${ago(age).slice(0, 16).replace('T', ' ')} UTC**\n\n${text}`;
  const proof = `Check passed: \`npm test\` on ${'c0ffee12'.repeat(5)} in 14.2 s\n\nReceipt: pkb-sync r${n}`;
  const release = (more) => section(`## Release: ${status}\n\n${more}\n\nBranch: ${branch}`);
  const ending = {
    done: release(`${proof}\n\nPR: ${pr}`),
    merge_ready: release(`${proof}\n\nPR: ${pr}`),
    blocked: release(`Receipt: pkb-sync r${n}\n\nReason: ${REASONS[round % REASONS.length]}`),
    review: release(`Receipt: pkb-sync r${n}\n\nReason: Is the new order right for short queries?`),
  }[status];
  const isTaken = ending !== undefined || status === 'in_progress';
  const fields = {
    ...base,
    title: `${VERBS[place]} ${thing}`,
    type: 'task',
    status,
    parent: backlogId(epic * 10),
    depends_on: ORDER[place].map((each) => backlogId(epic * 10 + each + 1)),
    assignee: n % 7 === 0 ? by : undefined,
    ...(isTaken && { modified: ago(age), session_id: `s-${n}`, claimed_at: ago(age + 0.01), claimed_by: by }),
    ...(isTaken && { claimed_on: branch, agent_claimed_at: ago(age + 0.01) }),
    ...(ending && { released_at: ago(age), branch }),
  };
  const note = isTaken && section('## Note\n\nThe old path stays until the flag is on for everyone.');
  const text = `It works for an account with ten thousand records.\n\nStart with ${thing} as it is today, and keep its tests.`;
  return [fields, [text, note, ending].filter(Boolean).join('\n\n')];
}
