import { expect, test } from 'vitest';
import { threeTasksInGit } from '../support/git-pkb.js';
import { firstFix, lacks, put, Sandbox, snapshot, threeTasks } from '../support/sandbox.js';

const FILES = {
  '.claude/a': '',
  '.codex/config.toml': 'model = "mine"\n',
  '.gemini/settings.json': '{\n  // Mine\n  "ui": { "theme": "x" } // too\n}\n',
  '.github/instructions/a.md': '',
  '.cursor/hooks.json': '{ "version": 1, "hooks": { "sessionStart": [{ "command": "./mine.sh" }] } }',
};
const ALL = { files: FILES, init: ['--agents'] };

const inner = ({ hookSpecificOutput: out }) => [out.additionalContext, out.permissionDecisionReason];
const events = ['SessionStart', 'PreToolUse', 'PostToolUse'];
/** From each agent's own reference. `read` gives the context and the denial in an answer. */
const AGENTS = {
  claude: { file: '.claude/settings.json', events, tool: 'Bash', read: inner },
  codex: { file: '.codex/hooks.json', events, tool: 'Bash', read: inner },
  gemini: {
    file: '.gemini/settings.json',
    events: ['SessionStart', 'BeforeTool', 'AfterTool'],
    tool: 'run_shell_command',
    read: (out) => [inner(out)[0], out.decision === 'deny' ? out.reason : undefined],
  },
  copilot: {
    file: '.github/hooks/pkb-sync.json',
    events,
    tool: 'Bash',
    fields: { timestamp: '2026-01-01T00:00:00Z' },
    read: (out) => [out.additionalContext, out.permissionDecisionReason],
  },
  cursor: {
    file: '.cursor/hooks.json',
    events: ['sessionStart', 'preToolUse', 'postToolUse'],
    tool: 'Shell',
    fields: { cursor_version: '2.4.0', conversation_id: 's-1', cwd: undefined },
    read: (out) => [out.additional_context, out.permission === 'deny' ? out.agent_message : undefined],
  },
};

/** Plays the harness, through the command in the settings of `via`. */
function play(repo, name, via = name) {
  const { events, tool, fields, read } = AGENTS[name];
  const command = JSON.parse(/"sh -c .*"/.exec(repo.read(AGENTS[via].file))[0]);
  const send = (at, line?) => {
    const call = line && { tool_name: tool, tool_input: { command: line } };
    const event = { hook_event_name: events[at], session_id: 's-1', cwd: repo.dir, workspace_roots: [repo.dir] };
    const { code, stdout, stderr } = repo.run('sh', ['-c', command], JSON.stringify({ ...event, ...fields, ...call }));
    expect([code, stderr]).toEqual([0, '']);
    return stdout.startsWith('{') ? read(JSON.parse(stdout)) : [stdout];
  };
  const noHooks = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.hooksPath', GIT_CONFIG_VALUE_0: '' };
  const shell = (line) => {
    const [, denial] = send(1, line);
    if (denial) return `denied: ${denial}`;
    repo.with(name === 'gemini' ? noHooks : {}).sh(line);
    return send(2, line)[0];
  };
  return { start: () => send(0)[0], ask: (line) => send(1, line), shell };
}

test.each(Object.keys(AGENTS))('%s gets context, and a block where the gate would be skipped', (name) => {
  const { box, repo } = threeTasks(ALL);
  const { start, shell } = play(repo, name);
  const flag = name === 'gemini' ? '' : '--no-verify';
  expect(start()).toContain('## Active Tasks');
  repo.tick('t-1');
  repo.tick('t-2', '~');
  const [, advice] = /Commit that: (.*)/.exec(shell(`git commit ${flag} -qam work`));
  expect([box.status('t-1'), box.status('t-2')]).toEqual(['done', 'queued']);
  repo.with({ PKB_SYNC: '0' }).sh(advice);
  expect([repo.dirty(), repo.show('HEAD:devlog.md')]).toEqual(['', expect.stringContaining('[x] PKB t-1')]);
  const block = shell(`git push ${flag}`);
  expect(block).toMatch(/^denied: .*push blocked[\s\S]*fix: git pkb-sync resolve t-2 --cancel/);
  if (name !== 'cursor') return;
  repo.sh(firstFix(block));
  expect([shell(`git push ${flag}`), box.evidenceCount('t-1')]).toEqual(['', 1]);
});

