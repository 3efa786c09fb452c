import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { failing } from '../support/faults.js';
import { firstFix, put, threeTasks } from '../support/sandbox.js';

const tickAndCommit = (repo, word, mark?) => {
  repo.tick(word, mark);
  repo.commit();
};

/** Each makes one blocking finding, and may give back the repository to push from. */
const BLOCKS = {
  'unsynced: the PKB is read-only': (box, repo) => {
    const readOnly = repo.with(failing({ code: 'EROFS', under: box.pkb }));
    tickAndCommit(readOnly, 'One');
    return readOnly;
  },
  'unreachable: the PKB is away': (box, repo) => {
    box.outage();
    repo.tick('Two');
    tickAndCommit(repo, 'One');
  },
  'undecided: superseded': (_, repo) => tickAndCommit(repo, 'One', '~'),
  'undecided: absorbed with its child': (box, repo) => {
    box.addRow('t-2', { parent: 't-1' });
    repo.tick('Two', '>');
    tickAndCommit(repo, 'One', '>');
  },
  'undecided: superseded with an open child': (box, repo) => {
    box.addRow('t-9', { parent: 't-1' });
    tickAndCommit(repo, 'One', '~');
  },
  'undecided: superseded by a row that the PKB lacks': (_, repo) => {
    repo.replace('One', 'One <!-- pkb-by: t-77 -->');
    tickAndCommit(repo, 'One', '~');
  },
  'open-children: whose title names its parent': (box, repo) => {
    box.addRow('t-2', { parent: 't-1' });
    repo.replace('Two', 'Follow-up to t-1');
    tickAndCommit(repo, 'One');
  },
  'open-children: in todo.md': (_, repo) => {
    repo.replace('a note', '[ ] A step');
    tickAndCommit(repo, 'One');
  },
  'open-children: in the PKB': (box, repo) => {
    box.addRow('t-9', { parent: 't-1' });
    tickAndCommit(repo, 'One');
  },
  'unknown-id: open': (_, repo) => {
    repo.append('todo.md', "- [ ] It's odd <!-- pkb: -x$(y)' -->\n");
    repo.commit();
  },
  'unknown-id: archived': (_, repo) => {
    repo.append('todo.md', '- [x] PKB t-9 Typo\n');
    repo.commit();
  },
  'duplicate-id: one ticked': (_, repo) => {
    repo.append('todo.md', '- [x] PKB t-1 Again\n');
    repo.commit();
  },
  'reverted: by revert': (_, repo) => {
    tickAndCommit(repo, 'One');
    repo.git('revert', '--no-edit', 'HEAD');
  },
  'reverted: by revert of a pushed tick, with the ledger lost': (_, repo) => {
    tickAndCommit(repo, 'One');
    repo.sh('git push -q && git revert --no-edit HEAD && rm .git/pkb-sync/ledger.json');
  },
  'reverted: by reset': (_, repo) => {
    tickAndCommit(repo, 'One');
    repo.sh('git reset -q --hard HEAD~1 && git commit -q --allow-empty -m other');
  },
  'reverted: by amend': (_, repo) => {
    tickAndCommit(repo, 'One');
    repo.sh('git checkout HEAD~1 todo.md devlog.md && git commit -q --amend --allow-empty -m other');
  },
  'unreadable: todo.md': (_, repo) => {
    repo.append('todo.md', '<<<<<<< HEAD\n');
    repo.commit();
  },
  'unreadable: the config': (_, repo) => {
    repo.append('.pkb-sync.yaml', 'oops: 1\n');
    repo.commit();
  },
  'unreadable: a row': (box, repo) => {
    put(box.rowPath('t-1'), '---\nid: t-1\nstatus: [\n---\n');
    tickAndCommit(repo, 'One');
  },
};

describe.each(Object.entries(BLOCKS))('%s', (name, arrange) => {
  test('blocks, and the first printed fix lets the next push pass', () => {
    const { box, repo: start } = threeTasks();
    const repo = (arrange(box, start) ?? start).in('sub');
    const blocked = repo.push();
    expect([blocked.code, blocked.out]).toEqual([1, expect.stringContaining(`✗ ${name.split(':')[0]}:`)]);
    repo.sh(firstFix(blocked.out));
    expect(repo.push()).toMatchObject({ code: 0 });
  });
});

