import type { Disk } from './disk.js';
import { SyncError } from './errors.js';
import { splitBom } from './text.js';

/** Each has its own, so that raising one for a clone's private state locks no teammate out of the devlog. */
export const FORMAT_VERSIONS = {
  config: 1,
  entry: 1,
  ledger: 2,
  journal: 1,
  binding: 1,
  nativeTask: 1,
  titles: 1,
  checks: 1,
  reminder: 1,
  errand: 1,
  localClaims: 1,
} as const;
type Format = keyof typeof FORMAT_VERSIONS;

export function newerFormat(name: string): SyncError {
  return new SyncError('unreadable', `${name} was written by a newer pkb-sync.`, 'Upgrade pkb-sync.');
}

/** Reads one of our JSON files. What a damaged one means is the caller's to say. */
export function readStored<T>(
  disk: Disk,
  format: Format,
  path: string,
  isWhole: (value: T) => boolean,
): T | 'damaged' | null {
  const bytes = disk.read(path);
  return bytes && parseStored(bytes, format, path, isWhole);
}

export function parseStored<T>(
  bytes: Buffer,
  format: Format,
  path: string,
  isWhole: (value: T) => boolean,
): T | 'damaged' {
  let value: T & { version?: unknown };
  try {
    value = JSON.parse(splitBom(bytes.toString())[1]);
  } catch {
    return 'damaged';
  }
  if (typeof value?.version !== 'number') return 'damaged';
  if (value.version > FORMAT_VERSIONS[format]) throw newerFormat(path);
  return isWhole(value) ? value : 'damaged';
}

export function writeStored(disk: Disk, format: Format, path: string, value: object, durable = true): Buffer {
  const bytes = Buffer.from(
    `${JSON.stringify(Object.assign({ version: 0 }, value, { version: FORMAT_VERSIONS[format] }))}\n`,
  );
  disk.write(path, bytes, { durable });
  return bytes;
}
