import { expect, test } from 'vitest';
import { withEpic } from '../support/epic.js';
import { CLI, count, snapshot } from '../support/sandbox.js';

const SETTINGS =
  '{\n\t"permissions": { "allow": ["Bash(ls)"] },\n\t"hooks": {\n\t\t"SessionStart": [{ "hooks": [{ "type": "command", "command": "echo mine" }] }]\n\t}\n}\n';

/** Sends events through the command that `init --agents` put in the settings, from a worktree. */
function session() {
  const { box, repo: main } = withEpic({ files: { '.claude/settings.json': SETTINGS }, init: ['--agents'] });
  const repo = main.worktree('agent');
  const { hooks } = JSON.parse(repo.read('.claude/settings.json'));
  const send = (name, fields = {}) => {
    const { command } = (hooks[name] ?? hooks.TaskCreated).at(-1).hooks[0];
    const result = repo.run(
      'sh',
      ['-c', command],
      JSON.stringify({ hook_event_name: name, session_id: 'session-a', cwd: repo.dir, ...fields }),
    );
    expect(result.code).toBe(0);
    return result.stdout;
  };
  const update = (taskId, status, success = true) =>
    send('PostToolUse', {
      tool_name: 'TaskUpdate',
      tool_input: { taskId, status },
      tool_response: { success, taskId },
    });
  const { nativeTasks } = repo.json('pull', 'e-1');
  for (const [index, task] of nativeTasks.entries())
    send('TaskCreated', { task_id: `${index + 1}`, task_subject: task.subject, task_description: task.description });
  return { box, repo, send, update, nativeTasks };
}

test('a whole session ends with the right rows and devlog', () => {
  const { box, repo, send, update, nativeTasks } = session();
  expect(nativeTasks).toMatchObject([
    {
      subject: 'Epic',
      description: 'PKB e-1 — Epic\n\nThe goal of it.',
      activeForm: 'Working on: Epic',
      status: 'in_progress',
      blockedBy: ['c-1', 'c-2'],
    },
    { pkbId: 'c-1', status: 'pending', blockedBy: [] },
    { pkbId: 'c-2' },
  ]);
  expect(JSON.parse(send('SessionStart')).hookSpecificOutput.additionalContext).toMatch(
    /## Claimed Task\n\nPKB e-1 — Epic\nGoal: The goal of it./,
  );
  update('2', 'completed');
  expect([box.status('c-1'), repo.read().includes('[x] PKB c-1')]).toEqual(['done', true]);

  const restore = box.outage();
  update('3', 'completed');
  restore();
  expect(box.status('c-2')).toBe('queued');
  send('SessionEnd');
  update('1', 'completed');
  expect([box.status('c-2'), box.status('e-1')]).toEqual(['done', 'in_progress']);
  repo.sh('git commit -qam work && git push -q origin HEAD && pkb-sync release');
  expect([box.status('e-1'), repo.logged(), box.evidenceCount('c-1')]).toEqual([
    'done',
    ['done Epic', 'done First', 'done Second'],
    1,
  ]);
});

test('nothing but a successful completion of a linked task is echoed', () => {
  const { box, repo, send, update } = session();
  const before = repo.read();
  send('TaskCompleted', { task_id: '2', task_description: 'PKB c-1 — First' });
  update('2', 'completed', false);
  update('2', 'in_progress');
  send('PostToolUse', {
    session_id: 'session-b',
    tool_name: 'TaskUpdate',
    tool_input: { taskId: '2', status: 'completed' },
    tool_response: { success: true },
  });
  update('3', 'deleted');
  update('3', 'completed');
  for (const description of ['Look into PKB c-2', 'PKB 5 — a line number', 'PKB First — a title']) {
    send('TaskCreated', { task_id: '2', task_subject: 'First', task_description: description });
    update('2', 'completed');
  }
  expect([box.status('c-1'), box.status('c-2'), repo.read()]).toEqual(['queued', 'queued', before]);
});

