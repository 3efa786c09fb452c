import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../src/store/long-texts.js';

const LONG = Buffer.from('- [x] Ünï — 😀\n'.repeat(6000));
const PIECES = ['\n', 'a', '\ufeff', '😀', [0xf0, 0x9f], [0x98, 0x80], [0xff]].map((piece) => Buffer.from(piece));

test('a long text is the same whatever was read before it, also where it is cut inside a character', () => {
  const endings = fc.array(fc.array(fc.constantFrom(...PIECES), { maxLength: 3 }), { minLength: 2, maxLength: 6 });
  fc.assert(
    fc.property(endings, (all) => {
      for (const bytes of all.map((pieces) => Buffer.concat([LONG, ...pieces])))
        expect(textOf(bytes) === bytes.toString()).toBe(true);
    }),
    { seed: 1, numRuns: 200 },
  );
});
