import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const NEEDS_GIT = ['test/e2e/**/*.test.ts', 'test/pkb/{folder,folder-index}.test.ts'];
const SLOW = ['test/slow/**/*.test.ts'];
const globalSetup = 'test/support/global-setup.ts';

export default defineConfig({
  // The build of yaml that is bundled.
  resolve: { alias: { yaml: fileURLToPath(new URL('node_modules/yaml/browser/index.js', import.meta.url)) } },
  test: {
    // The limit only stops a hang: no test measures time.
    testTimeout: 600_000,
    // Many end-to-end tests wait for a timeout or a lock, which leaves a core free.
    maxWorkers: availableParallelism() * 2,
    isolate: false,
    projects: [
      // With no PATH, a unit test that starts git fails.
      {
        extends: true,
        test: { name: 'unit', include: ['test/**/*.test.ts'], exclude: [...NEEDS_GIT, ...SLOW], env: { PATH: '' } },
      },
      { extends: true, test: { name: 'e2e', include: NEEDS_GIT, globalSetup } },
      { extends: true, test: { name: 'slow', include: SLOW, globalSetup } },
    ],
  },
});
