import { join } from 'node:path';
import { decode } from '../base/text.js';
import { type Config, devlogsOf } from '../config/config.js';
import type { PackedMonth } from '../devlog/devlogs.js';
import { readEntries } from '../devlog/entry.js';
import { devlogFolder, devlogMatcher, findDevlogs } from '../devlog/path.js';
import type { FilesHost } from './files-host.js';
import { PackedMonths } from './packed-months.js';
import type { TreeSource } from './task-files.js';

export interface DevlogList {
  paths: string[];
  packed: PackedMonth[];
}

interface Paths {
  locate(key: 'devlog', name: string): string;
  locateOr(name: string): string;
}

/** Finds the files that make up the devlog. */
export class DevlogFiles {
  private readonly months: PackedMonths;

  constructor(
    private readonly host: FilesHost,
    private readonly paths: Paths,
    private readonly fileAtHand: (config: Config) => string,
  ) {
    this.months = new PackedMonths(host);
  }

  /** A devlog with placeholders is many files. In a commit git itself follows the links. */
  async tracked(config: Config, source: TreeSource): Promise<DevlogList> {
    const { objects } = this.host;
    const found = devlogsOf(config).map(async (name): Promise<DevlogList> => {
      if (devlogFolder(name) === null)
        return { paths: [typeof source === 'object' ? name : this.paths.locate('devlog', name)], packed: [] };
      const template = this.paths.locateOr(name);
      const months = await this.months.of(template, source);
      const { packed = [], open = [devlogFolder(template) ?? '.'] } = months ?? {};
      const entries = async (): Promise<{ path: string }[]> =>
        typeof source === 'object'
          ? (await Promise.all(open.map((month) => objects.listFolder(source.commit, month)))).flat()
          : objects.index(open, source === 'work');
      const listed =
        typeof source === 'object' && !months
          ? await objects.listTree(source.commit, ...open)
          : (await entries()).map(({ path }) => path);
      const matcher = devlogMatcher(template);
      return { paths: listed.filter((path) => matcher.test(path) && path !== this.fileAtHand(config)), packed };
    });
    const lists = await Promise.all(found);
    return { paths: [...new Set(lists.flatMap(({ paths }) => paths))], packed: lists.flatMap(({ packed }) => packed) };
  }

  onDisk(config: Config, packed: PackedMonth[]): string[] {
    const { repo, disk, checkout } = this.host;
    const list = (folder: string): string[] =>
      packed.some((month) => month.name === folder) ? [] : disk.list(join(repo.root, folder));
    const found = repo.isBare ? [] : devlogsOf(config).flatMap((name) => findDevlogs(name, list));
    const spares = devlogsOf(config).flatMap((name) => findDevlogs(name, (folder) => checkout.listSpares(folder)));
    return [...new Set([...found, ...spares])]
      .filter((name) => name !== this.fileAtHand(config))
      .map((name) => this.paths.locateOr(name));
  }

  /** An ignored devlog is shared by every branch. A commit gets the entries that were made on its branch, or in its history. */
  async readIgnored(paths: string[], commit: string, branch?: string | null): Promise<Buffer[]> {
    if (paths.length === 0) return [];
    const [found, history] = await Promise.all([
      this.host.checkout.readWork(paths),
      this.host.commits.ancestry(commit),
    ]);
    return paths.map((path, at) => {
      const entries = readEntries(decode(found[at] ?? Buffer.alloc(0), path), path);
      const own = entries.filter(
        ({ meta }) => meta.branch === undefined || meta.branch === branch || history.has(meta.commit ?? ''),
      );
      return Buffer.from(own.map(({ comment, text }) => comment + text).join(''));
    });
  }
}
