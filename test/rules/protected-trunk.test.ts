// What a branch changes in todo.md under `done: merge`. test/slow/protected-trunk.test.ts has git merge the results.
import { expect, test } from 'vitest';
import { withClosingLine } from '../../src/todo/insert.js';
import { readTodo } from '../../src/todo/parse.js';
import { count } from '../support/samples.js';
import { World } from '../support/world.js';

const CONFIG = 'done: merge\ndevlog: devlog/{month}/{entry}.md\n';

/** In an outline, `A` is an open task, `xA` a ticked one, `.A` a subtask, `#` a heading and `END` the closing line. */
function outlineOf(text) {
  const lines = text.split('\n').filter((line) => /^#|\[.\]|<!-- Add/.test(line));
  return lines
    .map((line) => line.replace(/^<.*/, 'END').replace(/^#.*/, '#'))
    .map((line) => line.replace(/^( *)- \[(.)\] (?:PKB \S+ — )?/, (_, indent, mark) => (indent && '.') + mark.trim()))
    .join(' ');
}

/** Each ticked task was ticked in a pull request that has been merged. The clone is on the branch `pr`. */
async function team(outline, note = '') {
  const box = new World();
  const words = outline.split(' ');
  const items = words.map((word) => {
    const [, dot, title] = /^(\.?)x?(.*)/.exec(word);
    if (title === '#') return '## Later\n';
    box.addRow(`${title}-1`, { title });
    return `${dot && '  '}- [ ] PKB ${title}-1 — ${title}\n${title === 'A' ? note : ''}`;
  });
  const repo = box.repo(withClosingLine(readTodo(items.join('\n'), 'todo.md')).text, { '.pkb-sync.yaml': CONFIG });
  const merge = async (clone, line, branch) => {
    await clone.run(`branch main && pull && branch ${branch} && ${line} && push`);
    box.squash(branch, box.database.commits.get(clone.state.head).message);
    return clone.run('branch main && pull-and-land');
  };
  const ticks = words.flatMap((word) => /^\.?x(.*)/.exec(word)?.[1] ?? []).map((title) => `tick ${title}`);
  if (ticks.length > 0) await merge(repo, `${ticks.join(' && ')} && commit`, 'earlier');
  await repo.run('branch pr');
  return { box, repo, merge };
}

const devlogOf = (repo) =>
  repo
    .workFiles()
    .filter((name) => name.startsWith('devlog/'))
    .map((name) => repo.read(name))
    .join('');

test.each([
  ['xA B xC xD E xF G', 'tick E', 'xA B xE xF G END'],
  ['xA B C', 'tick C', 'xA B xC END'],
  ['xA B xC D', 'tick B && commit && tick D', 'xB xD END'],
  ['A B', 'tick A && commit && tick B', 'xA xB END'],
  ['xA .xS .xT B', 'tick B', 'xB END'],
  ['xA P .xS .T .xU B', 'tick T', 'xA P .xT .xU B END'],
  ['P .xS .xT B', 'tick B', 'P .xS .xT xB END'],
  ['xA P .xS', 'tick P', 'xP .xS END'],
  ['P .xS .xT .xU B', 'tick P', 'xP .xU B END'],
  ['P B', 'pkb-sync add N --parent P-1 && commit && tick N', 'P .xN B END'],
  ['P B', 'pkb-sync add N --parent P-1 && commit && tick N && commit && tick P', 'xP B END'],
  ['xA # B', 'tick B', 'xA # xB END'],
  ['xA B', 'tick B ~', '~B END'],
  ['xA B', 'tick B -', 'xA -B END'],
  ['xA B', 'pkb-sync pull B-1', 'xA B END'],
  ['xA B C', 'pkb-sync pull B-1 && pkb-sync add N && commit && tick B', 'N xB C END'],
  ['A B C', 'tick B && commit && pkb-sync add N && pkb-sync add O', 'A N O xB C END'],
  ['A P .S .T B', 'tick T && pkb-sync add N --parent P-1', 'A P .S .N .xT B END'],
  ['A P .S .T B', 'tick T && pkb-sync add N', 'A N P .S .xT B END'],
  ['P B', 'pkb-sync pull P-1 && pkb-sync add N --parent P-1 && pkb-sync add O --parent P-1', 'P .N .O B END'],
  ['P .S .T B', 'pkb-sync pull P-1 && pkb-sync add N --parent P-1', 'P .S .N .T B END'],
  ['P .S B', 'pkb-sync add N --parent P-1 && pkb-sync add O', 'P .S .N B O END'],
  ['A xB', 'pkb-sync pull row-1 && pkb-sync add N', 'A xB N END Row'],
  ['A xB', 'pkb-sync pull row-1 && commit && tick Row', 'A xB END'],
])('in %s, `%s` gives %s', async (before, line, after) => {
  const { box, repo } = await team(before);
  box.addRow('row-1', { title: 'Row' });
  await repo.run(`${line} && commit`);
  expect([outlineOf(repo.show()), repo.dirty()]).toEqual([after, '']);
  expect(await repo.kinds()).not.toContain('dropped');
});

test('a branch leaves alone the lines that another has taken out or ticked since it began', async () => {
  const { box, repo, merge } = await team('xA B C');
  await merge(box.clone('mate'), 'tick B && commit', 'other');
  await repo.run('branch main && pull && branch pr && tick C && commit');
  expect(outlineOf(repo.show())).toBe('xA B xC END');
});

test('a task that is reworded or linked as it is ticked keeps its line, and takes out those above', async () => {
  const { repo, merge } = await team('A');
  repo.replace('<!--', '- [ ] Write the guide\n\n- [ ] Local\n\n<!--');
  await repo.run('commit && branch main && fast-forward pr && push');
  await merge(repo, 'tick A && commit', 'first');
  await repo.run('branch next && pkb-sync link Local && tick Local && tick guide');
  repo.replace('guide', 'guide today');
  await repo.commit();
  expect(readTodo(repo.show(), '').tasks.map(({ title }) => title)).toEqual(['Write the guide today', 'Local']);
});

test("a web editor's tick gets its entry from the one branch that takes its line out", async () => {
  const { box, repo, merge } = await team('A B C D');
  await repo.run('tick A && commit --no-verify && push --no-verify');
  box.squash('pr');
  const mate = box.clone('mate');
  for (const title of ['D', 'C']) {
    await merge(mate, `tick ${title} && commit && pkb-sync sync && commit`, title);
    expect([devlogOf(mate).includes('PKB A-1'), await mate.kinds('status')]).toEqual([false, []]);
  }
  await merge(mate, 'tick B && commit', 'B');
  expect([outlineOf(mate.read()), count(devlogOf(mate), 'PKB A-1')]).toEqual(['xB xC xD END', 1]);
  expect([box.status('A-1'), box.evidenceCount('A-1')]).toEqual(['done', 1]);
});

test.each(['commit', 'commit --no-verify'])(
  'a revert queues only its own row, and a line that it brings back, ticked by `%s`, needs no check',
  async (commit) => {
    const { box, repo, merge } = await team('A B C', '  - verify: `has proof`\n');
    await repo.run(`touch proof && tick A && pkb-sync verify A-1 && ${commit} && push --no-verify`);
    box.squash('pr');
    await repo.run('branch main && pull-and-land');
    await merge(repo, 'tick B && commit', 'next');
    const mate = box.clone('mate', { hasPkb: false });
    await mate.run('branch undo && revert');
    expect([outlineOf(mate.read()), (await mate.json('check', '--base', 'origin/main')).drift]).toEqual([
      'xA B C END',
      [],
    ]);
    expect(await merge(repo, 'revert', 'undo')).toMatch(/^.*B-1 queued again.*\n$/);
    expect([['A-1', 'B-1'].map(box.status), await repo.kinds('status')]).toEqual([['done', 'queued'], []]);
    await merge(repo, 'tick B && commit', 'again');
    expect([outlineOf(repo.read()), count(devlogOf(repo), 'PKB A-1')]).toEqual(['xB C END', 1]);
    expect(box.commandsRun).toEqual(['has proof']);
  },
);
