// Decoding a long devlog takes milliseconds, and a run reads it from the work tree, the index and two commits.
// Those mostly differ only in their last lines.

const LONG_FILE = 100_000;
const LINE_FEED = 10;

let last: { bytes: Buffer; text: string } | undefined;

/** Whole lines, since a character may have several bytes. */
function startsWithLines(whole: Buffer, start: Buffer): boolean {
  return start.at(-1) === LINE_FEED && start.equals(whole.subarray(0, start.length));
}

/** The same as `bytes.toString()`. */
export function textOf(bytes: Buffer): string {
  if (bytes.length < LONG_FILE) return bytes.toString();
  if (last && startsWithLines(last.bytes, bytes))
    return last.text.slice(0, last.text.length - last.bytes.subarray(bytes.length).toString().length);
  const known = last && startsWithLines(bytes, last.bytes) ? last : { bytes: Buffer.alloc(0), text: '' };
  last = { bytes, text: known.text + bytes.subarray(known.bytes.length).toString() };
  return last.text;
}
