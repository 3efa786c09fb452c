import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Patience } from '../../../src/base/time.js';
import { GitHubBackend } from '../../../src/pkb/github/backend.js';
import { Pkb } from '../../../src/pkb/pkb.js';
import { GitHubStandIn } from './stand-in.mjs';

/** The test fails if anything that is sent or answered breaks GitHub's schemas. */
export function startHub(hub = new GitHubStandIn()) {
  onTestFinished(async () => {
    await hub.stop();
    expect(hub.faults).toEqual([]);
  });
  return hub.start();
}

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pkb-sync-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** One run, by default on a machine of its own. */
export function openHub(
  env,
  { name = 'acme/api', ms = Infinity, stateFolder = newFolder(), wrap = (it) => it, sleep = async (_) => {} } = {},
) {
  const patience = new Patience(ms);
  const backend = new GitHubBackend(`github:${name}`, { env, patience, stateFolder, sleep });
  return new Pkb(wrap(backend), { label: name, patience, dryRun: false });
}
