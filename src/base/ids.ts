import { createHash, randomBytes } from 'node:crypto';

export function randomHex(length: number): string {
  return randomBytes(length).toString('hex').slice(0, length);
}

export function digest(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 16);
}
