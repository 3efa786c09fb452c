import { readdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { copyOf, threeTasksInGit } from '../support/git-pkb.js';
import { Sandbox } from '../support/sandbox.js';

test("init and install make a folder's index, so that the first commit need not", async () => {
  const box = new Sandbox();
  for (let n = 0; n < 30; n++) box.addRow(`t-${n}`);
  // Only files that have been still for a while are cached.
  await sleep(2100);
  const repo = box.emptyRepo();
  const folder = repo.path('.git/pkb-sync/rows');
  for (const command of ['init', 'install']) {
    repo.ok(command, '--pkb', box.pkb);
    expect(readdirSync(folder), command).toHaveLength(2);
    rmSync(folder, { recursive: true });
  }
});

test("a git PKB's first run makes its index, which misses no change of the same size in the same second", () => {
  const { box, repo, pkb } = threeTasksInGit();
  for (let n = 0; n < 30; n++) box.addRow(`r-${n}`);
  pkb.publish();
  repo.ok('ready');
  expect(repo.sh(`ls ${copyOf(repo)}/trees/*`)).toContain('rows.editions');
  for (const status of ['paused', 'queued', 'paused', 'queued']) {
    for (let n = 0; n < 30; n++) box.setStatus(`r-${n}`, status);
    pkb.publish();
    expect(repo.json('search', 'r-29', '--all').rows).toMatchObject([{ status }]);
  }
});
