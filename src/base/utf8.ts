// A run meets one long devlog in several versions, which differ at the end. Comparing is far quicker than converting.
import { isUtf8 } from 'node:buffer';

const LONG = 100_000;
const MOST_KEPT = 3;

/** The latest first. */
const converted: [bytes: Buffer, text: string][] = [];

function keep(bytes: Buffer, text: string): void {
  converted.unshift([bytes, text]);
  converted.length = Math.min(converted.length, MOST_KEPT);
}

export function textOfBytes(bytes: Buffer): string {
  if (bytes.length < LONG) return bytes.toString();
  const same = converted.find(([known]) => known.equals(bytes));
  if (same) return same[1];
  const [known, text = ''] = converted[0] ?? [];
  const shared = Math.min(bytes.length, known?.length ?? 0);
  // After a line feed no character is cut in two.
  const startsAlike = known && bytes[shared - 1] === 10 && known.compare(bytes, 0, shared, 0, shared) === 0;
  const start = startsAlike ? text.slice(0, text.length - known.toString('utf8', shared).length) : '';
  const whole = start + bytes.toString('utf8', startsAlike ? shared : 0);
  keep(bytes, whole);
  return whole;
}

export function bytesOfText(text: string): Buffer {
  if (text.length < LONG) return Buffer.from(text);
  const [known, start = ''] =
    converted.find(([, each]) => each.endsWith('\n') && text.slice(0, each.length) === each) ?? [];
  // Bytes that are no UTF-8 do not come back from their text.
  if (!known || !isUtf8(known)) return Buffer.from(text);
  if (start.length === text.length) return known;
  const bytes = Buffer.concat([known, Buffer.from(text.slice(start.length))]);
  keep(bytes, start + bytes.toString('utf8', known.length));
  return bytes;
}
