import { join } from 'node:path';

/** The environment in which our Node processes meet a fault. See fault-preload.cjs for the fields. */
export function failing(fault) {
  return {
    NODE_OPTIONS: `--require "${join(import.meta.dirname, 'fault-preload.cjs')}"`,
    TEST_FAULT: JSON.stringify(fault),
  };
}
