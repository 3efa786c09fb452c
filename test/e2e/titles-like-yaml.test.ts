import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

const TITLES = ['null', '~', 'Null', 'true', 'no', '123', '007', '0x1f', '1e3', '.inf', '2026-01-02', 'undefined'];

test.each(['a folder', 'git:origin'])('in %s, a title that YAML has a meaning for stays that text', (pkb) => {
  const repo = new Sandbox().repo(TITLES.map((title) => `- [ ] ${title}\n`).join(''));
  if (pkb === 'git:origin') repo.ok('migrate', pkb);
  repo.ok('link', '--all');
  repo.ok('add', 'null');
  repo.ok('sync');
  const titlesOf = (list) => list.map(({ title }) => title).sort();
  const expected = [...TITLES, 'null'].sort();
  expect([titlesOf(repo.json('list').tasks), titlesOf(repo.json('ready').rows)]).toEqual([expected, expected]);
});
