import { lstatSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatBlock } from '../../src/setup/agents/instruction-block.js';
import { count, put, Sandbox, snapshot } from '../support/sandbox.js';

const written = (repo, ...flags) => repo.json('instructions', 'write', ...flags).files.map(({ path }) => path);

test('only the tools in use get a block, else AGENTS.md, and only when asked', () => {
  const box = new Sandbox();
  const bare = box.repo('');
  expect([bare.has('AGENTS.md'), bare.cli('instructions', 'check').code, written(bare)]).toEqual([
    false,
    0,
    ['AGENTS.md'],
  ]);
  const used = new Sandbox().repo('', {
    files: { '.cursor/mcp.json': '{}', 'GEMINI.md': '', '.github/workflows/ci.yml': '' },
  });
  expect(written(used)).toEqual(['GEMINI.md', '.cursor/rules/pkb-sync.mdc']);
  expect(used.read('.cursor/rules/pkb-sync.mdc')).toMatch(/^---\ndescription: .*\nalwaysApply: true\n---\n/);
  expect(used.read('GEMINI.md')).toMatch(
    /pull[\s\S]*tick[\s\S]*Commit[\s\S]*release[\s\S]*\[>\] absorbed[\s\S]*never delete it[\s\S]*PKB task_/,
  );
});

test("--all writes seven files, and remove restores the user's bytes", () => {
  const files = { 'CLAUDE.md': '\ufeff# Mine\r\nNo newline', 'AGENTS.md': '# Mine\n\n', 'GEMINI.md': '' };
  const repo = new Sandbox().repo('', { files });
  const before = snapshot(repo.dir);
  expect(written(repo, '--all')).toHaveLength(7);
  expect(repo.json('instructions', 'write', '--all').changes).toEqual([]);
  expect(repo.read('CLAUDE.md')).not.toMatch(/[^\r]\n/);
  repo.ok('instructions', 'remove');
  expect([snapshot(repo.dir), repo.has('.cursor')]).toEqual([before, false]);
});

test('check names each block that was edited or is out of date, and status warns', () => {
  const repo = new Sandbox().repo('', { files: { 'CLAUDE.md': '# Mine\n', 'AGENTS.md': '' }, init: ['--agents'] });
  repo.append('CLAUDE.md', '\nMore of mine.\n');
  expect(repo.cli('instructions', 'check').code).toBe(0);
  repo.replace('never delete', 'do delete', 'AGENTS.md');
  repo.replace('todo.md', 'tasks.md', '.pkb-sync.yaml');
  expect(repo.cli('instructions', 'check')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/AGENTS.md was edited[\s\S]*CLAUDE.md is out of date/),
  });
  expect(repo.cli('status').stderr).toContain('AGENTS.md was edited');
  repo.sh('pkb-sync instructions write && pkb-sync instructions check && pkb-sync instructions remove');
  expect(repo.read('CLAUDE.md')).toBe('# Mine\n\nMore of mine.\n');
});

test('a file that links to another gets one block, and one that links outside gets none', () => {
  const box = new Sandbox();
  const repo = box.repo('', { files: { 'AGENTS.md': '# Mine\n' } });
  put(join(box.home, 'GEMINI.md'), 'global\n');
  symlinkSync('AGENTS.md', repo.path('CLAUDE.md'));
  symlinkSync(join(box.home, 'GEMINI.md'), repo.path('GEMINI.md'));
  expect(repo.ok('instructions', 'write')).toContain('GEMINI.md is a link that leads out');
  expect([
    count(repo.read('CLAUDE.md'), 'pkb-sync:begin'),
    lstatSync(repo.path('CLAUDE.md')).isSymbolicLink(),
    repo.read('GEMINI.md'),
  ]).toEqual([1, true, 'global\n']);
});

test("the block's one command works in a worktree with no node_modules", () => {
  const repo = new Sandbox().repo('- [ ] Mow\n', {
    files: { 'node_modules/.bin/pkb-sync': '', '.gitignore': 'node_modules' },
    init: ['--agents'],
  });
  const [, command] = /`([^`]*) pull/.exec(repo.read('AGENTS.md'));
  expect(repo.read('AGENTS.md')).not.toMatch(/npx|\$\(|--no-line/);
  expect(repo.worktree('agent').in('sub').sh(`${command} list`)).toContain('Mow');
  repo.write('.git/pkb-sync/hooks/program', '/gone\n/gone\n');
  expect(repo.trySh(`${command} list`)).toMatchObject({ code: 1, stderr: expect.stringContaining('nothing was done') });
  expect(repo.trySh(`${command} hook claude`)).toMatchObject({ code: 0, out: '' });
});

test("a CLAUDE.md that we make imports the project's AGENTS.md, and goes again with the block", () => {
  const repo = new Sandbox().repo('', { files: { 'AGENTS.md': '# Mine\n', '.claude/a': '' }, init: ['--agents'] });
  expect([repo.read('CLAUDE.md'), repo.read('AGENTS.md')]).toEqual([
    expect.stringMatching(/^@AGENTS.md$/m),
    expect.stringContaining('## Tasks'),
  ]);
  repo.sh('pkb-sync instructions check && pkb-sync instructions remove');
  expect(repo.has('CLAUDE.md')).toBe(false);
});

test("Windsurf's rules folder is used where it exists, and is none of the seven", () => {
  const repo = new Sandbox().repo('', { files: { '.windsurf/rules/mine.md': '' } });
  expect(written(repo)).toEqual(['.windsurf/rules/pkb-sync.md']);
  expect(repo.read('.windsurf/rules/pkb-sync.md')).toMatch(/^---\ntrigger: always_on\n---\n/);
  repo.ok('instructions', 'remove');
  expect([written(repo, '--all').length, repo.cli('instructions', 'check', '--all').code]).toEqual([7, 0]);
});

test('a block with other words is renewed', () => {
  const repo = new Sandbox().repo('');
  repo.append('.pkb-sync.yaml', 'done: merge\n');
  repo.write('AGENTS.md', formatBlock('## Tasks\n\n- `npx pkb-sync context` shows what is open.\n', true));
  expect(repo.json('instructions', 'check').files).toEqual([{ path: 'AGENTS.md', state: 'outdated' }]);
  repo.sh('pkb-sync instructions write && git pkb-sync instructions check');
  expect(repo.read('AGENTS.md')).toContain('git pkb-sync add --no-line');
});

test.each(['--todo specs/a/tasks.md', '--keep specs/a/tasks.md', '--team'])(
  'init %s renews the blocks that it outdates',
  (flags) => {
    const repo = new Sandbox().repo('', { files: { 'AGENTS.md': '', 'GEMINI.md': '' }, init: ['--agents'] });
    repo.write('specs/a/tasks.md', '- [ ] One\n');
    repo.write('CLAUDE.md', '# Mine\n');
    repo.replace('never delete', 'never ever delete', 'GEMINI.md');
    expect(repo.sh(`pkb-sync init ${flags}`)).toContain('GEMINI.md was edited');
    expect(repo.json('instructions', 'check').files).toEqual([
      { path: 'AGENTS.md', state: 'current' },
      { path: 'GEMINI.md', state: 'edited' },
    ]);
  },
);
