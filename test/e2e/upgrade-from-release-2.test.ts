// test/fixtures/release-2 is what 0.2.0 stored, byte for byte but for its paths. It never changes.
// Its caches are left out, and so are the 400 rows whose ticks made it put old records away under settled/.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { digest } from '../../src/base/ids.js';
import { GitPkb } from '../support/git-pkb.js';
import { CLI, count, PROJECT, put, Sandbox, snapshot } from '../support/sandbox.js';

const RELEASE = join(PROJECT, 'test/fixtures/release-2');

/** Each row is named for its story. The git PKB's repository has `done: merge` and a devlog file for each entry. */
const STORED = {
  /** It was done before its tick, and was then queued by hand. Only settled/ knows. */
  Early: 'queued',
  Finished: 'done',
  Reopened: 'queued',
  /** Superseded, with the block waived. */
  Waived: 'queued',
  /** Ticked during an outage. */
  Waiting: 'queued',
  /** By the session `old`. */
  Claimed: 'in_progress',
  /** Ticked and released on the branch `pr`. */
  Handed: 'merge_ready',
  /** Claude Code's task 1 links it. */
  Native: 'queued',
  /** Its line and its row are known to have agreed. */
  Retitled: 'queued',
  /** Its commit's post-commit hook never ran. */
  Journalled: 'queued',
};

function releasedClone(kind) {
  const box = new Sandbox();
  const repo = box.emptyRepo();
  const copy = (from, to, mode?) => {
    for (const [name, bytes] of Object.entries(snapshot(join(RELEASE, from)))) {
      // A binding's file is named after its worktree.
      const path = name.replace(/old-\w+\.json/, `old-${digest(`old\n${repo.dir}`)}.json`);
      put(join(to, path), Buffer.from(bytes, 'latin1').toString().replaceAll('/sandbox', box.root), mode);
    }
  };
  repo.run('git', ['fast-import', '--quiet'], readFileSync(join(RELEASE, kind, 'history.fast-export'), 'utf8'));
  repo.sh('git push -q origin origin/main:refs/heads/main origin/pr:refs/heads/pr && git read-tree -u --reset HEAD~1');
  copy(`${kind}/work`, repo.dir);
  repo.git('add', 'todo.md');
  copy(`${kind}/pkb`, box.pkb);
  const remote = kind === 'git' ? new GitPkb(box) : null;
  remote?.publish();
  copy(`${kind}/git`, repo.path('.git'));
  copy('hooks', repo.path('.git/hooks'), 0o755);
  cpSync(join(PROJECT, 'hooks'), repo.path('.git/pkb-sync/hooks'), { recursive: true });
  repo.write('.git/pkb-sync/hooks/program', `${process.execPath}\n${PROJECT}\n`);

  const files = Object.keys(snapshot(join(box.pkb, 'tasks')));
  const idOf = (title) => /task_[0-9a-f]+/.exec(files.find((name) => name.includes(title.toLowerCase())))[0];
  const show = (title) => repo.json('show', idOf(title));
  const statuses = () => Object.fromEntries(Object.keys(STORED).map((title) => [title, show(title).status]));
  return { box, repo, remote, idOf, show, statuses };
}

describe.each(['folder', 'git'])('with a %s PKB that 0.2.0 wrote', (kind) => {
  test('every row, claim and hand-off shows as it was left', () => {
    const { repo, idOf, show, statuses } = releasedClone(kind);
    expect(statuses()).toEqual(STORED);
    expect(['Claimed', 'Handed', 'Finished'].map(show)).toMatchObject([
      { holder: { session: 'old' }, rowNotes: [{ text: 'Half way' }] },
      { handOff: { summary: 'Ready for review', pr: 'https://example.com/pull/1', branch: 'pr' } },
      { entry: { state: 'done', notes: [expect.stringContaining('a note')] } },
    ]);
    expect(repo.json('status')).toMatchObject({
      bindings: [{ pkbId: idOf('Claimed'), session: 'old' }],
      waiting: [{ pkbId: idOf('Waiting') }],
    });
  });

  test('the journal is finished, the tick sent and the waiver kept, and no reopened row is closed again', () => {
    const { box, repo, remote, idOf, statuses } = releasedClone(kind);
    repo.git('commit', '-q', '--allow-empty', '-m', 'next');
    expect([repo.dirty(), repo.push().code]).toEqual(['', 0]);
    repo.cli('sync');
    expect(statuses()).toEqual({ ...STORED, Waiting: 'done', Journalled: 'done' });
    remote?.refresh();
    expect(['Finished', 'Waiting', 'Journalled'].map((title) => box.evidenceCount(idOf(title)))).toEqual([1, 1, 1]);
    expect(count(repo.logged().join(), 'done Journalled')).toBe(1);
    expect(repo.json('status').drift.map(({ pkbId }) => pkbId)).not.toContain(idOf('Waived'));
  });

  test('the hand-off lands, the claim is given back, the native task completes, and a new title arrives', () => {
    const { box, repo, remote, idOf, show } = releasedClone(kind);
    repo.sh('git commit -q --allow-empty -m next && git merge -q --no-edit pr && git push -q --no-verify');
    repo.ok('unbind', '--session', 'old');
    const event = { hook_event_name: 'PostToolUse', session_id: 'old', tool_name: 'TaskUpdate' };
    const input = JSON.stringify({ ...event, tool_input: { taskId: '1', status: 'completed' } });
    repo.run(process.execPath, [CLI, 'hook', 'claude'], input);
    repo.commit();
    repo.git('push', '-q', '--no-verify');
    expect(['Handed', 'Claimed', 'Native'].map((title) => show(title).status)).toEqual(['done', 'queued', 'done']);

    remote?.refresh();
    put(box.rowPath(idOf('Retitled')), box.rowText(idOf('Retitled')).replaceAll('Retitled', 'Renamed'));
    remote?.publish();
    repo.cli('sync');
    expect(repo.read()).toContain(`${idOf('Retitled')} — Renamed`);
  });
});
