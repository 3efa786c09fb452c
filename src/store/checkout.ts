import { join, relative, sep } from 'node:path';
import { mapInParallel } from '../base/collections.js';
import type { Disk } from '../base/disk.js';
import { SyncError } from '../base/errors.js';
import { composed, followLinks, isInside } from '../base/paths.js';
import { checkSize, isText, notText } from '../base/text.js';
import type { Filtered } from '../git/filters.js';
import { filterFault } from '../git/filters.js';
import type { GitObject, IndexEntry } from '../git/listings.js';
import type { Objects } from '../git/objects.js';
import type { Repo } from '../git/repo.js';

/** One change to one file in the index. Null stands for no entry. */
export interface Swap {
  path: string;
  mode: string;
  before: string | null;
  after: string | null;
}

export interface Stored {
  /** As `cat-file` takes it. */
  object: string;
  path: string;
}

/** Each is a word on git's command line. */
const MOST_AT_ONCE = 100;

export function leadsOut(name: string): SyncError {
  return new SyncError(
    'unreadable',
    `${name} is a link that leads out of the repository.`,
    'Put a plain file in its place.',
  );
}

/**
 * The one owner of a file's content in the work tree, the index and commits, whatever the kind of checkout.
 * It follows links, goes through git's filters, keeps index flags, and tells "not checked out" from "empty".
 */
export class Checkout {
  /** The names that were seen to be no links. */
  private readonly plain = new Set<string>();
  private readonly smudged = new Map<string, Promise<Buffer>>();

  constructor(
    private readonly repo: Repo,
    private readonly disk: Disk,
    private readonly objects: Objects,
  ) {}

  /** The path that git knows the content by. A tracked link could otherwise make us read or write anywhere. */
  locate(name: string): string {
    const { root, commonDir, isBare } = this.repo;
    if (isBare) return name;
    if (this.plain.has(name)) return name;
    const path = followLinks(join(root, name));
    if (path === composed(join(root, name)) && !(path + sep).startsWith(commonDir + sep)) {
      this.plain.add(name);
      return name;
    }
    if (!isInside(root, path) || isInside(commonDir, path)) throw leadsOut(name);
    return relative(root, path).replaceAll(sep, '/');
  }

  /**
   * The files as the user has them. One that git was told to keep out of the work tree is read from the index.
   * So is a missing one of `lasting` in a sparse checkout, where `git stash pop` can remove a file and not flag it.
   */
  async readWork(names: string[], limited?: string, lasting: string[] = []): Promise<(Buffer | null)[]> {
    const paths = names.map((name) => this.locate(name));
    const found = paths.map((path, at) => this.disk.read(join(this.repo.root, path), names[at], path === limited));
    const hidden = await this.notCheckedOut(
      paths.filter((_, at) => !found[at]),
      lasting,
    );
    const stored = await this.readStored(hidden.map(({ oid, path }) => ({ object: oid, path })));
    return paths.map(
      (path, at) =>
        found[at] ?? stored[hidden.findIndex((entry) => entry.path === path)]?.bytes ?? this.readSpare(path),
    );
  }

  /** Also true once the cone is switched off, since what git deleted under it stays deleted. */
  get mayBeSparse(): boolean {
    return !this.repo.isBare && this.disk.has(join(this.repo.gitDir, 'info', 'sparse-checkout'));
  }

  isOnDisk(path: string): boolean {
    return this.disk.has(join(this.repo.root, path));
  }

  /** Git deletes an ignored file with its folder when that is outside a sparse cone, now or later. The spare then stands in. */
  async keepSpares(texts: Map<string, string>, tracked: string[]): Promise<void> {
    const inFolders = [...texts.keys()].filter((path) => path.includes('/'));
    const ignored = await this.objects.ignored(inFolders.filter((path) => !tracked.includes(path)));
    for (const path of ignored) this.disk.write(this.spareOf(path), Buffer.from(texts.get(path) as string));
    for (const path of inFolders) if (!ignored.includes(path)) this.disk.remove(this.spareOf(path));
  }