test.each(['undecided: superseded', 'reverted: by reset'])('for %s the second fix works too', (name) => {
  const { box, repo } = threeTasks();
  BLOCKS[name](box, repo);
  const before = box.rowText('t-1');
  repo.sh(repo.json('check').drift[0].fix[1]);
  expect([repo.push().code, repo.dirty(), box.rowText('t-1')]).toEqual([0, '', before]);
});

test('neither of two tasks with one link is echoed, nor a parent with an open line below it', () => {
  const { box, repo } = threeTasks();
  repo.replace('a note', '[ ] A step');
  repo.append('todo.md', '- [x] PKB t-2 Again\n');
  tickAndCommit(repo, 'One');
  repo.push();
  repo.cli('sync');
  expect([box.status('t-1'), box.status('t-2'), repo.logged()]).toEqual(['queued', 'queued', []]);
});

test('a deletion and a cancelled row only warn, and are never echoed', () => {
  const { box, repo } = threeTasks();
  box.setStatus('t-1', 'cancelled');
  repo.replace(/.*Two\n/, '');
  tickAndCommit(repo, 'One');
  const { code, out } = repo.push();
  expect([code, box.status('t-1'), box.status('t-2')]).toEqual([0, 'cancelled', 'queued']);
  expect(out).toMatch(/! dropped: t-2/);
  expect(out).toMatch(/! mismatch: t-1/);
});

test('a waiver works offline, for a branch that is not checked out, and ends when the task changes', () => {
  const { box, repo } = threeTasks();
  repo.git('checkout', '-qb', 'side');
  const restore = box.outage();
  repo.append('todo.md', '- [ ] PKB t-9 New\n');
  repo.sh('git commit -qam new && git checkout -q main');
  repo.ok('resolve', 't-9', '--waive', '--reason', 'offline');
  expect(repo.push('origin', 'side').code).toBe(0);
  repo.git('checkout', '-q', 'side');
  tickAndCommit(repo, 'New');
  expect(repo.push().code).toBe(1);
  repo.write('.pkb-sync.yaml', 'broken: [');
  repo.ok('resolve', '--all', '--waive', '--reason', 'offline');
  expect(repo.push().code).toBe(0);
  restore();
  rmSync(repo.path('.pkb-sync.yaml'));
  expect(repo.cli('resolve', 't-404', '--waive', '--reason', 'x')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No finding'),
  });
});

test('the first fix for a parent whose only child was given up lets the parent finish', () => {
  const { box, repo } = threeTasks();
  box.addRow('t-2', { parent: 't-1' });
  repo.tick('Two', '~');
  tickAndCommit(repo, 'One');
  repo.push();
  for (const { fix } of repo.json('check').drift) repo.sh(fix[0]);
  expect([repo.push().code, box.status('t-1'), box.status('t-2')]).toEqual([0, 'done', 'cancelled']);
});

test('no printed fix commits an edit that was not staged', () => {
  const { box, repo } = threeTasks();
  repo.append('todo.md', '- [ ] PKB t-9 Typo\n');
  repo.commit();
  repo.tick('Two');
  const { out } = repo.push();
  expect(out).toContain('todo.md has uncommitted edits');
  expect(out + repo.cli('status').out).not.toContain('git commit');
  repo.sh(firstFix(out));
  expect([repo.push().code, repo.dirty(), box.status('t-2')]).toEqual([0, ' M todo.md\n', 'queued']);
});

test('a deleted task is restored with its notes', () => {
  const { repo } = threeTasks();
  repo.replace(/.*One\n.*\n/, '');
  repo.commit();
  repo.sh(repo.json('check').drift[0].fix[1]);
  expect(repo.show()).toContain('- [ ] PKB t-1 — One\n  - a note\n');
});

test('the fix for a task that another worktree holds runs here', () => {
  const { box, repo } = threeTasks();
  const agent = repo.worktree('agent');
  agent.ok('pull', 't-1');
  tickAndCommit(agent, 'One');
  repo.git('merge', 'agent');
  repo.sh(firstFix(repo.push().out));
  expect(box.status('t-1')).toBe('done');
});
