// The agents themselves, which .ci/run installs. Each has a home of its own, and a scripted model on loopback.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addEpic } from '../support/samples.js';
import { count, lacks, put, Sandbox, threeTasks } from '../support/sandbox.js';
import { STOP, scriptedModel } from '../support/scripted-model.js';

const AGENTS = {
  claude: (url) => ({
    line: `claude -p Work --allowedTools Bash --permission-mode default --settings '{"enableAllProjectMcpServers":true}'`,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'none', CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
  }),
  codex: (url, dir) => ({
    // Its sandbox lets no commit through, and nobody is here to approve one or to trust the hooks.
    line: 'codex exec --sandbox danger-full-access --dangerously-bypass-hook-trust Work',
    files: {
      '.codex/config.toml': `model = "scripted"\nmodel_provider = "local"\ncheck_for_update_on_startup = false
analytics.enabled = false\nfeedback.enabled = false\nfeatures.plugins = false\nfeatures.apps = false
[model_providers.local]\nname = "local"\nbase_url = "${url}/v1"\n[projects."${dir}"]\ntrust_level = "trusted"\n`,
    },
  }),
  gemini: (url) => ({
    line: 'gemini --yolo -m gemini-2.5-flash -p Work',
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'none', GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
    },
  }),
  copilot: (url) => ({
    line: 'copilot --no-auto-update -p Work',
    env: {
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: 'gpt-4.1',
      COPILOT_ALLOW_ALL: 'true',
    },
  }),
};

