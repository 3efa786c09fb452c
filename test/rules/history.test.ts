import { describe, expect, test } from 'vitest';
import { threeTasks, World } from '../support/world.js';

const titles = ({ tasks }) => tasks.map(({ title }) => title);
const why = async (repo, commit = 'HEAD') => titles(await repo.json('why', commit));

describe('`why <commit>`', () => {
  // What HEAD resolved, and then what the commit before it did.
  test.each([
    ['a batch', 'tick One && tick Two && commit', ['One', 'Two'], []],
    ['code after a tick', 'tick One && commit && touch a && commit', [], ['One']],
    ['a tick with no hook', 'tick One && commit --no-verify', ['One'], []],
    ['its late entry', 'tick One && commit --no-verify && tick Two && commit', ['Two'], ['One']],
    ['a revert', 'tick One && commit && revert', [], ['One']],
    ['entries that were tidied away', 'tick One && commit && touch devlog.md && commit', [], ['One']],
    ['and put back', 'tick One && commit && touch devlog.md && commit && revert', [], []],
    ['a reopening', 'tick One && commit && pkb-sync reopen t-1 && commit', [], ['One']],
  ])('%s', async (_, steps, last, before) => {
    const { repo } = threeTasks();
    await repo.run(steps);
    expect([await why(repo), await why(repo, 'HEAD^')]).toEqual([last, before]);
  });

  test.each([
    ['Child', 'Parent'],
    ['Parent', 'Child'],
  ])('%s and then %s each keep their own commit', async (first, second) => {
    const repo = new World().repo('- [ ] Parent\n  - [ ] Child\n');
    await repo.run(`tick ${first} && commit --no-verify && tick ${second} && commit`);
    expect([await why(repo, 'HEAD^'), await why(repo)]).toEqual([[first], [second]]);
  });

  test('ticks from before adoption belong to no commit, and a kept file’s twins each to their own', async () => {
    const list = '- [x] Old\n- [ ] Tests\n';
    const config = 'version: 1\nkeep: specs/*.md\n';
    const repo = new World().repo('', { 'specs/a.md': list, 'specs/b.md': list, '.pkb-sync.yaml': config });
    expect(await why(repo)).toEqual([]);
    for (const name of ['specs/a.md', 'specs/b.md']) {
      repo.replace('[ ]', '[x]', name);
      await repo.commit({ verify: name === 'specs/a.md' });
      expect(await why(repo)).toEqual(['Tests']);
    }
  });

  test('a devlog that moves gives its tasks to no other commit', async () => {
    const { repo } = threeTasks();
    await repo.run('tick One && commit');
    repo.write('done.md', repo.read('devlog.md'));
    repo.remove('devlog.md');
    repo.append('.pkb-sync.yaml', 'devlog: done.md\n');
    await repo.commit();
    expect([await why(repo), await why(repo, 'HEAD^')]).toEqual([[], ['One']]);
    expect((await repo.json('show', 't-1')).commits.map(({ sha }) => sha)).toEqual([repo.parent]);
  });

  test('a commit of an open branch has its tasks, unless its message names one', async () => {
    const { repo } = threeTasks();
    await repo.run('branch fix && touch a && commit && touch b');
    const first = repo.state.head;
    await repo.commit({ message: 'Start on t-3, not utf-8' });
    await repo.run('tick One && tick Two && commit');
    expect(await repo.ok('why', first)).toContain('not merged yet, resolved 2 tasks, and nothing says which');
    expect(await why(repo, first)).toEqual(['One', 'Two']);
    expect((await repo.json('why', 'HEAD^')).tasks).toMatchObject([
      { title: 'Three', state: 'active', commits: [{ via: 'message' }] },
    ]);
  });

  test('a task that was done twice has the proof and the pull request of each time', async () => {
    const { repo } = threeTasks();
    const finish = (n) =>
      `tick One && commit && pkb-sync release t-1 --status done --summary 'Try ${n}' --pr https://h/${n}`;
    await repo.run(`pkb-sync pull t-1 && ${finish(1)}`);
    const first = repo.state.head;
    await repo.run("pkb-sync reopen t-1 && pkb-sync edit t-1 --verify 'has a' && touch a && commit");
    await repo.run(`pkb-sync pull t-1 && pkb-sync verify t-1 && ${finish(2)}`);
    expect([...(await repo.json('why', first)).tasks, ...(await repo.json('why', 'HEAD')).tasks]).toMatchObject([
      { reopened: true, proof: 'none', summary: 'Try 1', pr: 'https://h/1' },
      { reopened: false, proof: 'passed', summary: 'Try 2', pr: 'https://h/2' },
    ]);
    expect(await repo.ok('why', first)).toMatch(/reopened since\n.*Proof +no check\n/s);
    expect((await repo.json('show', 't-1')).commits.map(({ sha }) => sha)).toEqual([first, repo.state.head]);
  });

  test('with no PKB the entry gives the goal and the notes, and a check is no pass', async () => {
    const box = new World();
    const repo = box.repo('- [ ] One\n  - Goal: Be quick\n  - It was the cache\n  - Verify: `has a`\n');
    await repo.run('tick One && commit && push --no-verify');
    expect((await box.clone('other', { hasPkb: false }).json('why', 'HEAD')).tasks).toMatchObject([
      { goal: 'Be quick', notes: ['- It was the cache', '- Verify: `has a`'], author: 'Test User', proof: 'pending' },
    ]);
  });
});

