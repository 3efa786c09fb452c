import type { GitObject, IndexEntry, TreeEntry } from './listings.js';

const BY_HASH = /^[0-9a-f]{40,}(?::|$)/;
const isFile = ({ mode }: { mode: string }): boolean => mode.startsWith('100');
const isAtOrBelow = (path: string, place: string): boolean =>
  path === place || place === '.' || path.startsWith(place.endsWith('/') ? place : `${place}/`);

/** `:0:` keeps a path that starts with a digit and a colon from being read as a merge stage. */
export function staged(path: string): string {
  return `:0:${path}`;
}

/** What git has told this run. Several names mostly lead to one blob, which is then read once. */
export class Known {
  private readonly oids = new Map<string, string>();
  private readonly parents = new Map<string, string>();
  private index = new Map<string, IndexEntry[]>();
  private listedFolders: string[] = [];

  /** What a hash names never changes, so `objects` may come from an earlier run. */
  constructor(readonly objects: Map<string, GitObject | null> = new Map()) {}

  /** A blob's hash where that is known, or else the name. */
  resolve(given: string): string {
    const name = given.replace(/^(\w+)\^(?=:)/, (whole, commit) => this.parents.get(commit) ?? whole);
    const [entry] = name.startsWith(':0:') ? (this.index.get(name.slice(3)) ?? []) : [];
    return entry && entry.stage === 0 && isFile(entry) ? entry.oid : (this.oids.get(name) ?? name);
  }

  noteObject(name: string, object: GitObject | null): void {
    if (BY_HASH.test(name)) this.objects.set(name, object);
    if (object?.oid) this.objects.set(object.oid, object);
  }

  noteParent(commit: string, parent: string): void {
    if (BY_HASH.test(commit) && BY_HASH.test(parent)) this.parents.set(commit, parent);
  }

  noteTree(commit: string, entries: TreeEntry[]): void {
    if (!BY_HASH.test(commit)) return;
    for (const entry of entries) if (isFile(entry)) this.oids.set(`${commit}:${entry.path}`, entry.oid);
  }

  /** `entries` are all that the index has at or below `places`. */
  noteIndex(places: string[], entries: IndexEntry[]): void {
    for (const { path } of entries) this.index.set(path, []);
    for (const entry of entries) this.index.get(entry.path)?.push(entry);
    this.listedFolders.push(...places.filter((place) => !this.index.has(place)));
  }

  /** Undefined unless all of these places were listed. */
  indexAt(places: string[]): IndexEntry[] | undefined {
    const isListed = (place: string): boolean =>
      this.index.has(place) || this.listedFolders.some((folder) => isAtOrBelow(place, folder));
    if (!places.every(isListed)) return undefined;
    const below = (place: string): IndexEntry[] =>
      [...this.index.values()].flat().filter(({ path }) => isAtOrBelow(path, place));
    return [...new Set(places.flatMap((place) => this.index.get(place) ?? below(place)))];
  }

  forgetIndex(): void {
    [this.index, this.listedFolders] = [new Map(), []];
  }
}
