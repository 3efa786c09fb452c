import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { openPkb } from '../../src/pkb/open.js';
import { testContract } from '../pkb/contract.js';
import { Repo, Sandbox } from '../support/sandbox.js';

// The remote is the sandbox itself, and a push updates its files, so the contract sees only what the remote has.
testContract(
  { generation: 'git' },
  () => new Sandbox(),
  async (box) => {
    const [remote, user] = [new Repo(box, box.root), new Sandbox()];
    const commit = 'git add -A -- . ":!home" ":!bin" && git commit -qm rows';
    symlinkSync('pkb/tasks', join(box.root, 'tasks'));
    remote.sh(`git init -q --template= && git config receive.denyCurrentBranch updateInstead && ${commit}`);
    for (const name of ['addRow', 'setStatus']) {
      const edit = box[name].bind(box);
      box[name] = (...args) => {
        edit(...args);
        remote.sh(commit);
      };
    }
    for (const [name, value] of Object.entries({ ...user.env, XDG_CONFIG_HOME: user.home })) vi.stubEnv(name, value);
    const pkb = openPkb(`git:${box.root}#main`, { root: user.root, commonDir: user.root, settings: new Map() });
    onTestFinished(async () => {
      await pkb.close();
      vi.unstubAllEnvs();
    });
    return pkb;
  },
);
