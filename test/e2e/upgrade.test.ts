// test/fixtures/release-1 is what the first release stored, byte for byte but for its paths. It never changes.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { digest } from '../../src/base/ids.js';
import { count, PROJECT, put, Sandbox, snapshot } from '../support/sandbox.js';

const RELEASE = join(PROJECT, 'test/fixtures/release-1');

/** t-1 is echoed, t-2 waits, t-3 is waived, t-4 is bound, and t-5's post-commit hook died. */
function releasedClone() {
  const box = new Sandbox();
  const repo = box.emptyRepo();
  const copy = (from, to) => {
    for (const [name, bytes] of Object.entries(snapshot(join(RELEASE, from)))) {
      const text = Buffer.from(bytes, 'latin1').toString().replaceAll('/sandbox', box.root);
      // A binding's file is named after its worktree.
      const path = name
        .replace('/gitattributes', '/.gitattributes')
        .replace(/old-\w+\.json/, `old-${digest(`old\n${repo.dir}`)}.json`);
      put(join(to, path), text, name.startsWith('/hooks/') ? 0o755 : 0o644);
    }
  };
  copy('pkb', join(box.pkb, 'tasks'));
  copy('work', repo.dir);
  repo.sh('git add -A && git commit -m before');
  copy('committed', repo.dir);
  repo.sh('git commit -am journalled && git checkout HEAD~1 .');
  copy('git', repo.path('.git'));
  repo.append('.git/config', `${repo.read('.git/merge.config')}[pkb-sync]\n\tpkb = ${box.pkb}\n`);
  cpSync(join(PROJECT, 'hooks'), repo.path('.git/pkb-sync/hooks'), { recursive: true });
  repo.write('.git/pkb-sync/hooks/program', `${process.execPath}\n${PROJECT}\n`);
  return { box, repo };
}

describe.each(['true', 'pkb-sync install && git add .gitattributes'])('after an upgrade and `%s`', (upgrade) => {
  test('the journal is finished, the echo sent, and the waiver and the binding hold', () => {
    const { box, repo } = releasedClone();
    repo.sh(`${upgrade} && git commit --allow-empty -m next`);
    const statuses = () => [1, 2, 3, 4, 5, 6].map((n) => box.status(`t-${n}`)).join(' ');
    expect([statuses(), repo.dirty()]).toEqual(['done done queued in_progress done queued', '']);
    expect(repo.logged()).toEqual(['done Echoed', 'superseded Waived', 'done Waiting', 'done Journalled']);
    expect([count(repo.read('devlog.md'), 'a note'), box.evidenceCount('t-1')]).toEqual([1, 1]);
    expect(repo.push()).toMatchObject({ code: 0, out: '' });
    repo.ok('unbind', '--session', 'old');
    expect(statuses()).toBe('done done queued queued done queued');
  });

  test('the hook lines and the merge driver do the main job', () => {
    const { box, repo } = releasedClone();
    repo.sh(
      `${upgrade} && pkb-sync checkpoint && git commit --allow-empty -m next && git update-index --assume-unchanged devlog.md`,
    );
    repo.tick('Open', '~');
    repo.commit();
    expect([repo.push().out, repo.git('ls-files', '-v', 'devlog.md')]).toEqual([
      expect.stringContaining('undecided: t-6'),
      'h devlog.md\n',
    ]);
    repo.sh('git update-index --no-assume-unchanged devlog.md && git checkout -b side HEAD~1');
    repo.tick('Bound');
    repo.sh('git commit -am side && git merge --no-edit main');
    expect([repo.json('list').tasks, box.status('t-4')]).toEqual([[], 'in_progress']);
  });
});

test.each(['install', 'doctor --fix'])('`%s` adds the hooks that notice a merge', (command) => {
  const { box, repo } = releasedClone();
  const hooks = () => repo.json('doctor').checks.find(({ name }) => name === 'hooks');
  expect(hooks().messages.join()).toMatch(/post-merge.*post-rewrite/);
  repo.sh(`pkb-sync ${command}; git commit -am next && git switch -c side`);
  expect(hooks().ok).toBe(true);
  repo.tick('Open');
  repo.with({ PKB_SYNC_PKB: join(box.root, 'away') }).commit();
  expect(box.status('t-6')).toBe('queued');
  expect(
    repo.sh(`git push -q --no-verify ${box.remote} side:main && git switch main && git pull origin main`),
  ).toContain('t-6 done');
});

test.each(['git commit -am next', 'git push origin HEAD~1:refs/heads/main'])(
  '`%s` renews an old copy of the scripts',
  (command) => {
    const { repo } = releasedClone();
    const scripts = () => snapshot(repo.path('.git/pkb-sync/hooks'));
    const current = scripts();
    for (const name of Object.keys(current).filter((each) => each !== '/program'))
      repo.append(`.git/pkb-sync/hooks${name}`, '# old\n');
    repo.trySh(`rm .git/pkb-sync/hooks/agent; ${command}`);
    expect(scripts()).toEqual(current);
  },
);
