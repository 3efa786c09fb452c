import { createHash, randomBytes } from 'node:crypto';

export function randomHex(length: number): string {
  return randomBytes(length / 2).toString('hex');
}

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}