  listSpares(folder: string): string[] {
    return this.mayBeSparse ? this.disk.list(this.spareOf(folder)) : [];
  }

  async readText(name: string): Promise<string | null> {
    const [bytes] = await this.readWork([name]);
    return bytes ? this.textOf(bytes, name) : null;
  }

  /** `ifHidden` says where a file that is not checked out changes: in the index, in a new work file, or nowhere. */
  async writeWork(
    name: string,
    content: string | Buffer,
    ifHidden: 'stage' | 'check out' | 'skip' = 'stage',
  ): Promise<void> {
    const path = this.locate(name);
    const place = join(this.repo.root, path);
    const [hidden] =
      this.disk.dryRun || ifHidden === 'check out' || this.disk.has(place) ? [] : await this.notCheckedOut([path]);
    if (!hidden) this.disk.write(place, content);
    else if (ifHidden === 'stage')
      await this.objects.updateIndex([{ ...hidden, oid: await this.store(path, content) }]);
  }

  /** Git stores plain text under a filter that is not set up. That is harmless only where `plainPath` shows the same text. */
  async checkFilters(paths: string[], plainPath: string): Promise<void> {
    const files = paths.length > 0 ? await this.objects.filtered([plainPath, ...paths]) : [];
    const harmless = files.find(({ path }) => path === plainPath)?.filter;
    const fault = files.find(({ filter, commands }) => commands.length === 0 && filter !== harmless);
    if (fault) throw filterFault(fault.path, fault.filter);
  }

  /** Also removes the folders that this leaves empty: an empty `.cursor` would pass for a sign of that tool. */
  async removeWork(name: string): Promise<void> {
    const path = this.locate(name);
    const place = join(this.repo.root, path);
    const [hidden] = this.disk.dryRun || this.disk.has(place) ? [] : await this.notCheckedOut([path]);
    if (hidden) await this.objects.updateIndex([{ ...hidden, oid: null }]);
    else this.disk.removeWithEmptyFolders(place);
  }

  /** Objects with the bytes that a checkout would give them. */
  async readStored(wanted: Stored[]): Promise<(GitObject | null)[]> {
    if (wanted.length === 0) return [];
    const [found, filtered] = await Promise.all([
      this.objects.read(wanted.map(({ object }) => object)),
      this.objects.filtered([...new Set(wanted.map(({ path }) => path))]),
    ]);
    const files = new Map(filtered.map((file) => [file.path, file]));
    const smudging = found.map(async (object, at) => {
      const file = files.get(wanted[at]?.path ?? '');
      return object?.type === 'blob' && file ? { ...object, bytes: await this.smudge(object.oid, file) } : object;
    });
    return Promise.all(smudging);
  }

  async textOf(bytes: Buffer, name: string, limited = false): Promise<string> {
    await this.checkText(bytes, name, limited);
    return bytes.toString();
  }

  /** Where the bytes are no text, a filter that did not run is the likelier cause. */
  async checkText(bytes: Buffer, name: string, limited = false): Promise<void> {
    if (limited) checkSize(bytes.length, name);
    if (isText(bytes)) return;
    const [file] = await this.objects.filtered([this.locate(name)]);
    throw file ? filterFault(name, file.filter) : notText(name);
  }

  /** Stores the texts, and says how the index would change. An ignored file is never staged. */
  async prepare(texts: Map<string, string>): Promise<Swap[]> {
    const index = await this.objects.index([...texts.keys()]);
    const entryOf = (path: string): IndexEntry | undefined => index.find((entry) => entry.path === path);
    const ignored = await this.objects.ignored([...texts.keys()].filter((path) => !entryOf(path)));
    const wanted = [...texts].filter(([path]) => !ignored.includes(path));
    const entries = wanted.map(([path]) => checkedEntry(entryOf(path)));
    const oids = await this.storeAll(wanted);
    return wanted.map(([path], at) => {
      const { mode = '100644', oid = null } = entries[at] ?? {};
      return { path, mode, before: oid, after: oids[at] as string };
    });
  }

