// Starts a bundle from V8's code cache, since compiling it anew would be paid for on every run.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** The bundle's hash, set by the build. V8 itself checks only the source's length. */
declare const BUNDLE_HASH: string;

export interface Loaded<Exports> {
  exports: Exports;
  /** Call it after the run, so that the cache holds the functions that this kind of run uses. */
  save(kind: string): void;
}

/**
 * Several kinds of run may share one cache, and the first of each kind adds to it.
 * Without a cache a run is only slower, so no failure here is reported.
 */
export function loadBundle<Exports>(name: string, folder: string, cache: string): Loaded<Exports> {
  const filename = join(import.meta.dirname, name);
  const current = `${cache}.${BUNDLE_HASH}.${process.version}.${process.arch}`;
  const path = join(folder, current);
  const cachedData = readCache(path);
  // The build keeps the bundle to ASCII, which needs no decoding.
  const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData });
  const bundle = { exports: {} as Exports };
  script.runInThisContext()(bundle, require, filename);
  const save = (kind: string): void => {
    if (cachedData && !script.cachedDataRejected && existsSync(`${path}.has-${kind}`)) return;
    try {
      mkdirSync(folder, { recursive: true });
      // Before the costly part, which a read-only folder would otherwise have us repeat on every run.
      writeFileSync(`${path}.${process.pid}`, '');
      for (const old of readdirSync(folder))
        if (old.startsWith(`${cache}.`) && !old.startsWith(current)) rmSync(join(folder, old));
      const code = script.createCachedData();
      writeFileSync(`${path}.${process.pid}`, Buffer.concat([code, code]));
      renameSync(`${path}.${process.pid}`, path);
      writeFileSync(`${path}.has-${kind}`, '');
    } catch {}
  };
  return { exports: bundle.exports, save };
}

/** V8 crashes on a damaged cache. The file holds it twice, since comparing is faster than any checksum at hand. */
function readCache(path: string): Buffer | undefined {
  try {
    const both = readFileSync(path);
    const code = both.subarray(0, both.length / 2);
    return code.length > 0 && code.equals(both.subarray(code.length)) ? code : undefined;
  } catch {
    return undefined;
  }
}
