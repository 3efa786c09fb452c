import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

test('a hand-off and its notes have the local date', () => {
  const box = new Sandbox();
  const stamp = '**2026-03-05 23:00 UTC**';
  const body = `${stamp}\n\n## Release: partial\n\nHalf way\n\n${stamp}\n\n## Note\n\nWords`;
  box.addRow('t-1', { status: 'partial', released_at: '2026-03-05T23:00:00Z' }, body);
  const repo = box.repo('# Todo\n').with({ TZ: 'Pacific/Auckland' });
  expect(repo.ok('show', 't-1')).toContain('as partial on 2026-03-06');
  expect(repo.ok('pull', 't-1')).toMatch(/as partial on 2026-03-06.*Note of 2026-03-06/s);
});
