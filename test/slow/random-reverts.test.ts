// Work, tidying and reverts of any of them, mostly with no hook. The model knows only whose code the trunk holds.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Host, WAYS } from '../support/host.js';
import { Sandbox } from '../support/sandbox.js';

const RUNS = process.env.PKB_SYNC_TEST_LONG ? 200 : 4;
/** The last has no line until it is ticked. */
const IDS = ['a-1', 'b-1', 'c-1'];
const TODO = '- [ ] PKB a-1 — Task\n\n# More\n\n- [ ] PKB b-1 — Task\n\n# New\n\n';
const rewrite = (script) => `sed '${script}' todo.md >new && mv new todo.md`;
const commit = (title) => `git add -A && git commit -qm '${title}'`;

const work = ({ id }, at) => {
  const tick = `if grep -q ${id} todo.md; then ${rewrite(`/${id}/s/\\[ ]/[x]/`)}; else echo '- [x] PKB ${id} — Task' >>todo.md; fi`;
  return `test ! -f ${id}.txt && echo ${at} >${id}.txt && ${tick} && ${commit(`Work on ${id}`)}`;
};
/** By name: a pull request's commit. One that does not apply, or conflicts, is dropped. */
const CHANGES = {
  work,
  tidy: ({ id, hasCode }, at) =>
    `grep -q 'x] PKB ${id}' todo.md && ${rewrite(`/${id}/d`)} && ${hasCode ? `touch other-${at}` : 'true'} && ${commit(`Tidy ${id}`)}`,
  revert: ({ back }) => `git merge-base --is-ancestor start HEAD~${back + 1} && git revert --no-edit -m1 HEAD~${back}`,
};
const step = fc.record({
  name: fc.constantFrom('work', 'work', 'work', 'tidy', 'log', 'revert', 'revert', 'revert', 'revert'),
  id: fc.constantFrom(...IDS),
  way: fc.constantFrom(...WAYS),
  back: fc.constantFrom(0, 0, 1, 2),
  hasCode: fc.boolean(),
  seenBy: fc.constantFrom('nobody', 'pull', 'pull', 'fresh clone'),
});

test.each(Array.from({ length: RUNS }, (_, at) => at + 1))(
  "a row is done exactly while the trunk holds its work's code, through random history %i",
  (seed) => {
    const box = new Sandbox();
    for (const id of IDS) box.addRow(id, { title: 'Task' });
    const repo = box.repo(TODO, { files: { '.pkb-sync.yaml': `done: ${seed % 2 ? 'merge' : 'commit'}\n` } });
    const [cloud, host, done] = [box.clone('cloud', '--template='), new Host(box), []];
    cloud.git('tag', 'start');
    for (const [at, each] of fc.sample(step, { seed, numRuns: 16, unbiased: true }).entries()) {
      if (each.name === 'log')
        repo.sh('git pull -q && pkb-sync sync && git add -A && git commit -qm Log --allow-empty && git push -q');
      else {
        cloud.sh('git fetch -q && git reset -q --hard && git switch -qC pr origin/main');
        if (cloud.trySh(`${CHANGES[each.name](each, at)} && git push -q origin pr`).code !== 0) continue;
        expect(host.accept('pr', each.way).code).toBe(0);
      }
      done.push(JSON.stringify(each));
      if (each.seenBy === 'nobody') continue;
      if (each.seenBy === 'fresh clone')
        box.clone(`ci-${at}`, '--no-local').sh(`pkb-sync init --pkb ${box.pkb} && pkb-sync sync`);
      else repo.sh('git pull -q && pkb-sync ready');
      const code = host.repo.sh('git fetch -q && git ls-tree --name-only origin/main');
      expect(
        IDS.map((id) => box.status(id)),
        done.join('\n'),
      ).toEqual(IDS.map((id) => (code.includes(id) ? 'done' : 'queued')));
    }
    expect(done.length).toBeGreaterThan(0);
  },
);
