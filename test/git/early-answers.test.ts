import { expect, test } from 'vitest';
import { readEarlyAnswers } from '../../src/git/early-answers.js';

const [HEAD, BLOB] = ['a'.repeat(40), 'b'.repeat(40)];
const ASKED = `\0/app\n/app/.git\n.git\n${HEAD}\n\0\0objects\nHEAD:todo.md\nHEAD:devlog.md\n\0${BLOB} blob 2\nhi\n`;
const objectsIn = (input) => readEarlyAnswers(Buffer.from(input)).known.objects;

test('objects are believed only where git gave all of them', () => {
  const whole = objectsIn(`${ASKED}HEAD:devlog.md missing\n\0ok\0`);
  expect([whole.get(BLOB).bytes.toString(), whole.get(`${HEAD}:devlog.md`)]).toEqual(['hi', null]);
  expect(objectsIn(ASKED).size).toBe(0);
});