test('no input blocks the agent', () => {
  const { box, repo } = withEpic();
  const start = (cwd) => JSON.stringify({ hook_event_name: 'SessionStart', cwd });
  repo.write('todo.md', '<<<<<<< a\n');
  for (const input of [
    '',
    '{',
    'null',
    '[]',
    '7',
    '{"hook_event_name":"PostToolUse","tool_input":3}',
    start('/no/such/folder'),
    start(box.home),
  ]) {
    expect(repo.run(process.execPath, [CLI, 'hook', 'claude'], input), input).toMatchObject({ code: 0, stdout: '' });
  }
  // Claude Code would not show standard error.
  const { code, stdout } = repo.run(process.execPath, [CLI, 'hook', 'claude'], start(repo.dir));
  const warning = expect.stringMatching(/^pkb-sync: todo.md/);
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { systemMessage: warning, hookSpecificOutput: { additionalContext: warning } },
  ]);
});

test('the settings keep what is there, get our hooks once, and lose them on uninstall', () => {
  const { repo } = withEpic({ files: { '.claude/settings.json': SETTINGS }, init: ['--agents'] });
  repo.ok('init', '--agents');
  const text = repo.read('.claude/settings.json');
  expect([count(text, 'hook claude'), text.includes('\t"permissions": { "allow": ["Bash(ls)"] },\n')]).toEqual([
    8,
    true,
  ]);
  expect(JSON.parse(text).hooks.PostToolUse[0].matcher).toBe('TaskUpdate');
  repo.ok('uninstall');
  expect(repo.read('.claude/settings.json')).toBe(SETTINGS);
});

test.each([
  '{"permissions": {"allow": ["Bash(ls)"]}}',
  '\ufeff{\r\n    "hooks": { "Notification": [] },\r\n    "a": [1]\r\n}\r\n',
])('the settings %j come back byte for byte', (text) => {
  const { repo } = withEpic({ files: { '.claude/settings.json': text }, init: ['--agents'] });
  expect(JSON.parse(repo.read('.claude/settings.json').trim()).hooks.SessionEnd).toHaveLength(1);
  repo.ok('uninstall');
  expect(repo.read('.claude/settings.json')).toBe(text);
});

test('a link in the subject outlives a new description', () => {
  const { box, send } = session();
  send('TaskCreated', { task_id: '9', task_subject: 'PKB c-1 — First', task_description: 'Do it' });
  send('PostToolUse', {
    tool_name: 'TaskUpdate',
    tool_input: { taskId: '9', description: 'Notes', status: 'completed' },
  });
  expect(box.status('c-1')).toBe('done');
});

test('a completion in plan mode changes no row and no file, and says what to run later', () => {
  const { box, repo, send } = session();
  const before = [snapshot(box.pkb), repo.read()];
  const completion = { tool_name: 'TaskUpdate', tool_input: { taskId: '2', status: 'completed' } };
  const { systemMessage } = JSON.parse(send('PostToolUse', { ...completion, permission_mode: 'plan' }));
  send('SessionEnd');
  expect([snapshot(box.pkb), repo.read()]).toEqual(before);
  repo.sh(/`(.*)`/.exec(systemMessage)[1]);
  expect(box.status('c-1')).toBe('done');
});

test('`pull` names the native tasks to create, and asks for `done` until a hook has run', () => {
  const { box, repo, send, update } = session();
  const pull = () => repo.with({ CLAUDE_CODE_SESSION_ID: 'session-a' }).ok('pull', 'e-1', '--force');
  expect(repo.with({ CLAUDE_CODE_SESSION_ID: '' }).ok('pull', 'e-1', '--force')).not.toContain('TaskCreate');
  expect(pull()).toMatch(/TaskCreate.*also run `pkb-sync done /s);
  send('SessionStart');
  const said = pull();
  expect(said).not.toContain('also run');
  const { subject, description } = JSON.parse(/\{.*PKB c-2.*/.exec(said)[0]);
  send('TaskCreated', { task_id: '7', task_subject: subject, task_description: description });
  update('7', 'completed');
  expect(box.status('c-2')).toBe('done');
});