test('only committed ticks count, and uncommitted edits are left as they are', () => {
  const { box, repo } = threeTasks(ALL);
  const { shell } = play(repo, 'gemini');
  repo.tick('t-1');
  repo.git('add', 'todo.md');
  repo.tick('t-2');
  const before = repo.read();
  expect(shell('git commit -qm one && git push')).toMatch(/^denied: [\s\S]*the push by itself/);
  shell('git commit -qm one');
  expect([box.status('t-1'), box.status('t-2'), repo.read(), repo.dirty()]).toEqual([
    'done',
    'queued',
    before,
    ' M todo.md\n',
  ]);

  const restore = box.outage();
  expect(shell('git commit -qam two')).toMatch(/pkb-sync: .*PKB/);
  expect(shell('git push')).toMatch(/^denied: /);
  expect(shell('PKB_SYNC=0 git push -q')).toBe('');
  restore();
  shell('git commit -qam three');
  expect([box.status('t-2'), box.evidenceCount('t-1'), repo.logged().length]).toEqual(['done', 1, 2]);
});

test('a tick in a kept file gets its entry, once', () => {
  const box = new Sandbox();
  box.addRow('t-1');
  const spec = 'specs/a/tasks.md';
  const repo = box.repo('', { files: { [spec]: '- [ ] PKB t-1 — One\n', '.gemini/a': '' }, init: ['--agents'] });
  const { shell } = play(repo, 'gemini');
  repo.tick('t-1', 'x', spec);
  shell(/Commit that: (.*)/.exec(shell('git commit -qam one'))[1]);
  expect([box.status('t-1'), repo.logged(), repo.dirty()]).toEqual(['done', ['done One'], '']);
  expect(repo.read('GEMINI.md')).toContain('`todo.md`, `specs/*/tasks.md`');
});

test("an agent that also runs Claude Code's hooks hears each thing once", () => {
  const { repo } = threeTasks(ALL);
  expect([play(repo, 'cursor', 'claude').start(), play(repo, 'copilot', 'claude').start()]).toEqual(['', '']);
  repo.write('.cursor/hooks.json', '{}');
  expect(play(repo, 'cursor', 'claude').start()).toContain('## Active Tasks');
});

test('other commands start no Node, and a teammate without the tool hears nothing', () => {
  const { box, repo } = threeTasks(ALL);
  const [, folder] = repo.read('.git/pkb-sync/hooks/program').split('\n');
  put(`${box.root}/node`, '#!/bin/sh\ncat >/dev/null; echo started\n', 0o755);
  repo.write('.git/pkb-sync/hooks/program', `${box.root}/node\n${folder}\n`);
  const { shell } = play(repo, 'gemini');
  expect([shell('git status && echo "a"'), shell('git push -n')]).toEqual(['', 'started\n']);
  const teammate = play(box.clone('teammate'), 'gemini');
  expect([teammate.start(), teammate.shell('git push -q')]).toEqual(['', '']);
});

test('the settings get our hooks and server once, and come back byte for byte', () => {
  const files = { ...FILES, '.mcp.json': '{"mcpServers":{"pkb-sync":{"command":"mine"}}}' };
  const repo = new Sandbox().repo('', { files, init: ['--agents'] });
  expect(repo.json('init', '--agents').changes).toEqual([]);
  expect(repo.read('.codex/config.toml')).toContain('[mcp_servers.pkb-sync]\ncommand = "git"');
  expect(JSON.parse(repo.read('.cursor/mcp.json')).mcpServers['pkb-sync'].args.slice(-2)).toEqual(['pkb-sync', 'mcp']);
  repo.sh('pkb-sync uninstall');
  const left = Object.entries(snapshot(repo.dir)).filter(([path]) => /^\/\.(?!git\/|gitattr|pkb-sync)/.test(path));
  expect(Object.fromEntries(left.map(([path, text]) => [path.slice(1), text]))).toEqual(files);
  expect(repo.read('.git/config')).not.toContain('!');
});

