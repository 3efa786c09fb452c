// Just enough of a disk and of git for the rules to run on. What git really does is tested in test/e2e.
import { createHash } from 'node:crypto';
import { diffArrays } from 'diff';
import { groupBy } from '../../src/base/collections.js';
import { Disk } from '../../src/base/disk.js';
import { matchesPattern } from '../../src/config/task-files.js';

export class MemoryDisk extends Disk {
  /** A dry run gets a copy of the files. */
  constructor(
    public files = new Map(),
    dryRun = false,
  ) {
    super(dryRun);
  }

  read = (path) => this.files.get(path) ?? null;
  has = (path) => this.files.has(path) || this.list(path).length > 0;
  write = (path, data) => void this.files.set(path, Object.assign(Buffer.from(data), { at: new Date() }));
  stamp = (path) => this.write(path, '');
  modifiedAt = (path) => this.files.get(path)?.at ?? null;
  versionOf = (path) => `${this.files.get(path)?.length}`;
  remove = (path) => void this.files.delete(path);
  removeWithEmptyFolders = (path) => this.remove(path);
  checkWritable = () => {};
  locked = async (_, work) => work();

  list(folder) {
    const [start, names] = [`${folder}/`, new Set()];
    for (const path of this.files.keys()) if (path.startsWith(start)) names.add(path.slice(start.length).split('/')[0]);
    return [...names].sort();
  }
}

const hashOf = (content) => createHash('sha1').update(content).digest('hex');
const isBelow = (path, folder) =>
  folder === '.' ||
  (path.startsWith(folder) && (path === folder || path[folder.length] === '/' || folder.endsWith('/')));

/** Blobs and commits, which every clone shares. A commit has one parent. */
export class Database {
  blobs = new Map();
  commits = new Map();

  store(content) {
    const oid = hashOf(content);
    if (!this.blobs.has(oid)) this.blobs.set(oid, Buffer.from(content));
    return oid;
  }

  commit(fields) {
    const sha = hashOf(`${this.commits.size}`);
    this.commits.set(sha, { sha, ...fields });
    return sha;
  }

  /** Newest first. */
  ancestry(sha) {
    const found = [];
    for (let each = sha; each; each = this.commits.get(each).parent) found.push(each);
    return found;
  }
}

