import { availableParallelism } from 'node:os';
import { gitText, NONE_FOUND } from './run.js';

const MOST_THREADS = 8;

/**
 * Searches every `.md` file under a folder, in or out of a repository: git does it
 * far faster than Node can open the files. Each line of the answer is a path, a NUL and a matching line.
 */
export function grepMarkdown(folder: string, pattern: string, options: string[] = []): Promise<string> {
  const plainOutput = ['--no-color', '--no-line-number', '--no-column', '--no-full-name', '-z'];
  const args = [
    '--no-literal-pathspecs',
    'grep',
    '--no-index',
    '--text',
    // Node works beside it.
    `--threads=${Math.max(1, Math.min(availableParallelism() - 1, MOST_THREADS))}`,
    ...plainOutput,
    ...options,
    '-E',
    '-e',
    pattern,
    '--',
    '*.md',
  ];
  return gitText(folder, args, { ...NONE_FOUND, env: { PATH: process.env.PATH ?? '', LC_ALL: 'C' } });
}
