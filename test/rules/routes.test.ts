// Every route to "done" meets every state of row, line and claim, and they agree.
import { describe, expect, test } from 'vitest';
import { followTaskUpdate, rememberTask } from '../../src/cli/claude-tasks.js';
import { runIn } from '../../src/commands/execute.js';
import { done } from '../../src/commands/mark.js';
import { World } from '../support/world.js';

const ROUTES = {
  'a tick': (repo) => repo.run('tick Task && commit'),
  done: (repo) => repo.cli('done', 't-1'),
  release: async (repo) => {
    repo.tick('Task');
    await repo.cli('release', 't-1');
  },
  sync: async (repo) => {
    await repo.run('tick Task && commit --no-verify');
    await repo.cli('sync');
  },
  'a merge': async (repo, box) => {
    const author = box.clone('author', { hasPkb: false });
    await author.run('branch pr && tick Task && commit && push --no-verify');
    box.squash('pr');
    await repo.run('pull-and-land');
  },
  MCP: (repo) => repo.within({ session: 'me' }, (context) => runIn(context, done, { task: 't-1' })),
  'a native task': (repo) =>
    repo.within({}, (context) => {
      rememberTask(context, { session_id: 'me', task_id: '1', task_subject: 'Task', task_description: 'PKB t-1' });
      return followTaskUpdate(context, { session_id: 'me', tool_input: { taskId: '1', status: 'completed' } });
    }),
};

const released = (status) => ({ status, released_at: '2020-01-01T00:00:00Z' });
/** With the status that a finished task leaves the row in, where that is not `done`. */
const ROWS = {
  queued: [{}],
  inbox: [{ status: 'inbox' }],
  blocked: [released('blocked')],
  partial: [released('partial')],
  'in progress by hand': [{ status: 'in_progress' }],
  done: [{ status: 'done' }],
  cancelled: [{ status: 'cancelled' }, 'cancelled'],
};

const BELOW = {
  nothing: { isOpen: false },
  'a done row': { child: 'done', isOpen: false },
  'a cancelled row': { child: 'cancelled', isOpen: false },
  'an open row': { child: 'queued', isOpen: true },
  'a row in review': { child: 'review', isOpen: true },
  'an open step': { lines: '  - [ ] Step\n', isOpen: true },
  'a step that was put off': { lines: '  - [-] Step\n', isOpen: true },
  'a step that was given up': { lines: '  - [~] Step\n', isOpen: false },
  'a check with no pass': { lines: '  - verify: `has todo.md`\n', isOpen: true },
  'a check that has passed': { lines: '  - verify: `has todo.md`\n', isOpen: false, isVerified: true },
};

/** With the routes that may finish the task all the same. */
const CLAIMS = {
  nobody: { passes: Object.keys(ROUTES) },
  'this session': { session: 'me', passes: ['release', 'a merge'] },
  'another clone': { session: 'other', passes: ['a merge'] },
};

describe.each(Object.entries(ROWS))('a row that is %s', (_, [fields, stays]) => {
  const isOpen = fields.status !== 'done' && fields.status !== 'cancelled';
  const cases = Object.entries(BELOW).flatMap(([below, children]) =>
    Object.entries(CLAIMS).flatMap(([holder, claim]) =>
      isOpen || !claim.session ? [[below, holder, children, claim]] : [],
    ),
  );

  test.each(cases)('with %s below it, claimed by %s', async (_below, _holder, children, { session, passes }) => {
    const [found, wanted] = [{}, {}];
    for (const [name, route] of Object.entries(ROUTES)) {
      const box = new World();
      box.addRow('t-1', { title: 'Task', ...fields });
      const repo = box.repo(`- [ ] PKB t-1 — Task\n${children.lines ?? ''}`).with({ CLAUDE_CODE_SESSION_ID: 'me' });
      if (session) {
        const holder = session === 'me' ? repo : box.clone('other').with({ CLAUDE_CODE_SESSION_ID: session });
        await holder.run('pkb-sync pull t-1 && restore');
      }
      if (children.child) box.addRow('c-1', { parent: 't-1', ...released(children.child) });
      if (children.isVerified) await repo.ok('verify', 't-1');
      const before = box.status('t-1');
      await route(repo, box);
      found[name] = box.status('t-1');
      wanted[name] = children.isOpen || !passes.includes(name) ? before : (stays ?? 'done');
    }
    expect(found).toEqual(wanted);
  });
});

test.each(Object.keys(ROUTES).filter((name) => name !== 'a merge'))(
  'under done: merge, %s only hands the row off, on a branch and on the trunk alike',
  async (name) => {
    for (const branch of ['pr', 'main']) {
      const box = new World();
      box.addRow('t-1', { title: 'Task' });
      const repo = box.repo('- [ ] PKB t-1 — Task\n', { '.pkb-sync.yaml': 'done: merge\n' });
      await repo.run(`branch ${branch}`);
      await ROUTES[name](repo, box);
      expect(box.status('t-1'), branch).toBe('merge_ready');
    }
  },
);
