import { type FSWatcher, watch } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Catalog, GRAPH_KEYS, MOST_EXPECTED_IDS } from './catalog.js';
import { Listing } from './listing.js';

/** The kernel tells of no change that another machine makes on a shared drive, so a search also grows old. */
const FRESH_FOR_MS = 300;
/** Each takes one of the user's limited watches. */
const MOST_FOLDERS = 1000;

export interface Search {
  listing: Listing;
  catalog: Promise<Catalog | null>;
}

/** The search for a commit's rows, made while git writes the commit. It counts only if no file has changed since. */
export class HeadStart {
  private readonly watchers: FSWatcher[] = [];
  private since = 0;
  private search: Search | null = null;
  private stopper: AbortController | undefined;
  private isSpoilt = false;

  constructor(
    private readonly root: string,
    private readonly ids: string[],
  ) {}

  /** Only the first call counts. */
  begin(): void {
    const { root, ids } = this;
    if (this.stopper || ids.length === 0 || ids.length > MOST_EXPECTED_IDS) return;
    [this.stopper, this.since] = [new AbortController(), performance.now()];
    const listing = new Listing(root, (folder) => this.watch(folder));
    // A linked file may lie where nothing is watched.
    if (listing.hasLinks() || this.isSpoilt) return;
    this.search = { listing, catalog: Catalog.of(listing, GRAPH_KEYS, ids, this.stopper.signal).catch(() => null) };
  }

  /** Null when it cannot stand in for a search that starts now. */
  async take(root: string): Promise<Search | null> {
    // Between two turns Node reads all that the kernel has to tell.
    await nextTurn();
    await nextTurn();
    const isFresh = !this.isSpoilt && performance.now() - this.since < FRESH_FOR_MS;
    const search = isFresh && root === this.root ? this.search : null;
    if (search) this.unwatch();
    else this.stop();
    return search;
  }

  stop(): void {
    this.stopper?.abort();
    this.unwatch();
  }

  /** Well before the process ends, which would otherwise wait for the kernel to drop each watch. */
  private unwatch(): void {
    for (const watcher of this.watchers.splice(0)) watcher.close();
  }

  private watch(folder: string): void {
    const spoil = (): void => {
      this.isSpoilt = true;
    };
    try {
      if (this.watchers.length < MOST_FOLDERS) this.watchers.push(watch(folder, spoil).on('error', spoil));
      else spoil();
    } catch {
      spoil();
    }
  }
}