test('a settings file that two agents share gets one server, and one outside gets none', () => {
  const box = new Sandbox();
  const repo = box.repo('', {
    files: { '.mcp.json': '{}', '.claude/a': '', '.cursor/a': '', '.gemini/a': '', '.codex': '' },
  });
  put(`${box.home}/settings.json`, '{}');
  repo.sh('ln -s ../.mcp.json .cursor/mcp.json && ln -s ~/settings.json .gemini/settings.json');
  expect(repo.ok('init', '--agents')).toContain('.gemini/settings.json is a link that leads out');
  expect([JSON.parse(repo.read('.cursor/mcp.json')), repo.read('.gemini/settings.json')]).toEqual([
    { mcpServers: { 'pkb-sync': { command: 'git', args: ['pkb-sync', 'mcp'] } } },
    '{}',
  ]);
});

test('under done: merge, a row waits for a merge that runs no hook either', () => {
  const { box, repo } = threeTasks(ALL);
  const { shell } = play(repo, 'gemini');
  repo.append('.pkb-sync.yaml', 'done: merge\n');
  repo.sh('git commit -qam team && git push -q --no-verify && git switch -qc work');
  repo.tick('t-1');
  shell(/Commit that: (.*)/.exec(shell('git commit -qam one'))[1]);
  expect([box.status('t-1'), repo.dirty()]).toEqual(['merge_ready', '']);
  shell('git switch -q main && git merge -q work');
  shell('git push -q');
  expect([box.status('t-1'), repo.logged().length]).toEqual(['done', 1]);
});

test.each([
  ['commit', 'git push -q origin work', 'done'],
  ['commit', 'git push -q --all', 'done'],
  ['merge', 'git push -q origin work', 'merge_ready'],
])('under done: %s, the check before `%s` only looks, and the ticks are sent after it', (mode, push, status) => {
  const box = new Sandbox();
  box.addRow('t-1');
  box.addRow('t-2', { parent: 't-1' });
  const files = { '.gemini/a': '', '.pkb-sync.yaml': `done: ${mode}\n` };
  const repo = box.repo('- [ ] PKB t-1 — One\n  - [ ] PKB t-2 — Two\n', { files, init: ['--agents'] });
  const { ask, shell } = play(repo, 'gemini');
  for (const id of ['t-1', 't-2']) repo.tick(id);
  repo.sh('git switch -qc work && PKB_SYNC=0 git commit -qam work && git switch -q main');
  const before = snapshot(box.pkb);
  const [said = '', denial] = ask(push);
  expect([denial, snapshot(box.pkb)]).toEqual([undefined, before]);
  expect(said).not.toContain('[x]');
  expect(shell(push)).toContain('[x] Two');
  expect([box.status('t-1'), box.status('t-2')]).toEqual([status, status]);
});

test('the check before a push sends nothing to a git PKB, not even a tick that waits', () => {
  const { repo, pkb } = threeTasksInGit();
  repo.sh('mkdir .gemini && pkb-sync init --agents');
  const { ask, shell } = play(repo, 'gemini');
  const restore = pkb.intercept(repo, 'receive', 'exit 1');
  repo.tick('t-1');
  repo.commit();
  restore();
  expect([ask('git push'), pkb.log()]).toEqual([[''], ['rows']]);
  shell('git push -q');
  expect([pkb.refresh().status('t-1'), repo.box.evidenceCount('t-1')]).toEqual(['done', 1]);
});

