import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { loadBundle } from './code-cache.js';

const [stateFolder = '', hook = '', ...args] = process.argv.slice(2);
const bundle = loadBundle<typeof import('./git-hooks.js')>('git-hooks.cjs', join(stateFolder, 'cache'), hook);
bundle.exports.runHook(hook, args).then(([exitCode, last]) => {
  if (last !== null) bundle.save(last);
  // A relayed post-commit waits for this stream, and need not wait while our memory is freed.
  closeSync(2);
  // A slow PKB server may still hold a pipe, and the commit must not wait for it.
  process.exit(exitCode);
});
