import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { firstFix, lacks, PROJECT, put, Repo, Sandbox, THREE_TASKS } from '../support/sandbox.js';

/** A tarball whose hooks say its version. It does without husky, so that no registry is asked. */
function pack(box, version) {
  const folder = join(box.root, version, 'package');
  const { scripts, devDependencies, dependencies, ...manifest } = JSON.parse(
    readFileSync(join(PROJECT, 'package.json'), 'utf8'),
  );
  put(join(folder, 'package.json'), JSON.stringify({ ...manifest, version }));
  for (const name of ['dist', 'hooks']) cpSync(join(PROJECT, name), join(folder, name), { recursive: true });
  const source = new Repo(box, folder);
  source.append('dist/hook.cjs', `\nconsole.error('program ${version}');`);
  source.append('hooks/lib', `# scripts ${version}\n`);
  source.sh(`tar -czf ../../${version}.tgz -C .. package`);
  return `../${version}.tgz`;
}

const MANAGERS = [
  ['pnpm', 'pnpm add --offline -D ', 'pnpm exec pkb-sync'],
  ['yarn', 'touch yarn.lock && YARN_ENABLE_NETWORK=0 yarn add -D pkb-sync@file:', 'yarn pkb-sync'],
];

for (const [tool, add, run] of MANAGERS) {
  test.skipIf(lacks(tool))(`under ${tool}, the hooks and their fixes work, and follow an upgrade`, () => {
    const box = new Sandbox();
    box.env.PATH = process.env.PATH;
    box.env.YARN_ENABLE_TELEMETRY = '0';
    box.env.npm_config_update_notifier = 'false';
    for (const id of ['t-1', 't-2', 't-3']) box.addRow(id);
    const repo = box.emptyRepo();
    repo.write('package.json', '{"name":"app"}');
    repo.write('.gitignore', 'node_modules\n.yarn\n.pnp.*\n');
    repo.write('.git/hooks/commit-msg', '#!/bin/sh\n', 0o755);
    repo.write('todo.md', THREE_TASKS);
    repo.sh(`${add}${pack(box, '1.0.0')} && ${run} init --pkb '${box.pkb}'`);
    repo.tick('One');
    expect([repo.commit(), box.status('t-1')]).toEqual([expect.stringContaining('program 1.0.0'), 'done']);

    repo.sh(add + pack(box, '2.0.0'));
    repo.tick('Two', '~');
    expect(repo.commit()).toContain('program 2.0.0');
    expect(repo.read('.git/pkb-sync/hooks/lib')).toContain('# scripts 2.0.0');
    repo.sh(firstFix(repo.push().out));
    expect([repo.push().code, repo.trySh(`${run} doctor`).code]).toEqual([0, 0]);
  });
}

test('doctor notices that the hooks run another version', () => {
  const box = new Sandbox();
  const repo = box.repo('# Todo\n');
  pack(box, '1.0.0');
  repo.replace(PROJECT, join(box.root, '1.0.0/package'), '.git/pkb-sync/hooks/program');
  expect(repo.cli('doctor')).toMatchObject({ code: 1, out: expect.stringContaining('another version of pkb-sync') });
  repo.ok('doctor', '--fix');
});
