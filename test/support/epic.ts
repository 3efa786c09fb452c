import { Sandbox } from './sandbox.js';

/** An epic with two children, and a task beside it. */
export function addEpic(box) {
  box.addRow('e-1', { type: 'epic', title: 'Epic', status: 'ready' }, '# Epic\n\nThe goal of it.');
  box.addRow('c-1', { title: 'First', parent: 'e-1', created: '2031-01-01' });
  box.addRow('c-2', { title: 'Second', parent: 'e-1', created: '2031-01-02' });
  box.addRow('o-1', { title: 'Other', status: 'paused' });
}

export function withEpic(options?) {
  const box = new Sandbox();
  addEpic(box);
  return { box, repo: box.repo('# Todo\n', options).with({ CLAUDE_CODE_SESSION_ID: 'session-a' }) };
}

export function pulledEpic() {
  const { box, repo } = withEpic();
  repo.ok('pull', 'e-1');
  repo.commit();
  return { box, repo };
}
