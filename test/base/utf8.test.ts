import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bytesOfText, textOfBytes } from '../../src/base/utf8.js';

test('versions of a long text convert as they would alone, in any order', () => {
  const start = Buffer.from('- [x] PKB t-1 — Zoë 🙂\n'.repeat(5000));
  const piece = fc.constantFrom([10], [97], [0xc3], [0xa9], [0xc3, 0xa9], [0xf0, 0x9f], [0xff]);
  const version = fc.tuple(fc.nat(8), fc.array(piece, { maxLength: 4 }), fc.constantFrom('bytes', '', '\ud83d', 'é\n'));
  const property = fc.property(fc.array(version, { maxLength: 4 }), (versions) => {
    for (const [cut, tail, more] of versions) {
      const bytes = Buffer.concat([start.subarray(0, start.length - cut), Buffer.from(tail.flat())]);
      const text = bytes.toString() + more;
      expect(
        more === 'bytes' ? textOfBytes(bytes) === bytes.toString() : bytesOfText(text).equals(Buffer.from(text)),
      ).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});
