// Thousands of rows make V8 grow its young heap and load its optimizer. That takes 20 MB, and in a run of a
// fifth of a second saves no time. These flags hold for the whole process, so only a brief command allows them.
import { createRequire } from 'node:module';

/** Node prints an error for a flag that its V8 does not know. These are the versions that were tried. */
const KNOWS_THE_FLAGS = /^v2[024]\./;

let state: 'not allowed' | 'allowed' | 'on' = 'not allowed';

function setFlags(flags: string): void {
  (createRequire(import.meta.url)('node:v8') as typeof import('node:v8')).setFlagsFromString(flags);
}

export async function allowingFrugality<T>(work: () => Promise<T>): Promise<T> {
  if (KNOWS_THE_FLAGS.test(process.version)) state = 'allowed';
  try {
    return await work();
  } finally {
    // The code cache is valid only under the flags that a run starts with.
    endFrugality();
  }
}

export function endFrugality(): void {
  if (state === 'on') setFlags('--opt --semi-space-growth-factor=2');
  state = 'not allowed';
}

/** For one who is about to hold many rows, and has little to compute. */
export function beFrugal(): void {
  if (state !== 'allowed') return;
  state = 'on';
  setFlags('--no-opt --semi-space-growth-factor=1');
}