/** `state` has a worktree's `index`, `head`, `branches` and `remotes`. */
export function gitPorts(database, state, workFiles = () => [], readWork = () => '') {
  const resolve = (name) => {
    const [, tip, back] = /^(.+)~(\d+)$/.exec(name) ?? [];
    if (back) return database.ancestry(resolve(tip))[Number(back)] ?? null;
    if (name.endsWith('^')) return database.commits.get(resolve(name.slice(0, -1)))?.parent ?? null;
    return name === 'HEAD'
      ? state.head
      : database.commits.has(name)
        ? name
        : (state.remotes.get(name.replace('origin/', '')) ?? null);
  };
  const filesAt = (name) => database.commits.get(resolve(name))?.files ?? new Map();
  const textAt = (sha, path) => database.blobs.get(filesAt(sha ?? '').get(path))?.toString() ?? '';
  const range = (tip, excluded) => {
    const known = new Set(excluded.flatMap((sha) => database.ancestry(sha)));
    const all = database.ancestry(tip);
    return {
      commits: new Set(all.filter((sha) => !known.has(sha))),
      bases: all.filter((sha) => known.has(sha)).slice(0, 1),
    };
  };
  const objects = {
    read: async (names) =>
      names.map((name) => {
        const [, at, path] = /^(:0|[^:]+):(.*)$/.exec(name) ?? [];
        const oid = at ? (at === ':0' ? state.index : filesAt(at)).get(path) : name;
        return database.blobs.has(oid) ? { oid, type: 'blob', bytes: database.blobs.get(oid) } : null;
      }),
    index: async (paths) =>
      [...state.index]
        .filter(([path]) => paths.some((each) => isBelow(path, each)))
        .map(([path, oid]) => ({ path, oid, mode: '100644' })),
    listTree: async (commit, ...folders) =>
      [...filesAt(commit).keys()].filter((path) => folders.some((folder) => isBelow(path, folder))),
    matching: async (globs, untracked) =>
      [...state.index.keys(), ...(untracked ? workFiles() : [])].filter((path) =>
        globs.some((glob) => matchesPattern(glob, path)),
      ),
    listFolder: async (commit, folder) => {
      const [files, depth] = [filesAt(commit), folder.split('/').length + 1];
      const below = [...files].filter(([path]) => isBelow(path, folder));
      const held = groupBy(below, ([path]) => path.split('/', depth).join('/'));
      return [...held.keys()]
        .sort()
        .map((path) => ({ path, mode: files.has(path) ? '100644' : '40000', oid: hashOf(held.get(path).join()) }));
    },
    changedBelow: async (folder) => [...state.index.keys(), ...workFiles()].filter((path) => isBelow(path, folder)),
    ignored: async () => [],
    filtered: async () => [],
    write: async (content) => database.store(content),
    writeAll: async (texts) => texts.map((text) => database.store(text)),
    updateIndex: async (changes) => {
      for (const { path, oid } of changes) oid ? state.index.set(path, oid) : state.index.delete(path);
    },
  };
  const commits = {
    unpushed: async (tip) => range(tip, [...state.remotes.values()]),
    since: async (tip, base) => range(tip, [base]),
    resolve: async (name) => resolve(name),
    ancestry: async (tip) => new Set(database.ancestry(tip)),
    after: async (commit, tip) => [...range(tip, [commit]).commits],
    subjects: async (tip, merged) => [...range(tip, merged).commits].map((sha) => sha.slice(0, 7)),
    unpushedMention: async (words, tip) =>
      (await commits.mentioning(tip, words, 1, [...state.remotes.values()])).length > 0,
    mentioning: async (tip, texts, _, not = []) =>
      [...range(tip, not).commits].flatMap((commit) => {
        const { message = '' } = database.commits.get(commit);
        return texts.some((text) => message.toLowerCase().includes(text.toLowerCase())) ? { commit, message } : [];
      }),
    leadsTo: async (older, tip) => database.ancestry(tip).includes(older),
    messages: async (range) => [...range.commits].map((sha) => database.commits.get(sha).message ?? '').join('\n'),
  };
  const fileLog = {
    lastTouching: async (path, text, from = state.head) =>
      database
        .ancestry(from)
        .find((sha) => textAt(sha, path).includes(text) !== textAt(resolve(`${sha}^`), path).includes(text)) ?? null,
    changes: async (from, path) =>
      database.ancestry(from).map((commit) => {
        const [before, after] = [resolve(`${commit}^`), commit].map((sha) => textAt(sha, path).split('\n'));
        const parts = diffArrays(before, after);
        const lines = (way) => parts.flatMap((part) => (part[way] ? part.value : []));
        return {
          commit,
          date: '2020-01-01',
          author: 'Earlier Author',
          added: lines('added'),
          removed: lines('removed'),
        };
      }),
    moves: async () => [],
    everHeld: async (tips, paths, text) =>
      tips
        .flatMap((tip) => database.ancestry(tip))
        .some((sha) =>
          [...filesAt(sha).keys()].some(
            (path) => paths.some((each) => isBelow(path, each)) && textAt(sha, path).includes(text),
          ),
        ),
    lineChanges: async ({ tip, not = [], paths, pattern, most }) => {
      const names = (spec, path) => matchesPattern(spec.replace(/^:\(.*?\)/, ''), path);
      const isSought = (path) => paths.findLast((spec) => names(spec, path))?.includes('exclude') === false;
      const changes = [...range(tip, not).commits].map((commit) => {
        const files = new Set([commit, `${commit}^`].flatMap((sha) => [...filesAt(sha).keys()].filter(isSought)));
        const parts = [...files].flatMap((path) =>
          diffArrays(...[`${commit}^`, commit].map((sha) => textAt(sha, path).split('\n'))),
        );
        const lines = (way) => parts.flatMap((part) => (part[way] ? part.value : []));
        const { message = '', parent } = database.commits.get(commit);
        return { commit, parent, message, added: lines('added'), removed: lines('removed') };
      });
      const matches = ({ added, removed }) => [...added, ...removed].some((line) => new RegExp(pattern).test(line));
      return changes.filter(matches).slice(0, most < 0 ? undefined : most);
    },
    changesLine: async (range, paths, pattern) => {
      const linesAt = (sha) =>
        paths.flatMap((path) => textAt(sha, path).match(new RegExp(`.*${pattern}.*`, 'gi')) ?? []);
      return [...range.commits].some((sha) => linesAt(sha).join() !== linesAt(resolve(`${sha}^`)).join());
    },
    removing: async (tip, since, paths) =>
      [...range(tip, since ? [since] : []).commits].filter((sha) =>
        [...filesAt(`${sha}^`).keys()].some(
          (path) =>
            paths.some((each) => isBelow(path, each)) && !textAt(sha, path).includes(textAt(resolve(`${sha}^`), path)),
        ),
      ),
  };
  const refs = {
    wasLastFetchedBefore: () => false,
    hasSuperproject: async () => false,
    branches: async (withRemotes) => [
      ...[...state.branches].map(([name, sha]) => ({ sha, ref: `refs/heads/${name}` })),
      ...[...(withRemotes ? state.remotes : [])].map(([name, sha]) => ({ sha, ref: `refs/remotes/origin/${name}` })),
    ],
    detachedHeads: async () => [],
    stateOfWorktree: async () => null,
  };
  const changesTo = (base, files) =>
    Object.fromEntries(
      [...new Set([...filesAt(base ?? '').keys(), ...files.keys()])]
        .filter((path) => filesAt(base ?? '').get(path) !== files.get(path))
        .map((path) => [path, files.get(path) ?? 'gone']),
    );
  const contents = {
    ofWorkTree: async (isLeftOut) => {
      const changes = changesTo(state.head, new Map(workFiles().map((path) => [path, hashOf(readWork(path))])));
      return {
        changes: Object.fromEntries(Object.entries(changes).filter(([path]) => !isLeftOut(path))),
        untracked: workFiles().filter((path) => !state.index.has(path)),
      };
    },
    ofCommits: async (pairs) => pairs.map(([commit, base]) => changesTo(base, filesAt(commit))),
  };
  const nodeOf = (sha) => {
    const { parent, message = '' } = database.commits.get(sha);
    return { sha, parents: parent ? [parent] : [], subject: message.split('\n')[0], message };
  };
  const date = new Date().toLocaleDateString('sv');
  const lineage = {
    textAt: async (commit, path) => (filesAt(commit).has(path) ? textAt(commit, path) : null),
    isStaged: async (path) => state.index.has(path),
    describe: async (shas) => shas.map((sha) => ({ ...nodeOf(sha), date, author: 'Test User', isCutOff: false })),
    graph: async (tips) => {
      const held = new Set(tips.flatMap((tip) => database.ancestry(tip)));
      return [...database.commits.keys()]
        .filter((sha) => held.has(sha))
        .reverse()
        .map(nodeOf);
    },
    changingId: async (tip, paths, id) => {
      const linesAt = (sha) =>
        [...filesAt(sha).keys()]
          .filter((path) => paths.some((each) => isBelow(path, each)))
          .flatMap((path) => textAt(sha, path).split('\n'))
          .filter((line) => line.includes(id));
      return database.ancestry(tip).filter((sha) => linesAt(sha).join() !== linesAt(`${sha}^`).join());
    },
  };
  return { objects, commits, fileLog, refs, contents, lineage };
}
