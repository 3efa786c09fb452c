import { defineConfig } from 'vitest/config';

// The limit only stops a hang: no test measures time.
export default defineConfig({ test: { include: ['test/**/*.test.ts'], testTimeout: 180_000, maxWorkers: '100%' } });
