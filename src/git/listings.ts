export interface GitObject {
  oid: string;
  /** `symlink` for a link that leads out of its commit. */
  type: string;
  bytes: Buffer;
}

export interface IndexEntry {
  path: string;
  mode: string;
  oid: string;
  /** Above 0 in a conflict. */
  stage?: number;
  skipWorktree?: boolean;
  assumeUnchanged?: boolean;
}

export type TreeEntry = Pick<IndexEntry, 'path' | 'mode' | 'oid'>;

const BATCH_HEADER = /^(?:([0-9a-f]+) )?(\w+) (\d+)$/;

/** Where the answer of `cat-file --batch` ends that starts here. */
export function endOfObject(bytes: Buffer, start: number): number {
  const headerEnd = bytes.indexOf(10, start);
  if (headerEnd < 0) return bytes.length + 1;
  const size = BATCH_HEADER.exec(bytes.toString('latin1', start, headerEnd))?.[3];
  return headerEnd + 1 + (size === undefined ? 0 : Number(size) + 1);
}

/** Reads what `cat-file --batch --follow-symlinks` prints. A link that leads nowhere counts as missing. */
export function parseBatch(stdout: Buffer, count: number): (GitObject | null)[] {
  let offset = 0;
  return Array.from({ length: count }, () => {
    const headerEnd = stdout.indexOf(10, offset);
    const [, oid = '', type, size] = BATCH_HEADER.exec(stdout.toString('latin1', offset, headerEnd)) ?? [];
    offset = headerEnd + 1;
    if (!type) return null;
    const bytes = stdout.subarray(offset, offset + Number(size));
    offset += bytes.length + 1;
    return oid || type === 'symlink' ? { oid, type, bytes } : null;
  });
}

/** Reads a line of `ls-files -v --stage`. */
export function parseIndexEntry(line: string): IndexEntry {
  const [tag = '', mode = '', oid = '', stage = ''] = line.split(' ', 4);
  const flags = { skipWorktree: /s/i.test(tag), assumeUnchanged: /[a-z]/.test(tag) };
  return { path: line.slice(line.indexOf('\t') + 1), mode, oid, stage: Number(stage[0]), ...flags };
}

/** Reads a line of `ls-tree`. */
export function parseTreeEntry(line: string): TreeEntry {
  const tab = line.indexOf('\t');
  return { path: line.slice(tab + 1), mode: line.slice(0, 6), oid: line.slice(line.lastIndexOf(' ', tab) + 1, tab) };
}

/** Reads a tree object: each entry is a mode, a space, a name, a NUL and the bytes of a hash. */
export function parseTree({ oid, bytes }: GitObject, folder: string): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let start = 0; start < bytes.length; ) {
    const nameEnd = bytes.indexOf(0, start);
    const text = bytes.toString('utf8', start, nameEnd);
    const space = text.indexOf(' ');
    start = nameEnd + 1 + oid.length / 2;
    entries.push({
      path: `${folder}/${text.slice(space + 1)}`,
      mode: text.slice(0, space),
      oid: bytes.toString('hex', nameEnd + 1, start),
    });
  }
  return entries;
}

/** Reads an attribute's value as `check-attr` prints it. */
export function parseFilter(value = 'unset'): string | null {
  return /^(?:unspecified|unset|set)$/.test(value) ? null : value;
}
