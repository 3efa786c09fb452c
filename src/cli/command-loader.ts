import { join } from 'node:path';
import { loadBundle } from './code-cache.js';

// Inside the package, since a command may run outside a repository, and some promise to write nothing in one.
const folder = join(import.meta.dirname, '..', 'node_modules', '.cache', 'pkb-sync');
const command = process.argv.slice(2).find((word) => /^[a-z]+$/.test(word)) ?? 'help';
const bundle = loadBundle<typeof import('./main.js')>('commands.cjs', folder, 'commands');
bundle.exports.main().then(() => {
  if (!process.exitCode) bundle.save(command);
  // A PKB server that is still writing may hold a pipe. It finishes without us.
  process.exit();
});
