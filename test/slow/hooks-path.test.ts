// Wherever git looks for hooks, it finds ours, or doctor says why not.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Repo, snapshot, threeTasks } from '../support/sandbox.js';

const HUSKY = { files: { 'package.json': '{}', 'src/a': '' } };
const OWN_STEPS = { files: { ...HUSKY.files, '.husky/pre-commit': 'echo mine\n', '.husky/commit-msg': 'echo msg\n' } };

function expectEcho(box, repo, word = 'One', id = 't-1') {
  repo.tick(word);
  const out = repo.commit();
  expect([box.status(id), repo.dirty()], out).toEqual(['done', '']);
  return out;
}

const fromEnvironment = (value) => ({
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'core.hooksPath',
  GIT_CONFIG_VALUE_0: value,
});

test.each([
  ['empty in the environment', fromEnvironment(''), 'true', 'is empty in the environment'],
  ['another folder in the environment', fromEnvironment('none'), 'true', 'none in the environment'],
  ['/dev/null in the config', {}, 'git config core.hooksPath /dev/null', 'git config --local --unset core.hooksPath'],
])('with core.hooksPath %s, nothing is written and the cause is named', (_, env, setUp, cause) => {
  const repo = threeTasks(HUSKY).repo.with(env);
  repo.sh(setUp);
  const before = snapshot(repo.dir);
  for (const command of [['doctor', '--fix'], ['init']])
    expect(repo.cli(...command)).toMatchObject({ code: 1, out: expect.stringContaining(cause) });
  expect(snapshot(repo.dir)).toEqual(before);
  expect(repo.ok('status')).toContain('pkb-sync doctor');
});

describe("a worktree's own core.hooksPath", () => {
  function pointedAt(path) {
    const { box, repo } = threeTasks(HUSKY);
    const side = repo.worktree('side');
    side.sh(`git config extensions.worktreeConfig true && git config --worktree core.hooksPath '${repo.path(path)}'`);
    return { box, repo, side };
  }

  test.each(['repo', 'side'])('that leads to no hook is named and mended from %s', (where) => {
    const start = pointedAt('.git/hooks');
    expect(start[where].cli('doctor')).toMatchObject({
      code: 1,
      out: expect.stringMatching(/own.*core.hooksPath|hooksPath of its own/),
    });
    start[where].ok('doctor', '--fix');
    expectEcho(start.box, start.side);
  });

  test('that somebody chose is named, and stays', () => {
    const { repo, side } = pointedAt('theirs');
    expect(repo.cli('doctor', '--fix')).toMatchObject({ code: 1, out: expect.stringContaining('--worktree --unset') });
    expect(side.git('config', 'core.hooksPath')).toContain('theirs');
  });

  test("that leads to the main worktree's husky is left alone", () => {
    const { box, repo, side } = pointedAt('.husky/_');
    expect([side.json('doctor', '--fix').changes, side.cli('doctor').code, repo.cli('doctor').code]).toEqual([
      [],
      0,
      0,
    ]);
    expect([repo.dirty(), side.dirty()]).toEqual(['', '']);
    expectEcho(box, side);
  });
});

describe('a sparse cone without .husky', () => {
  test("runs our hooks, also in a new worktree, and the user's again once it is widened", () => {
    const { box, repo } = threeTasks(OWN_STEPS);
    repo.git('sparse-checkout', 'set', 'src');
    expectEcho(box, repo);
    expect([repo.json('doctor', '--fix'), repo.has('.husky')]).toMatchObject([{ ok: true, changes: [] }, false]);
    expectEcho(box, repo.worktree('side'), 'Two', 't-2');
    repo.git('sparse-checkout', 'disable');
    expect(expectEcho(box, repo, 'Three', 't-3')).toMatch(/^mine\nmsg\n/);
    expect([repo.git('config', 'core.hooksPath'), repo.cli('doctor').code]).toEqual(['.husky/_\n', 0]);
  });

  test('that was set while the hooks were off is mended with no tracked file written, and uninstall undoes that', () => {
    const { box, repo } = threeTasks(OWN_STEPS);
    repo.git('-c', 'core.hooksPath=/dev/null', 'sparse-checkout', 'set', 'src');
    expect(repo.cli('doctor')).toMatchObject({ code: 1, out: expect.stringContaining('sparse checkout leaves out') });
    repo.ok('doctor', '--fix');
    expect(repo.has('.husky')).toBe(false);
    expectEcho(box, repo);
    repo.ok('uninstall');
    expect(repo.git('config', 'core.hooksPath')).toBe('.husky/_\n');
  });
});

test.each([
  ['p.git', 'p.git'],
  ['p/.git', 'p'],
])('a worktree added from the bare clone %s runs the hooks', (name, from) => {
  const { box } = threeTasks(OWN_STEPS);
  box.clone(name, '--bare');
  const bare = new Repo(box, join(box.root, from));
  const first = bare.worktree('first');
  first.ok('init', '--pkb', box.pkb);
  // As husky does on every `npm install`.
  first.git('config', 'core.hooksPath', '.husky/_');
  expect(bare.has('.husky')).toBe(false);
  const second = bare.worktree('second');
  expect(expectEcho(box, second)).toMatch(/^mine\nmsg\n/);
  second.tick('Two', '~');
  second.commit();
  expect([bare.push('origin', 'second').out, second.cli('doctor').code]).toEqual([
    expect.stringContaining('undecided'),
    0,
  ]);
  first.ok('uninstall');
  expect(bare.git('config', '--list')).not.toContain('pkb-sync/husky');
});

test.each([
  ['.husky', 'echo {} > package.json'],
  ['.githooks', 'git config core.hooksPath .githooks'],
])('under core.fileMode=false, the hooks in %s are committed with the run bit', (folder, setUp) => {
  const { repo } = threeTasks();
  repo.sh(`pkb-sync uninstall && git config core.fileMode false && ${setUp} && pkb-sync init`);
  repo.commit();
  const modes = repo.git('ls-tree', '-r', 'HEAD', folder).match(/^\d+/gm);
  expect([new Set(modes), repo.json('install').changes]).toEqual([new Set(['100755']), []]);
});
