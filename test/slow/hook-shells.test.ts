// /bin/sh is dash on Debian, busybox on Alpine, and bash on Fedora, Windows and macOS, where it is bash 3.2.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lacks, threeTasks } from '../support/sandbox.js';

const OWN_HOOK = '#!/bin/sh\nset -eu\necho ran >>../own\nexit 0\n';

for (const shell of ['/bin/bash', 'dash', 'busybox']) {
  test.skipIf(lacks(shell))(`the hooks under ${shell}`, () => {
    const { box, repo } = threeTasks({ files: { '.git/hooks/pre-commit': OWN_HOOK } });
    // Under that name, each behaves as it does for a script.
    repo.sh(`ln -s "$(command -v ${shell})" ../bin/sh`);
    for (const name of readdirSync(repo.path('.git/hooks')))
      repo.replace(/^#!.*/, `#!${box.root}/bin/sh`, `.git/hooks/${name}`);
    expect(repo.with({ PKB_SYNC_DEBUG: '1' }).commit()).toContain('Node is not started');
    repo.ok('doctor');

    const side = repo.worktree('side');
    side.tick('One');
    expect(side.git('commit', '-qm', 'work', 'todo.md')).toMatch(/^[^\n]*t-1 done\n$/);
    repo.tick('Two', '~');
    repo.commit();
    repo.git('merge', '-q', '--no-edit', 'side');
    expect([box.status('t-1'), repo.logged().sort(), repo.dirty(), side.dirty()]).toEqual([
      'done',
      [expect.stringMatching(/^done .*One/), expect.stringMatching(/^superseded .*Two/)],
      '',
      '',
    ]);
    expect(repo.push()).toMatchObject({ code: 1, stderr: expect.stringContaining('undecided: t-2') });
    repo.ok('resolve', 't-2', '--cancel');
    expect([repo.push().code, repo.read('../own')]).toEqual([0, 'ran\n'.repeat(3)]);
  });
}