describe('`log`', () => {
  const logged = async (repo, ...flags) => (await repo.json('log', ...flags)).entries.map(({ title }) => title);

  test('a revision bounds it by what it holds', async () => {
    const { repo } = threeTasks();
    const commits = [];
    for (const steps of ['tick One && commit', 'tick Two && commit --no-verify', 'tick Three && commit']) {
      await repo.run(steps);
      commits.push(repo.state.head);
    }
    const [one, two, three] = commits;
    expect(await logged(repo, '--since', one)).toEqual(['Two', 'Three']);
    expect(await logged(repo, '--since', two)).toEqual(['Three']);
    expect(await logged(repo, '--since', one, '--until', two)).toEqual(['Two']);
    expect(await logged(repo, '--since', 'today', '--until', one)).toEqual(['One']);
    expect(await logged(repo, '--since', three)).toEqual([]);
    repo.write('devlog.md', '');
    await repo.commit();
    expect(await logged(repo, '--until', one)).toEqual(['One']);
    expect((await repo.cli('log', '--since', two, '--until', one)).out).toContain('is before');
  });

  test.each([
    ['--since v9', 'nor a revision'],
    ['--all --since HEAD', '--all takes no revision'],
    ['--stats --by-epic', 'Give one of them'],
  ])('refuses %s', async (flags, cause) => {
    expect(await threeTasks().repo.cli('log', ...flags.split(' '))).toEqual({
      code: 2,
      out: expect.stringContaining(cause),
    });
  });

  test('--by-epic gives release notes, by rows or else by nesting', async () => {
    const box = new World();
    box.addRow('e-1', { type: 'epic', title: 'Export <CSV>' });
    box.addRow('t-1', { parent: 'e-1' });
    box.addRow('t-2', { parent: 't-1' });
    const repo = box.repo(
      '- [ ] Fixes #1 for @ana\n- [ ] PKB t-1 — Rows\n  - [ ] PKB t-2 — Commas\n- [ ] Docs\n  - [ ] Guide\n  - [ ] Film\n',
    );
    await repo.run('tick Fixes && tick Rows && tick Commas && tick Docs && tick Guide && tick Film ~ && commit');
    expect((await repo.ok('log', '--by-epic')).replaceAll('\u200b', '·')).toBe(
      '## Export \\<CSV\\>\n\n- Rows (t-1)\n- Commas (t-2)\n\n## Docs\n\n- Guide\n- Film (superseded)\n\n## Other changes\n\n- Fixes #·1 for @·ana\n',
    );
  });

  test('--all dates each repository’s rows by their ending', async () => {
    const { box, repo } = threeTasks();
    const modified = new Date().toISOString();
    const ended = '**2001-01-01 12:00 UTC**\n\n## Completion Evidence\n\nDone';
    box.addRow('w-1', { status: 'done', tags: ['repo:web'], modified });
    box.addRow('w-2', { status: 'done', tags: ['repo:web'], modified }, ended);
    box.addRow('w-3', { status: 'merge_ready', tags: ['repo:web'], modified });
    box.addRow('w-4', { status: 'review', tags: ['repo:web'], modified });
    await repo.run('tick One && commit');
    expect((await repo.ok('log', '--all')).split('\n').slice(1, -1)).toEqual([
      '- Title of t-1 (t-1)',
      '- Title of w-1 (web, w-1)',
      '- Title of w-3 (web, not merged yet, w-3)',
    ]);
    expect(await logged(repo, '--all', '--until', '2001-02-01')).toEqual(['Title of w-2']);
  });
});
