import { createRequire } from 'node:module';

// Loading node:crypto would cost each hook several milliseconds. Ids must differ, but need not be secret.
export function randomHex(length: number): string {
  return Array.from({ length }, () => Math.floor(Math.random() * 16).toString(16)).join('');
}

let crypto: typeof import('node:crypto') | undefined;

export function digest(text: string): string {
  crypto ??= createRequire(import.meta.url)('node:crypto') as typeof import('node:crypto');
  return crypto.createHash('sha256').update(text).digest('hex').slice(0, 16);
}
