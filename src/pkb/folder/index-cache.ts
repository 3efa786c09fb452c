import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Disk } from '../../base/disk.js';
import { randomHex } from '../../base/ids.js';
import { checksumOf, readSealed, seal } from '../../base/sealed.js';
import { LISTED_NAMES } from '../fields.js';
import { canPack, type Indexed, PackedRows, packRows, type Span } from './index-columns.js';
import { Stamps } from './stamps.js';

/** The number is raised whenever what is kept here, or how it is worked out, changes. A new field needs no raise. */
const VERSION = `5:${LISTED_NAMES.join()}`;
/** The first line: the edition, the checksum of its stamps, and the ignore rules that let its rows through. */
const TITLE = new RegExp(`^${VERSION} ([0-9a-f]+) ([0-9a-f]+) (.*)$`, 's');
/** A file that changed this lately may change again within the same tick of its clock, so its stamp proves nothing. */
const SETTLED_AFTER_MS = 2000;
/** No run takes this long to save. */
const ABANDONED_MS = 60_000;

export interface FreshRow {
  /** Its front matter's text and fields, as JSON. */
  frontMatter: string;
  /** `stampOf` its file, before that was read. */
  stamp: string;
}

/**
 * Keeps an index between runs. One file has the rows, and names their edition. A folder beside it has each
 * edition's stamps and front matters, which never change. Any of them may be deleted or damaged at any time.
 */
export class IndexCache {
  private readonly home: string;
  private readonly stamps: Stamps;
  private edition: string | null = null;
  private changed = new Set<string>();
  private frontMatters: Buffer | undefined;

  constructor(
    private readonly disk: Disk,
    private readonly root: string,
    private readonly path: string,
    /** No other program writes in the folder, so a file need not settle. */
    private readonly isPrivate = false,
  ) {
    this.home = `${path}.editions`;
    this.stamps = new Stamps(root, this.home);
  }

  get exists(): boolean {
    return this.disk.has(this.home);
  }

  /** The rows, and the paths of those whose files have changed. `meanwhile` runs while git looks. */
  async read(meanwhile: () => void): Promise<{ packed: PackedRows; changed: Set<string>; rules: string } | null> {
    const bytes = this.readOrEmpty(this.path);
    const start = bytes.indexOf(10) + 1;
    const [, edition, checksum, rules = ''] = TITLE.exec(bytes.toString('utf8', 0, start - 1)) ?? [];
    if (edition === undefined) return null;
    const looking = this.stamps.changedSince(edition);
    await nextTurn();
    meanwhile();
    const packed = new PackedRows(bytes.subarray(start));
    // Git does not check its index, and takes a missing one for one in which nothing has changed.
    const areStampsSound = checksum === checksumOf(this.disk, join(this.home, edition));
    const changed = await looking;
    if (!changed || !areStampsSound) return null;
    [this.edition, this.changed] = [edition, changed];
    return { packed, changed, rules };
  }

  /** Null for a file that cannot be reached, or has not settled. */
  stampOf(path: string): string | null {
    try {
      const { ctimeMs, mtimeMs, size, ino } = statSync(`${this.root}/${path}`);
      const hasSettled = this.isPrivate || Date.now() - ctimeMs > SETTLED_AFTER_MS;
      return hasSettled ? [ctimeMs, mtimeMs, size, ino].join() : null;
    } catch {
      return null;
    }
  }

  frontMatterOf({ start, end }: Span): Buffer {
    this.frontMatters ??= this.readOrEmpty(join(this.home, `${this.edition}.fields`));
    return this.frontMatters.subarray(start, end);
  }

  /** `rows` are all of the index: those that `read` gave, the fresh ones, and any that cannot be kept. */
  async save(rows: Indexed[], fresh: Map<Indexed, FreshRow>, rules: string): Promise<void> {
    const edition = randomHex(12);
    // Without a cache the next run is only slower.
    const isSaved = await this.write(edition, rows, fresh, rules).then(
      () => true,
      () => false,
    );
    try {
      const [kept, dropped] = isSaved ? [edition, this.edition] : [this.edition, edition];
      for (const name of this.disk.list(this.home)) {
        const [path, own] = [join(this.home, name), /^[0-9a-f]{12}/.exec(name)?.[0]];
        if (own && own !== kept && (own === dropped || Date.now() - statSync(path).mtimeMs > ABANDONED_MS))
          this.disk.remove(path);
      }
    } catch {
      // Another run is tidying up too.
    }
  }

  private async write(edition: string, rows: Indexed[], fresh: Map<Indexed, FreshRow>, rules: string): Promise<void> {
    const change = { drop: [...this.changed], add: [...fresh.keys()].map(({ path }) => path) };
    const stamped = await this.stamps.renew(this.disk, edition, this.edition, change);
    // Git's stamp is of the text that was read only if the file is still as it was before that.
    const isSame = (row: Indexed): boolean =>
      fresh.has(row) ? fresh.get(row)?.stamp === this.stampOf(row.path) : row.end > 0;
    const kept = rows.filter((row) => stamped.has(row.path) && isSame(row) && canPack(row));
    const parts = kept.map((row) => {
      const bytes = fresh.has(row) ? Buffer.from(fresh.get(row)?.frontMatter ?? '') : this.frontMatterOf(row);
      // Padded, since only a row that was never cached may end at 0.
      return bytes.length > 0 ? bytes : Buffer.from(' ');
    });
    this.disk.write(join(this.home, `${edition}.fields`), seal(Buffer.concat(parts)), { durable: false });
    const title = `${VERSION} ${edition} ${checksumOf(this.disk, join(this.home, edition))} ${rules}\n`;
    this.disk.write(
      this.path,
      seal(
        Buffer.concat([
          Buffer.from(title),
          packRows(
            kept,
            parts.map(({ length }) => length),
          ),
        ]),
      ),
      { durable: false },
    );
  }

  private readOrEmpty(path: string): Buffer {
    return readSealed(this.disk, path) ?? Buffer.alloc(0);
  }
}
