import { expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.js';

test("`search` folds accents and width in a folder's bodies, which git narrows down first", () => {
  const box = new Sandbox();
  for (const [at, body] of ['canción', 'cancion', 'ｃａｎｃｉｏｎ', 'other'].entries()) box.addRow(`t-${at}`, {}, body);
  const repo = box.repo('# Todo\n');
  for (const word of ['cancion', 'canción', 'ＣＡＮＣＩＯＮ'])
    expect(repo.json('search', word).rows.map(({ id }) => id)).toEqual(['t-0', 't-1', 't-2']);
});

test.each([
  ['Pacific/Auckland', '2026-03-06'],
  ['Pacific/Pago_Pago', '2026-03-04'],
])('in %s, `show` dates a note %s', (TZ, day) => {
  const box = new Sandbox();
  box.addRow('t-1', {}, `**2026-03-05 ${day < '2026-03-05' ? '01' : '23'}:00 UTC**\n\n## Note\n\nWords`);
  expect(box.repo('# Todo\n').with({ TZ }).ok('show', 't-1')).toContain(`${day} Words`);
});
