import { closeSync, openSync, readSync } from 'node:fs';

/** More than any front matter. The file itself may be far past the size limit. */
const START_BYTES = 65_536;
const LONGEST_LINE = 500;
const KEY_LINE = /^["']?(\w+)["']?[ \t]*:[ \t]*["']?(.*?)["']?[ \t]*(?: #.*)?$/;

/**
 * The `key: value` lines of a file that cannot be parsed, which tell whose row it was meant to be.
 * Null when it cannot be read at all.
 */
export function plainLinesOf(path: string): [key: string, value: string][] | null {
  try {
    const [file, bytes] = [openSync(path, 'r'), Buffer.alloc(START_BYTES)];
    try {
      const text = bytes.toString('utf8', 0, readSync(file, bytes));
      return text.split(/[\r\n]+/).flatMap((line) => {
        const [, key, value = ''] = KEY_LINE.exec(line.slice(0, LONGEST_LINE)) ?? [];
        return key ? [[key, value]] : [];
      });
    } finally {
      closeSync(file);
    }
  } catch {
    return null;
  }
}
