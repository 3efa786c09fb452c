// Lets `npm test` and `npm run demo` work in a fresh clone: installs if need be, and builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// `npm ci` builds too, through the prepare script.
execSync(existsSync('node_modules/esbuild') ? 'node scripts/build.mjs' : 'npm ci --include=dev --no-audit --no-fund', {
  stdio: 'inherit',
});
