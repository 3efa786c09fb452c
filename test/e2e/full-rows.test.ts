import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MAX_FILE_BYTES } from '../../src/base/text.js';
import { openPkb } from '../../src/pkb/open.js';
import { threeTasksInGit } from '../support/git-pkb.js';
import { Sandbox, threeTasks } from '../support/sandbox.js';
import { serve } from '../support/server.js';

function fill(box, id, room) {
  box.addRow(id, {}, 'Aim\n\n');
  box.addRow(id, {}, `Aim\n\n${'x'.repeat(MAX_FILE_BYTES - statSync(box.rowPath(id)).size - room)}`);
}

test.each(['a folder', 'a git remote'])('%s refuses a write that would take a row over the limit', (kind) => {
  const { box, repo, pkb } = kind === 'a folder' ? threeTasks() : threeTasksInGit();
  fill(box, 't-1', 1000);
  fill(box, 't-2', 10);
  pkb?.publish();
  const before = box.rowText('t-1');
  for (const args of [
    ['note', 't-1'],
    ['edit', 't-1', '--goal'],
  ])
    expect(repo.cli(...args, 'é'.repeat(600))).toMatchObject({ code: 1, stderr: expect.stringContaining('10 MB') });
  pkb?.refresh();
  expect(box.rowText('t-1') === before).toBe(true);

  for (const word of ['One', 'Two']) repo.tick(word);
  repo.commit();
  expect(repo.push()).toMatchObject({ code: 1, out: expect.stringMatching(/t-2\.md is left as it was.*10 MB/) });
  pkb?.refresh();
  expect([box.status('t-1'), box.status('t-2')]).toEqual(['done', 'queued']);
  box.addRow('t-2');
  pkb?.publish();
  expect(repo.push().code).toBe(0);
  pkb?.refresh();
  expect(box.status('t-2')).toBe('done');
});

test('a server is sent no such write', async () => {
  const box = new Sandbox();
  fill(box, 't-1', 1000);
  const { location } = await serve(box);
  const pkb = openPkb(location, { root: box.root, commonDir: box.root, settings: new Map() });
  const [row, text] = [await pkb.get('t-1'), 'é'.repeat(600)];
  const release = { status: 'review', summary: 'a', evidence: text, sessionId: 's', followUps: [] };
  for (const write of [
    () => pkb.note(row, text),
    () => pkb.writeTransition(row, { kind: 'complete', evidence: text }),
    () => pkb.patch(row, { goal: text }),
    () => pkb.writeTransition(row, { kind: 'release', release }),
  ])
    await expect(write()).rejects.toThrow("over a task's limit");
  await pkb.writeTransition(row, { kind: 'complete', evidence: 'Short' });
  expect((await pkb.get('t-1')).status).toBe('done');
  await pkb.close();
});
