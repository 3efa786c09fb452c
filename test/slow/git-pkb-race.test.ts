import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GitPkb } from '../support/git-pkb.js';
import { count, put, Repo, Sandbox } from '../support/sandbox.js';

const [CLONES, ROUNDS] = process.env.PKB_SYNC_TEST_LONG ? [16, 3] : [8, 1];

/** The remote's end of a push. A clone's first pushes meet the faults that are listed in its home folder. */
const RECEIVE = `#!/bin/sh
fault=$(head -n 1 "$HOME/faults")
tail -n +2 "$HOME/faults" >"$HOME/rest" && mv "$HOME/rest" "$HOME/faults"
case $fault in
  outage) exit 1 ;;
  killed-before) kill -9 "$(cat "$HOME/pid")"; exit 1 ;;
  killed-after | reply-lost) export FAULT=$fault ;;
esac
exec git receive-pack "$@"
`;
const ON_UPDATE = `#!/bin/sh
[ "$1" = committed ] && [ -n "$FAULT" ] || exit 0
echo "$FAULT" >>"$HOME/met"
[ "$FAULT" = reply-lost ] || kill -9 "$(cat "$HOME/pid")"
kill -9 $PPID
`;
const FAULTS = ['outage', 'killed-before', 'killed-after', 'reply-lost'];

test(`${CLONES} clones pull, tick and release at once, through kills and outages`, { timeout: 900_000 }, async () => {
  const box = new Sandbox();
  const ids = Array.from({ length: CLONES * ROUNDS }, (_, at) => `t-${at + 10}`);
  for (const id of ids) box.addRow(id);
  box.addRow('t-all1', { status: 'inbox' });
  const first = box.repo('- [ ] Everyone ticks this (PKB t-all1)\n', { pkb: 'git:origin' });
  const pkb = new GitPkb(box);
  pkb.publish();
  put(join(box.root, 'receive'), RECEIVE, 0o755);
  put(join(box.remote, 'hooks/reference-transaction'), ON_UPDATE, 0o755);
  first.git('config', 'remote.origin.receivepack', join(box.root, 'receive'));

  const work = async (at) => {
    const home = join(box.root, `home-${at}`);
    put(join(home, '.gitconfig'), readFileSync(join(box.home, '.gitconfig')));
    first.sh(`cp -RP . ../clone-${at}`);
    const clone = new Repo(box, join(box.root, `clone-${at}`), { HOME: home, AOPS_SESSION_ID: `clone-${at}` });
    const untilDone = async (command, fault) => {
      // A fault that needs the push to get through stays until one does.
      put(join(home, 'faults'), fault ? `${fault}\n`.repeat(FAULTS.indexOf(fault) < 2 ? 1 : 99) : '');
      for (let tries = 1; ; tries++) {
        const { code, out } = await clone.start(`echo $$ >"$HOME/pid"; exec pkb-sync ${command}`);
        if (code === 0) return out;
        if (tries === 5) throw new Error(`clone-${at}: ${command}: ${out}`);
        put(join(home, 'faults'), '');
      }
    };
    const pulled = [];
    for (let round = 0; round < ROUNDS; round++) {
      const turn = (at + round * 3) % 8;
      const id = /Pulled (t-\d+)/.exec(await untilDone('pull', FAULTS[turn]))[1];
      pulled.push([id, `clone-${at}`]);
      clone.tick(id);
      if (round === 0) clone.tick('Everyone');
      put(join(home, 'faults'), '');
      expect((await clone.start('git add -A && git commit -qm work')).code).toBe(0);
      await untilDone(`release ${id} --summary 'By clone-${at}'`, FAULTS[turn - 4]);
    }
    if (ROUNDS > 1) await untilDone(`note t-all1 'From clone-${at}.'`, 'reply-lost');
    return pulled;
  };
  const pulled = (await Promise.all(Array.from({ length: CLONES }, (_, at) => work(at)))).flat();

  expect(pulled.map(([id]) => id).sort()).toEqual(ids);
  pkb.refresh();
  const history = pkb
    .log('%B')
    .filter((line) => !line.endsWith(' more'))
    .join('\n');
  for (const [id, session] of pulled) {
    expect(box.row(id)).toMatchObject({ status: 'done', session_id: session, release_summary: `By ${session}` });
    expect(box.row(id).tags).toHaveLength(1);
    expect([count(box.rowText(id), '## Release'), box.evidenceCount(id)]).toEqual([1, 0]);
    const holders = pkb.folder.git('log', '-p', '--format=', '--', `tasks/${id}.md`).match(/^\+session_id: .*/gm);
    expect(holders).toEqual([`+session_id: ${session}`]);
    expect(count(history, `Release ${id} as done`)).toBe(1);
  }
  expect([box.evidenceCount('t-all1'), count(history, 'Complete t-all1')]).toEqual([1, 1]);
  const notes = box.rowText('t-all1').match(/From clone-\d+/g) ?? [];
  expect([notes.length, new Set(notes).size]).toEqual(ROUNDS > 1 ? [CLONES, CLONES] : [0, 0]);
  expect(pkb.folder.git('rev-list', '--merges', 'HEAD')).toBe('');
  expect(new Set(first.sh('cat ../home-*/met').trim().split('\n'))).toEqual(new Set(['killed-after', 'reply-lost']));
});
