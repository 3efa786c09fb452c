import { expect, test } from 'vitest';
import { Repo, Sandbox } from '../support/sandbox.js';

test('a day in two repositories: each sees its own rows, titles flow through the hooks, and --all works outside both', () => {
  const box = new Sandbox();
  const api = box.repo('# Todo\n');
  api.git('remote', 'set-url', 'origin', 'git@example.com:Acme/api.git');
  const web = box.emptyRepo('web');
  web.git('remote', 'remove', 'origin');
  web.ok('init', '--pkb', box.pkb);
  const { pkbId } = api.json('add', 'Paginate', '--priority', '0');
  web.ok('add', 'Show pages');
  web.git('remote', 'add', 'origin', 'https://example.com/acme/site');
  expect([web.ok(), web.json('pull').title]).toEqual([expect.stringContaining('"Show pages" is ready'), 'Show pages']);

  api.commit();
  api.replace('Paginate', 'Paginate: "users" #api');
  expect([api.commit(), box.row(pkbId)]).toMatchObject([
    expect.stringContaining('in the PKB too'),
    { title: 'Paginate: "users"', tags: ['repo:acme/api', 'api'] },
  ]);
  expect(api.has('.git/pkb-sync/reworded')).toBe(false);

  const outside = new Repo(box, box.home, { PKB_SYNC_PKB: box.pkb });
  expect(outside.json('search', 'PAG', '--all').rows.map(({ repo }) => repo)).toEqual(['acme/api', 'web']);
  expect(outside.ok('board', '--all')).toMatch(/Show pages {2}Test User on main .*\[web\]/);
  expect([outside.json('show', pkbId).repo, outside.cli('ready').code, outside.has('.git')]).toEqual([
    'acme/api',
    2,
    false,
  ]);
  expect(api.cli('serach', 'x').stderr).toContain('Did you mean search?');
});
