import { unlinkSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileError, ifPossible } from './errors.js';
import { randomHex } from './ids.js';

/** For a program that reads only files. Their paths start with `prefix`, and they last as long as the work. */
export async function withScratchFiles<T>(
  prefix: string,
  contents: (string | Buffer)[],
  work: (paths: string[]) => Promise<T>,
): Promise<T> {
  const paths = contents.map(() => `${prefix}-${process.pid}-${randomHex(12)}`);
  try {
    try {
      for (const [at, path] of paths.entries()) writeFileSync(path, contents[at] ?? '', { flag: 'wx', mode: 0o600 });
    } catch (error) {
      throw fileError('write', dirname(prefix), error);
    }
    return await work(paths);
  } finally {
    for (const path of paths) ifPossible(() => unlinkSync(path));
  }
}
