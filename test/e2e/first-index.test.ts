import { readdirSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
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