  /** The swaps that the index is still waiting for. An entry that has changed since is the user's. */
  async pending(swaps: Swap[]): Promise<(Swap & Pick<IndexEntry, 'skipWorktree' | 'assumeUnchanged'>)[]> {
    const index = await this.objects.index(swaps.map(({ path }) => path));
    return swaps.flatMap((swap) => {
      const entry = index.find(({ path }) => path === swap.path);
      return (entry?.oid ?? null) === swap.before ? { ...entry, ...swap } : [];
    });
  }

  /** Makes the pending swaps, and says whether there were any. */
  async swap(swaps: Swap[], refresh = false): Promise<boolean> {
    const changes = (await this.pending(swaps)).map((swap) => ({ ...swap, oid: swap.after }));
    if (!this.disk.dryRun) await this.objects.updateIndex(changes, refresh);
    return changes.length > 0;
  }

  /** For the merge driver: what a checkout would make of these stored bytes. */
  async fromStored(bytes: Buffer, path: string): Promise<Buffer> {
    const [file] = await this.objects.filtered([path]);
    return file && bytes.length > 0 ? this.smudge(await this.objects.write(bytes), file) : bytes;
  }

  /** For the merge driver: puts the text in git's temporary file, as git would store it. */
  async writeMerged(place: string, text: string, path: string): Promise<void> {
    const [file] = await this.objects.filtered([path]);
    const [stored] = file ? await this.objects.read([await this.objects.write(text, file)]) : [];
    this.disk.write(place, stored?.bytes ?? text, { durable: false });
  }

  private readSpare(path: string): Buffer | null {
    return this.mayBeSparse ? this.disk.read(this.spareOf(path)) : null;
  }

  private spareOf(path: string): string {
    return join(this.repo.gitDir, 'pkb-sync', 'ignored', path);
  }

  private async notCheckedOut(paths: string[], lasting: string[] = []): Promise<IndexEntry[]> {
    const entries = this.repo.isBare ? [] : await this.objects.index(paths, true);
    const isHidden = ({ path, skipWorktree, assumeUnchanged }: IndexEntry): boolean =>
      skipWorktree || assumeUnchanged || (this.mayBeSparse && lasting.includes(path));
    return entries.filter((entry) => isHidden(entry) && checkedEntry(entry));
  }

  private async storeAll(texts: [path: string, text: string][]): Promise<string[]> {
    const isPlain = !this.disk.dryRun && (await this.objects.filtered(texts.map(([path]) => path))).length === 0;
    if (isPlain && texts.length <= MOST_AT_ONCE) return this.objects.writeAll(texts.map(([, text]) => text));
    return mapInParallel(texts, ([path, text]) => this.store(path, text));
  }

  private async store(path: string, content: string | Buffer): Promise<string> {
    // A dry run makes no swap, so it needs no object.
    if (this.disk.dryRun) return '';
    const [file] = await this.objects.filtered([path]);
    return this.objects.write(content, file);
  }

  private smudge(oid: string, file: Filtered): Promise<Buffer> {
    const bytes = this.smudged.get(oid + file.filter) ?? this.objects.smudge(oid, file);
    this.smudged.set(oid + file.filter, bytes);
    return bytes;
  }
}

/** A link that `locate` did not follow is not checked out, or is checked out as a plain file. */
export function checkedEntry(entry: IndexEntry | undefined): IndexEntry | undefined {
  if (!entry || entry.mode.startsWith('100')) return entry;
  throw new SyncError(
    'unreadable',
    `${entry.path} is a link in git, but not in this work tree.`,
    'Name the file itself in .pkb-sync.yaml.',
  );
}
