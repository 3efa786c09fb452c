import { attempt } from '../base/errors.js';
import { readSealed, seal } from '../base/sealed.js';
import { isText } from '../base/text.js';
import { DevlogFile } from '../devlog/devlog-file.js';
import { PackedMonth, summaryOf } from '../devlog/devlogs.js';
import { mayBeDamaged } from '../devlog/entry.js';
import { devlogMatcher } from '../devlog/path.js';
import type { TreeEntry } from '../git/listings.js';
import type { FilesHost } from './files-host.js';
import type { TreeSource } from './task-files.js';

const BY_MONTH = /^([^{]+)\/\{month\}\/[^/]*\{entry\}[^/]*$/;
const MONTH = /^\d{4}-\d\d$/;
const FOLDER_MODE = '40000';

/** What a hash names never changes, so one reading serves all the runs of a process. */
const unpacked = new Map<string, PackedMonth>();

export interface Months {
  packed: PackedMonth[];
  /** The folders whose files are to be read one by one. */
  open: string[];
}

/**
 * Reading a file for each checkpoint would cost more with every month. So a past month is read once, and cached under
 * the hash of its folder, which every edit changes. The cache may be deleted at any time.
 */
export class PackedMonths {
  private readonly making = new Map<string, Promise<PackedMonth | null>>();

  constructor(private readonly host: FilesHost) {}

  /** Null where there is nothing to pack. */
  async of(template: string, source: TreeSource): Promise<Months | null> {
    const { objects, repo } = this.host;
    const folder = BY_MONTH.exec(template)?.[1];
    const isCommit = typeof source === 'object';
    const commit = isCommit ? source.commit : repo.head;
    if (!folder || !commit) return null;
    const months = (await objects.listFolder(commit, folder)).filter(
      ({ path, mode }) => mode === FOLDER_MODE && MONTH.test(path.slice(folder.length + 1)),
    );
    if (months.length < 2 && !isCommit) return null;
    const [changed, ...packs] = await Promise.all([
      isCommit ? [] : objects.changedBelow(folder),
      ...months.slice(0, -1).map((month) => this.pack(template, commit, month)),
    ]);
    const touched = new Set(changed.map((path) => path.slice(0, folder.length + '/2000-01'.length)));
    const isPacked = (at: number): boolean => Boolean(packs[at]) && !touched.has(months[at]?.path ?? '');
    const others = months.filter((_, at) => !isPacked(at)).map(({ path }) => path);
    return {
      packed: packs.filter((_, at) => isPacked(at)) as PackedMonth[],
      open: [...new Set([...others, ...touched])],
    };
  }

  private pack(template: string, commit: string, month: TreeEntry): Promise<PackedMonth | null> | PackedMonth {
    const key = `${month.oid} ${month.path} ${template}`;
    const known = this.making.get(key) ?? unpacked.get(key);
    if (known) return known;
    const cache = `${this.host.repo.commonDir}/pkb-sync/months/${key.replace(/\W+/g, '-').slice(0, 200)}`;
    const cached = unpack(month.path, template, readSealed(this.host.disk, cache));
    if (cached) unpacked.set(key, cached);
    else this.making.set(key, this.make(template, commit, month, cache));
    return cached ?? (this.making.get(key) as Promise<PackedMonth | null>);
  }

  private async make(template: string, commit: string, month: TreeEntry, cache: string): Promise<PackedMonth | null> {
    const { disk, objects } = this.host;
    const matcher = devlogMatcher(template);
    const paths = (await objects.listFolder(commit, month.path)).flatMap(({ path }) =>
      matcher.test(path) ? path : [],
    );
    const [found, filtered] = await Promise.all([
      objects.read(paths.map((path) => `${commit}:${path}`)),
      objects.filtered(paths),
    ]);
    const texts = found.map((object) =>
      object?.type === 'blob' && isText(object.bytes) ? object.bytes.toString() : null,
    );
    // Such a month is read file by file, where a fault names its place and a filter runs.
    if (filtered.length > 0 || texts.some((text) => text === null || mayBeDamaged(text))) return null;
    const text = texts.map((each) => `${each}\n`).join('');
    const lengths = JSON.stringify(paths.map((path, at) => [path, texts[at]?.length]));
    const summary = JSON.stringify(summaryOf(new DevlogFile(month.path, text, true)));
    const stored = Buffer.from(`${titleOf(month.path, template)}\n${summary}\n${lengths}\n${text}`);
    await attempt(() => disk.write(cache, seal(stored), { durable: false }));
    return unpack(month.path, template, stored);
  }
}

const titleOf = (folder: string, template: string): string => `3 ${folder} ${template}`;

/** A line that says what this is, one with the summary, one with the files' lengths, then their texts. */
function unpack(folder: string, template: string, stored: Buffer | null): PackedMonth | null {
  const first = stored?.indexOf(10) ?? -1;
  if (!stored || stored.toString('utf8', 0, first) !== titleOf(folder, template)) return null;
  const second = stored.indexOf(10, first + 1);
  const third = stored.indexOf(10, second + 1);
  const lengths = (): [string, number][] => JSON.parse(stored.toString('utf8', second, third));
  return new PackedMonth(
    folder,
    stored.subarray(third + 1),
    JSON.parse(stored.toString('utf8', first, second)),
    lengths,
  );
}
