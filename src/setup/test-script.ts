import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import type { Context } from '../run/context.js';
import { managerOf } from './package-managers.js';

/** The command that runs the project's test script. `npm init` writes one that only fails. */
export function testCommand(context: Context): string | null {
  const manifest = context.disk.read(join(context.repo.root, 'package.json'));
  const script: unknown = parse(manifest?.toString() ?? '')?.scripts?.test;
  const isReal = typeof script === 'string' && script.trim() !== '' && !script.includes('no test specified');
  return isReal ? (managerOf(context)?.test ?? null) : null;
}
