import { expect, test } from 'vitest';
import { threeTasks } from '../support/sandbox.js';

/** Sends its own process Ctrl-C as the devlog is written, with the lock held, and notes whether it lived on. */
const PRELOAD = `const fs = require('node:fs');
const rename = fs.renameSync;
fs.renameSync = (from, to) => {
  if (to.endsWith('devlog.md')) {
    process.kill(process.pid, 'SIGINT');
    fs.writeFileSync('../lived-on', '');
  }
  rename(from, to);
};`;

test.each(['pkb-sync checkpoint', 'git commit -eam work'])(
  'Ctrl-C ends `%s` in the middle of its work, and the next run finishes it',
  (line) => {
    const { box, repo } = threeTasks();
    repo.write('../preload.cjs', PRELOAD);
    repo.tick('One');
    repo.with({ NODE_OPTIONS: `--require ${repo.path('../preload.cjs')}` }).trySh(line);
    expect([repo.has('../lived-on'), repo.read('devlog.md').includes('One')]).toEqual([false, false]);
    repo.ok('sync');
    expect([repo.logged(), box.status('t-1'), repo.read().includes('One')]).toEqual([['done One'], 'done', false]);
  },
);
