import { expect, test } from 'vitest';
import { World } from '../support/world.js';

function start(todo = '# Todo\n', files = {}) {
  const box = new World();
  const repo = box.repo(todo, files);
  const titleOf = (id) => box.row(id).title;
  const order = () =>
    [...box.rows.values()].flatMap(({ fields: { title, depends_on } }) =>
      depends_on ? `${title} < ${depends_on.map(titleOf).join(' + ')}` : [],
    );
  return { box, repo, order, lines: () => repo.read().replace(/PKB \S+ — /g, '') };
}

const PLAN = `# Shed

- [ ] 1. Base #outside
  Keep it level.
  - [ ] 1.1 Dig
    - verify: \`has hole\`
  - [ ] 1.2 Pour (after: 1.1)

    Two bags will do.
- [x] Choose a spot
- [ ] Walls (depends on 1, Choose a spot)
- [-] Paint (after: Walls)
`;

test.each([
  ['clean', PLAN],
  ['with CRLF, a BOM and stars', `\ufeff${PLAN.replaceAll('\n', '\r\n').replaceAll('- ', '* ')}`],
])('a plan, %s, gets rows and lines, and a second run takes only what is new', async (_, text) => {
  const { box, repo, order, lines } = start(undefined, { 'plan.md': text });
  const before = box.snapshot();
  expect([(await repo.json('import', 'plan.md', '--dry-run')).lines.count, box.snapshot()]).toEqual([5, before]);
  await repo.ok('import', 'plan.md');
  expect(lines()).toBe(
    '# Todo\n\n- [ ] 1. Base #outside\n  - [ ] 1.1 Dig\n    - verify: `has hole`\n  - [ ] 1.2 Pour\n- [ ] Walls\n- [-] Paint\n',
  );
  expect(order()).toEqual(['1.2 Pour < 1.1 Dig', 'Walls < 1. Base #outside', 'Paint < Walls']);
  expect(await repo.json('show', 'Pour')).toMatchObject({
    description: expect.stringMatching(/Two bags/),
    parent: { title: expect.stringMatching(/Base/) },
  });
  expect((await repo.json('ready', '--tag', 'outside')).rows).toMatchObject([{ title: '1.1 Dig' }]);
  await repo.run(
    'pkb-sync edit Walls --title Sides && touch hole && pkb-sync verify Dig && tick Dig && commit && push',
  );

  repo.write('plan.md', `${PLAN.replace('- [x]', '  - [ ] 1.3 Cure (after: 1.2)\n- [x]')}- [ ] Roof (after: Walls)\n`);
  expect(await repo.json('import', 'plan.md')).toMatchObject({ already: 5, lines: { count: 2 } });
  expect([box.rows.size, order().slice(3)]).toEqual([7, ['1.3 Cure < 1.2 Pour', 'Roof < Sides']]);
  expect(lines()).toContain('  - [ ] 1.2 Pour\n  - [ ] 1.3 Cure\n- [ ] Sides\n- [-] Paint\n- [ ] Roof\n');
});

test('rows that a killed run left get their lines', async () => {
  const { box, repo } = start();
  await repo.ok('import', '--text', PLAN);
  const whole = repo.read();
  repo.write('todo.md', '# Todo\n');
  await repo.ok('import', '--text', PLAN);
  expect([box.rows.size, repo.read()]).toEqual([5, whole]);
});

test('a file that is moved holds the same plan, and one that is written anew holds another', async () => {
  const { box, repo } = start(undefined, { 'a.md': '- [ ] Login\n- [ ] Write tests\n' });
  await repo.run('pkb-sync import a.md && tick Login && tick tests && commit');
  repo.write('b.md', repo.read('a.md'));
  repo.write('a.md', '- [ ] Export\n- [ ] Write tests\n');
  await repo.run('pkb-sync import b.md && pkb-sync import a.md && pkb-sync import a.md');
  expect([...box.rows.keys()].map(box.status)).toEqual(['done', 'done', 'queued', 'queued']);
});

test("a title is the plan's own task first, then this repository's one open task, and never a part of one", async () => {
  const { box, repo } = start();
  const titles = { a: 'Dig', b: 'Dig and Pour', c: 'Twin', d: 'Twin', e: 'Walls' };
  for (const [id, title] of Object.entries(titles)) box.addRow(`${id}-1`, { title });
  box.addRow('f-1', { title: 'Walls', status: 'done' });
  box.addRow('g-1', { title: 'Theirs', tags: ['repo:web'] });
  for (const [name, words] of [
    ['Twin', 'several tasks in the PKB: c-1, d-1'],
    ['Wall', 'no task in this file or in the PKB'],
    ['Theirs', 'no task'],
  ])
    expect(await repo.cli('import', '--text', `- [ ] A (after: ${name})\n`)).toEqual({
      code: 2,
      out: expect.stringContaining(words),
    });
  await repo.ok('import', '--text', '- [ ] Dig\n- [ ] Pour\n- [ ] A (after: Dig and Pour)\n- [ ] B (after: Walls)\n');
  const needs = async (title) => (await repo.json('show', title)).waitsFor.map(({ id }) => id);
  expect([await needs('A'), await needs('B')]).toEqual([
    [expect.stringMatching(/^task_/), expect.stringMatching(/^task_/)],
    ['e-1'],
  ]);
});

test('two plans may share a title', async () => {
  const { box, repo } = start();
  await repo.ok('import', '--text', '- [ ] Login\n- [ ] Write tests\n');
  await repo.ok('import', '--text', '- [ ] Export\n- [ ] Write tests\n');
  await repo.ok('import', '--text', '- [ ] Write tests\n');
  expect(box.rows.size).toBe(5);
});

