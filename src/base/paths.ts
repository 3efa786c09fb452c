import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

export function isSymlink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** macOS takes a name with a composed accent and with a separate one for the same. Git gives one, the disk the other. */
export function composed(path: string): string {
  return process.platform === 'darwin' ? path.normalize('NFC') : path;
}

/** The one form of a work tree's path, so that two can be compared: git's, which on Windows is `C:/…`. */
export function rootPath(path: string): string {
  return composed(resolve(path)).replaceAll(sep, '/');
}

const MAX_LINK_HOPS = 40;

/** Where a write to `path` would land, also when the file or a link's target does not exist yet. */
export function followLinks(path: string, hops = 0): string {
  if (existsSync(path)) return composed(realpathSync.native(path));
  const folder = followLinks(dirname(path), hops);
  if (hops < MAX_LINK_HOPS && isSymlink(path)) return followLinks(resolve(folder, readlinkSync(path)), hops + 1);
  return join(folder, composed(basename(path)));
}

/** The folder that this package is installed in. */
export function packageRoot(): string {
  return dirname(createRequire(import.meta.url).resolve('pkb-sync/package.json'));
}

export function packageVersion(): string {
  return createRequire(import.meta.url)('pkb-sync/package.json').version;
}