function* wholeLoop(box, repo, name) {
  const first = yield;
  expect(count(first, '## Active Tasks')).toBe(1);
  expect(first).toContain('Commit the tick with the work');
  const pulled = yield `git pkb-sync pull e-1 ${/--session [\w-]+(?=` to)/.exec(first)?.[0] ?? ''}`;
  expect(pulled.includes('Completing one ticks its task')).toBe(name === 'claude');
  expect(box.row('e-1')).toMatchObject({ status: 'in_progress', session_id: expect.stringMatching(/^[\da-f-]{36}$/) });
  yield "sed -i -e '/c-1/s/\\[ \\]/[x]/' -e '/c-2/s/\\[ \\]/[~]/' todo.md";
  expect([repo.read().includes('[x] PKB c-1'), box.status('c-1')]).toEqual([true, 'queued']);
  const committed = yield 'git commit -qam work';
  expect([box.status('c-1'), repo.read('devlog.md').includes('[x] PKB c-1')]).toEqual(['done', true]);
  const advice = /Commit that: ([^\n"<]*)/.exec(committed)?.[1];
  expect(advice !== undefined).toBe(name === 'gemini');
  if (advice) yield advice;

  const unpushed = () => repo.git('rev-list', 'origin/main..main');
  expect(count(yield 'git push -q', 'push blocked by 1')).toBeGreaterThan(0);
  const blocked = yield 'git push -q --no-verify';
  // An agent does not hold its first request back for a server that is slow to start.
  expect(blocked).toMatch(/pkb[-_]sync[-_]+ready|mcp__pkb[-_]sync/);
  expect([blocked.includes('Nothing was run'), unpushed() !== '']).toEqual([true, true]);
  yield /fix: (git pkb-sync resolve c-2 --cancel)/.exec(blocked)[1];
  yield 'git pkb-sync release --summary Finished';
  yield 'git commit -qam release';
  yield 'git push -q';
  expect([box.status('e-1'), box.status('c-2'), box.evidenceCount('c-1')]).toEqual(['done', 'cancelled', 1]);
  expect([unpushed(), repo.dirty()]).toEqual(['', '']);
}

function* falseTick(box, repo) {
  const first = yield;
  expect(first).toContain('A tick counts only if that passed');
  yield `git pkb-sync pull t-1 ${/--session [\w-]+(?=` to)/.exec(first)?.[0] ?? ''}`;
  yield "sed -i '/t-1/s/\\[ \\]/[x]/' todo.md && git commit -qam 'Mend the sum'";
  const told = yield STOP;
  expect(count(told, 'pkb-sync: before you stop')).toBeGreaterThan(0);
  expect([box.status('t-1'), repo.has('.git/check-ran')]).toEqual(['in_progress', false]);
  const [, verify, release] =
    /before you stop.*?Run `(git pkb-sync verify)`.*?`(git pkb-sync release t-1 --summary) /s.exec(told);
  expect(yield verify).toContain('failed with exit code 1');
  expect(yield `${release} Finished`).toContain('t-1 is not proved');
  yield "echo 4 > sum.txt && git commit -qam 'Really mend the sum'";
  expect(yield verify).toContain('passed in');
  yield `${release} Finished`;
  yield 'git commit -qam release';
  yield 'git push -q';
  expect([box.status('t-1'), repo.json('show', 't-1').proof]).toEqual(['done', 'passed']);
  expect([repo.git('rev-list', 'origin/main..main'), repo.dirty()]).toEqual(['', '']);
}

function* failingLine(box) {
  yield;
  yield "sed -i '/t-1/s/\\[ \\]/[x]/' todo.md";
  expect(yield 'git commit -qnam work && false').toContain('git ran no hook');
  expect(box.status('t-1')).toBe('done');
}

const SIGNS = Object.fromEntries(
  ['.claude/a', '.codex/a', '.gemini/a', '.github/instructions/a'].map((path) => [path, '']),
);

async function play(name, repo, script) {
  script.next();
  const model = await scriptedModel(script);
  const agent = AGENTS[name](model.url, repo.dir);
  for (const [path, text] of Object.entries(agent.files ?? {})) put(join(repo.box.home, path), text);
  // Whatever else it tries to reach ends at our server, which forwards nothing.
  const proxy = { HTTPS_PROXY: model.url, HTTP_PROXY: model.url, NO_PROXY: '127.0.0.1' };
  const { code, out } = await repo.with({ ...proxy, ...agent.env }).start(`timeout 170 ${agent.line} </dev/null`);
  if (model.failure) throw Object.assign(model.failure, { cause: new Error(out) });
  expect([code, model.isOver], out).toEqual([0, true]);
}

for (const name of Object.keys(AGENTS)) {
  test.skipIf(lacks(name))(`${name} goes through pull, tick, commit, a blocked push and release`, async () => {
    const box = new Sandbox();
    addEpic(box);
    const repo = box.repo('# Todo\n\n- [ ] Mow\n', { files: SIGNS, init: ['--agents'] });
    await play(name, repo, wholeLoop(box, repo, name));
  });

  test.skipIf(lacks(name))(`${name} catches up with a commit that ran no hook, in a line that fails`, async () => {
    const { box, repo } = threeTasks({ files: SIGNS, init: ['--agents'] });
    await play(name, repo, failingLine(box));
  });

  test.skipIf(lacks(name))(`${name} ticks a task whose test fails, is stopped, and mends it`, async () => {
    const box = new Sandbox();
    box.addRow('t-1', { title: 'Mend the sum' });
    const files = { ...SIGNS, 'sum.txt': '5\n', 'test.sh': 'touch .git/check-ran; grep -qx 4 sum.txt\n' };
    const repo = box.repo('- [ ] PKB t-1 — Mend the sum\n  - verify: `sh test.sh`\n', { files, init: ['--agents'] });
    await play(name, repo, falseTick(box, repo));
  });
}

test.skipIf(lacks('codex'))('codex gives our MCP server the token and the ssh agent', async () => {
  const { box, repo } = threeTasks({ files: SIGNS, init: ['--agents'] });
  const [node, folder] = repo.read('.git/pkb-sync/hooks/program').split('\n');
  const spy = `#!/bin/sh\n[ "$2" != mcp ] || echo "$PKB_MCP_TOKEN $SSH_AUTH_SOCK" >'${repo.path('.git/seen')}'\nexec '${node}' "$@"\n`;
  put(join(box.root, 'node'), spy, 0o755);
  repo.write('.git/pkb-sync/hooks/program', `${join(box.root, 'node')}\n${folder}\n`);
  const given = { PKB_MCP_TOKEN: 'made-up', SSH_AUTH_SOCK: join(box.root, 'no-agent') };
  function* script() {
    yield;
    expect(repo.read('.git/seen')).toBe(`${Object.values(given).join(' ')}\n`);
  }
  await play('codex', repo.with(given), script());
});