test.each([
  ['T001 A\nT002 B\nT003 C (after: T001, t002)', ['T003 C < T001 A + T002 B']],
  ['T001 A\nT002 B\nT003 C (depends on T001-T002)', ['T003 C < T001 A + T002 B']],
  ['Cut, fold and glue\nB (after: Cut, fold and glue)', ['B < Cut, fold and glue']],
  ['A (after: "B" and C)\nB\nC', ['A < B + C']],
  ['A (after lunch)\nExplain `(after: X)`', []],
  ['A (after: old-1)', ['A < Title of old-1']],
  ['A\nB (after: A, "title of old-1")', ['B < A + Title of old-1']],
  [
    'T001 A\nT002 [P] B\nT003 [P] C\nT004 D',
    ['T002 [P] B < T001 A', 'T003 [P] C < T001 A', 'T004 D < T002 [P] B + T003 [P] C'],
  ],
])('import and link read the same order in %j', async (tasks, expected) => {
  const text = tasks.replace(/^/gm, '- [ ] ');
  for (const args of [
    ['import', '--text', text],
    ['link', 'work.md'],
  ]) {
    const { box, repo, order } = start(undefined, {
      'work.md': text,
      '.pkb-sync.yaml': 'todo: todo.md\nkeep: work.md\n',
    });
    box.addRow('old-1');
    await repo.ok(...args);
    expect([order(), repo.read('work.md').replace(/PKB \S+ — | <!--.*?-->/g, '')]).toEqual([expected, text]);
  }
});

test.each([
  ['- [ ] A\n- [ ] B (after: Z)\n', ':2 comes after "Z", which names no task'],
  ['- [ ] A\n- [ ] A\n- [ ] B (after: A)\n', ':3 comes after "A", which names several tasks'],
  ['- [ ] A (after: B)\n- [ ] B (after: A)\n', ':2 makes a cycle'],
  ['- [ ] A\n  - [ ] B (after: A)\n', ':2 makes a cycle'],
])('%j is refused whole, by import and by link', async (text, words) => {
  const { box, repo } = start(text);
  for (const args of [
    ['import', '--text', text],
    ['link', '--all', '--epic'],
  ])
    expect(await repo.cli(...args)).toEqual({ code: 2, out: expect.stringContaining(words) });
  expect([box.rows.size, repo.dirty()]).toEqual([0, '']);
});

test.each([
  [['--text', '- [?] A\n'], 'input:1 has a mark'],
  [['--text', '- [ ] A\n  - verify: by eye\n'], 'input:2 has a verify: note'],
  [['--text', '- A\n'], 'start each task with'],
  [['todo.md'], '`pkb-sync link todo.md`'],
  [['none.md'], 'does not exist'],
])('import %j is refused', async (args, words) => {
  expect(await start('- [ ] A\n').repo.cli('import', ...args)).toEqual({
    code: 2,
    out: expect.stringContaining(words),
  });
});

test("link keeps spec-kit's phases in turn", async () => {
  const file = 'specs/001-a/tasks.md';
  const text = '## Phase 1\n\n- [ ] T001 [P] A\n- [ ] T002 [P] B\n\n## Phase 2\n\n- [x] T003 C\n- [ ] T004 [P] D\n';
  const { repo, order } = start(undefined, {
    [file]: text,
    '.pkb-sync.yaml': 'todo: todo.md\nkeep: specs/*/tasks.md\n',
  });
  await repo.ok('link', file, '--epic');
  expect(order()).toEqual(['T004 [P] D < T001 [P] A + T002 [P] B']);
});

test('a note that says more than a label is a dependency, and its words are kept', async () => {
  const text = '- [ ] T001 Test\n- [ ] T002 Ship (depends on T001 passing)\n';
  const [imported, linked] = [start(), start(text)];
  await imported.repo.ok('import', '--text', text);
  await linked.repo.ok('link', '--all');
  expect([imported.order(), linked.order(), (await imported.repo.json('show', 'Ship')).description]).toEqual([
    ['T002 Ship < T001 Test'],
    ['T002 Ship (depends on T001 passing) < T001 Test'],
    expect.stringContaining('T001 passing'),
  ]);
});

test("a phase in a note of spec-kit's refuses nothing", async () => {
  const { repo, order } = start();
  const out = await repo.ok('import', '--text', '- [ ] T001 [P] A\n- [ ] T002 B (depends on T001, Foundational)\n');
  expect([order(), out]).toEqual([
    ['T002 B < T001 [P] A'],
    expect.stringContaining('input:2 comes after "Foundational"'),
  ]);
});

test('a note stays on its line and out of the title, and holds once both ends are linked', async () => {
  const { repo, order, lines } = start('- [ ] Dig\n- [ ] Plant (after: Dig)\n- [ ] Mow (depends on the weather)\n');
  expect(await repo.ok('link', 'Plant', 'Mow')).toMatch(/makes no dependency[\s\S]*once it is linked too/);
  await repo.run('pkb-sync link 1 && commit && pkb-sync sync && pkb-sync edit Plant --title Sow && commit && push');
  expect([order(), lines(), (await repo.json('show', 'Mow')).title]).toEqual([
    ['Sow < Dig'],
    '- [ ] Dig\n- [ ] Sow (after: Dig)\n- [ ] Mow (depends on the weather)\n',
    'Mow (depends on the weather)',
  ]);
});