test.each([
  ['[mcp_servers.pkb-sync]\ncommand = "mine"\n', false],
  ['["mcp_servers"."pkb-sync"]\ncommand = "mine"\n', false],
  ['mcp_servers . pkb-sync . command = "mine"\n', false],
  ['"mcp_servers" = { other = { command = "x" } }\n', false],
  ['[mcp_servers.pkb-sync-old]\ncommand = "x"\n', true],
])("Codex's config %j gets our server: %s", (text, isAdded) => {
  const repo = new Sandbox().emptyRepo();
  repo.write('.codex/config.toml', text);
  repo.ok('init', '--agents');
  expect(repo.read('.codex/config.toml') !== text).toBe(isAdded);
});

test('the fixes of a push that was refused beforehand run as printed', () => {
  const box = new Sandbox();
  box.addRow('t-1');
  box.addRow('t-2', { parent: 't-1' });
  const todo = '- [ ] PKB t-1 — One\n  - [ ] PKB t-2 — Two\n';
  const repo = box.repo(todo, { files: { '.gemini/a': '' }, init: ['--agents'] });
  const { shell } = play(repo, 'gemini');
  repo.tick('t-1', '~');
  repo.tick('t-2');
  repo.sh('PKB_SYNC=0 git commit -qam work');
  const restore = box.outage();
  expect(shell('git push -q')).toMatch(/^denied: .*push blocked/);
  restore();
  repo.sh(firstFix(shell('git push -q')));
  expect(shell('git push -q')).not.toMatch(/^denied/);
  expect([box.status('t-1'), box.status('t-2')]).toEqual(['cancelled', 'done']);
});

for (const [program, flags, agent, key] of [
  ['fish', ['--no-config', '-c'], 'codex', 'command'],
  ['pwsh', ['-NoProfile', '-NonInteractive', '-Command'], 'copilot', 'powershell'],
  ['pwsh', ['-NoProfile', '-NonInteractive', '-Command'], 'claude', 'command'],
])
  test.skipIf(lacks(program))(`the hook of ${agent} runs in ${program}, and is silent for a teammate`, () => {
    const { box, repo } = threeTasks(ALL);
    const [entry] = JSON.parse(repo.read(AGENTS[agent].file)).hooks.SessionStart;
    const offline = {
      POWERSHELL_TELEMETRY_OPTOUT: '1',
      POWERSHELL_UPDATECHECK: 'Off',
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    };
    const send = (place) =>
      place
        .with(offline)
        .run(
          program,
          [...flags, (entry.hooks?.[0] ?? entry)[key]],
          JSON.stringify({ hook_event_name: 'SessionStart', cwd: place.dir }),
        );
    expect(send(repo)).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('## Active Tasks') });
    expect(send(box.clone('teammate'))).toMatchObject({ code: 0, out: '' });
  });

test('the settings that 0.2.0 wrote are renewed to those of a new repository', () => {
  const { repo } = threeTasks(ALL);
  const files = ['claude', 'codex', 'copilot'].map((name) => AGENTS[name].file);
  const read = () => [...files.map((file) => JSON.parse(repo.read(file))), repo.read('.codex/config.toml')];
  const wanted = read();
  const old = (key, value) => {
    if (['Stop', 'PostToolUseFailure', 'powershell'].includes(key)) return undefined;
    return typeof value === 'string' ? value.replace(/^sh -c '(.*)'; exit 0$/, '$1') : value;
  };
  for (const file of files) repo.write(file, JSON.stringify(JSON.parse(repo.read(file)), old, 2));
  repo.replace(/env_vars = .*"SSH_AUTH_SOCK".*\n/, '', '.codex/config.toml');
  const bare = repo.read('.codex/config.toml');
  expect(repo.json('init', '--agents').changes).toHaveLength(4);
  expect(read()).toEqual(wanted);
  repo.write('.codex/config.toml', `${bare}env_vars = ["MINE"]\n`);
  expect(repo.json('init', '--agents').changes).toEqual([]);
});
