import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDebugging } from '../base/debug.js';
import { fileError, isDenied, messageOf, SyncError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { withInvocation } from '../plan/drift/fixes.js';
import { invocation } from '../run/invocation.js';
import { colorsFor, STDERR, writeLines } from './output.js';

function enclosingRepository(folder: string): string {
  return existsSync(join(folder, '.git')) || dirname(folder) === folder ? folder : enclosingRepository(dirname(folder));
}

/** Makes the commands that a message names run as printed. */
export function runnable(message: string): string {
  return message.includes('`pkb-sync ')
    ? withInvocation(message, invocation(enclosingRepository(process.cwd())))
    : message;
}

export function describeError(error: unknown): string {
  if (error instanceof SyncError) return runnable(error.message);
  const { path, syscall = '' } = (error ?? {}) as NodeJS.ErrnoException;
  if (path && isDenied(error) && /^(?:mkdir|mkdtemp|rmdir|rename|unlink|chmod|symlink|copyfile)$/.test(syscall))
    return fileError('write', path, error).message;
  const trace = isDebugging() && error instanceof Error ? error.stack : undefined;
  return (
    trace ??
    `${messageOf(error).replace(/\.?$/, '.')} Try again; if it persists, PKB_SYNC_DEBUG=1 shows where it failed.`
  );
}

export function warn(messages: string[]): Promise<void> {
  if (messages.length === 0) return Promise.resolve();
  const prefix = colorsFor(STDERR).yellow('pkb-sync:');
  return writeLines(
    STDERR,
    messages.map((message) => `${prefix} ${printable(runnable(message))}`),
  );
}

export function complain(error: unknown, consequence = ''): Promise<void> {
  return writeLines(STDERR, [`${colorsFor(STDERR).red('pkb-sync:')} ${consequence}${printable(describeError(error))}`]);
}
