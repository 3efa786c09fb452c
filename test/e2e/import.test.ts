import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openPkb } from '../../src/pkb/open.js';
import { bead, GARDEN, GARDEN_ROWS, gardenIn, jsonl } from '../support/backlogs.js';
import { failing } from '../support/faults.js';
import { threeTasksInGit } from '../support/git-pkb.js';
import { openHub, startHub } from '../support/github/open.js';
import { CLI, Sandbox } from '../support/sandbox.js';
import { repoOver, SERVERS, serve } from '../support/server.js';
import { World } from '../support/world.js';

const BEADS = '.beads/issues.jsonl';
const inFolder = (box) => gardenIn(openPkb(box.pkb, { root: box.root, commonDir: box.root, settings: new Map() }, {}));

test('init points to the tracker, and an import that is killed is finished by the next', async () => {
  const box = new Sandbox();
  const repo = box.emptyRepo();
  repo.write(BEADS, GARDEN);
  expect(repo.ok('init', '--pkb', box.pkb)).toMatch(/from beads, run `.* import \.beads\/issues\.jsonl`/);
  expect(repo.trySh('mkdir empty && pkb-sync import empty').out).toContain('Found no files of beads');
  const fault = failing({ code: 'KILL', under: box.pkb, at: 4, counter: join(box.root, 'count') });
  expect([repo.with(fault).cli('import', '--closed').code, (await inFolder(box)).length]).toEqual([null, 3]);
  repo.sh('rm -r .git/pkb-sync/import.lock');
  const again = repo.run(process.execPath, [CLI, 'import', '-', '--closed', '--json'], GARDEN);
  expect([JSON.parse(again.stdout).already, await inFolder(box)]).toEqual([3, GARDEN_ROWS]);
  expect([repo.json('show', 'g-3').title, repo.json('board').done]).toEqual(['Dig', []]);
});

test('a git PKB gets one push', async () => {
  const { repo, pkb } = threeTasksInGit();
  repo.write(BEADS, GARDEN);
  expect(pkb.connections(repo, (traced) => traced.ok('import', '--closed'))).toEqual(['fetch', 'push']);
  expect(await inFolder(pkb.refresh())).toEqual(GARDEN_ROWS);
});

test.each(SERVERS.filter(({ transport }) => transport === 'http'))('the $generation server', async (kind) => {
  const box = new Sandbox();
  const repo = repoOver(box, (await serve(box, kind)).location, '# Todo\n');
  repo.write(BEADS, GARDEN);
  const { out } = await repo.cli('import');
  expect(await inFolder(box)).toEqual([]);
  await repo.run(/`(.*)`/.exec(out)[1]);
  for (const already of [0, 6])
    expect(await repo.json('import', '--closed', '--parent', 'Backlog')).toMatchObject({ already });
  expect([await inFolder(box), (await repo.json('show', 'g-3')).title]).toEqual([GARDEN_ROWS, 'Dig']);
});

test('GitHub Issues, where a long description goes on in notes', async () => {
  const hub = await startHub();
  const world = new World();
  const long = bead('g-7', { description: `${'word '.repeat(9000)}end` });
  const repo = world.repo('# Todo\n', { [BEADS]: GARDEN + jsonl(long) });
  world.open = () => openHub(hub.env());
  for (const already of [0, 7]) expect(await repo.json('import', '--closed')).toMatchObject({ already });
  expect(await gardenIn(world.open())).toEqual([...GARDEN_ROWS, 'g-7 Title g-7 queued']);
  expect((await repo.json('show', 'g-7')).rowNotes.map(({ text }) => text)).toContainEqual(
    expect.stringMatching(/end$/),
  );
});
