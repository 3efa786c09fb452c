// The stop event, sent through the command that `init --agents` put in each agent's settings.
import { expect, test } from 'vitest';
import { Sandbox, snapshot } from '../support/sandbox.js';

const TODO = `- [ ] PKB t-1 — One
  - verify: \`touch .git/ran\`
- [ ] PKB t-2 — Two
- [ ] It's loose
  - verify: \`true\`
`;
const SIGNS = ['.claude/a', '.codex/a', '.gemini/a', '.github/instructions/a', '.cursor/a'];
const blocks = (reason) => ({ decision: 'block', reason });
/** From each agent's own reference. */
const AGENTS = {
  claude: { file: '.claude/settings.json', event: 'Stop', answer: blocks },
  codex: { file: '.codex/hooks.json', event: 'Stop', answer: blocks },
  gemini: { file: '.gemini/settings.json', event: 'AfterAgent', answer: blocks },
  copilot: {
    file: '.github/hooks/pkb-sync.json',
    event: 'Stop',
    fields: { timestamp: '2026-01-01T00:00:00Z', transcript_path: '/t', stop_reason: 'end_turn' },
    answer: (reason) => ({ ...blocks(reason), hookSpecificOutput: { hookEventName: 'Stop', ...blocks(reason) } }),
  },
  cursor: {
    file: '.cursor/hooks.json',
    event: 'stop',
    fields: { cursor_version: '2.4.0', status: 'completed', loop_count: 0 },
    answer: (reason) => ({ followup_message: reason }),
  },
};

function start() {
  const box = new Sandbox();
  for (const id of ['t-1', 't-2']) box.addRow(id);
  const files = Object.fromEntries(SIGNS.map((path) => [path, '']));
  return { box, repo: box.repo(TODO, { files, init: ['--agents'] }) };
}

function stop(repo, more = {}, name = 'claude', via = name) {
  const { event, fields } = AGENTS[name];
  const [entry] = JSON.parse(repo.read(AGENTS[via].file)).hooks[AGENTS[via].event];
  const { command, bash } = entry.hooks?.[0] ?? entry;
  const input = { hook_event_name: event, session_id: 's-1', cwd: repo.dir, ...fields, ...more };
  const { code, stdout, stderr } = repo.run('sh', ['-c', command ?? bash], JSON.stringify(input));
  expect([code, stderr]).toEqual([0, '']);
  return stdout === '' ? null : JSON.parse(stdout);
}

const pull = (repo, id, session = 's-1') => repo.ok('pull', id, '--session', session);

test.each(Object.keys(AGENTS))('%s is told once of an unproved tick, and no check runs', (name) => {
  const { box, repo } = start();
  expect(stop(repo, {}, name)).toBeNull();
  repo.tick('One');
  repo.commit();
  const before = snapshot(box.pkb);
  if (name === 'copilot' || name === 'cursor') expect(stop(repo, {}, name, 'claude')).toBeNull();
  const reason = expect.stringMatching(/t-1 "One" is ticked, but not proved.*`git pkb-sync verify`/);
  expect(stop(repo, {}, name)).toEqual(AGENTS[name].answer(reason));
  expect([stop(repo, {}, name), repo.has('.git/ran'), snapshot(box.pkb)]).toEqual([null, false, before]);
});

test('a claim is told of once while it is open and once when it is ticked, also after a new pull', () => {
  const { box, repo } = start();
  pull(repo, 't-2');
  const { reason } = stop(repo);
  expect(reason).not.toContain('verify');
  repo.with({ CLAUDE_CODE_SESSION_ID: 's-1' }).sh(`${/`([^`]*partial --reason) /.exec(reason)[1]} tired`);
  expect(stop(repo)).toBeNull();
  pull(repo, 't-2');
  expect(stop(repo)).toBeNull();
  repo.tick('Two');
  repo.commit();
  repo.sh(`${/not handed off.*?`([^`]*--summary) /.exec(stop(repo).reason)[1]} Finished`);
  expect([box.status('t-2'), stop(repo)]).toEqual(['done', null]);
});

test('a task with no row is named by its title, in a command that runs', () => {
  const { repo } = start();
  repo.tick('loose');
  repo.commit();
  repo.sh(/back with `(.*)`/.exec(stop(repo).reason)[1]);
  expect(repo.read()).toContain("- [ ] It's loose");
});

test('plan mode, an interruption and a turn that was made to go on use up no notice', () => {
  const { repo } = start();
  repo.ok('pull', 't-1');
  expect([
    stop(repo, { permission_mode: 'plan' }),
    stop(repo, { stop_hook_active: true }),
    stop(repo, { status: 'aborted' }, 'cursor'),
    stop(repo, { loop_count: 1 }, 'cursor'),
  ]).toEqual([null, null, null, null]);
  expect(stop(repo).reason).toContain('If it is finished, run `git pkb-sync verify`, tick it');
});

test("another session's or worktree's work stops nobody", () => {
  const { repo } = start();
  repo.tick('One');
  repo.tick('loose');
  repo.commit();
  pull(repo, 't-2', 's-2');
  expect([stop(repo), stop(repo.worktree('other'))]).toEqual([null, null]);
  expect(stop(repo, { session_id: 's-2' }).reason).toMatch(/One.*\n.*loose.*\n.*t-2 .* is claimed/);
});

test('a row that was closed elsewhere holds nobody, and a PKB that is away changes nothing', () => {
  const { box, repo } = start();
  pull(repo, 't-2');
  box.setStatus('t-2', 'cancelled');
  expect(stop(repo)).toBeNull();
  box.outage();
  expect(stop(repo).reason).toContain('t-2');
});

test.each([
  ['the notice cannot be kept', '.git/pkb-sync/stop-notices', ''],
  ['the config is broken', '.pkb-sync.yaml', 'what: ['],
])('the agent may stop when %s', (_, path, text) => {
  const { repo } = start();
  pull(repo, 't-2');
  repo.write(path, text);
  expect(stop(repo)).toEqual({ systemMessage: expect.stringMatching(/^pkb-sync: /) });
});
