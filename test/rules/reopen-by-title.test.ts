import { expect, test } from 'vitest';
import { World } from '../support/world.js';

test.each(['- [ ] Login', '- [ ] PKB t-1 — Login'])(
  '`reopen Login` takes %j from the devlog, and no part of a title',
  async (line) => {
    const box = new World();
    box.addRow('t-1', { title: line.includes('t-1') ? 'Login' : 'Other' });
    const rest = '- [-] Write login form\n- [-] Test login\n';
    const repo = box.repo(`${rest}${line}\n`);
    await repo.run('pkb-sync done Login && commit && pkb-sync reopen Login');
    expect(repo.read()).toBe(`${rest}${line}\n`);
  },
);
