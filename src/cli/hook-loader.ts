// Starts the hooks' bundle from V8's code cache, since compiling it anew would be paid for on every commit.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** The bundle's hash, set by the build. V8 itself checks only the source's length. */
declare const BUNDLE_HASH: string;

const [stateFolder = '', hook = '', ...args] = process.argv.slice(2);
const bundlePath = join(import.meta.dirname, 'git-hooks.cjs');
const cacheFolder = join(stateFolder, 'cache');
const cachePath = join(cacheFolder, `${hook}.${BUNDLE_HASH}.${process.version}.${process.arch}`);

function readCache(): Buffer | undefined {
  try {
    return readFileSync(cachePath);
  } catch {
    return undefined;
  }
}

/** After the run, so that it holds the functions that this hook uses. */
function saveCache(script: Script): void {
  try {
    mkdirSync(cacheFolder, { recursive: true });
    for (const name of readdirSync(cacheFolder)) if (name.startsWith(`${hook}.`)) rmSync(join(cacheFolder, name));
    // Flushed and renamed, since V8 may crash on a torn cache.
    writeFileSync(`${cachePath}.${process.pid}`, script.createCachedData(), { flush: true });
    renameSync(`${cachePath}.${process.pid}`, cachePath);
  } catch {
    // Without a cache the next run is only slower.
  }
}

const cachedData = readCache();
// The build keeps the bundle to ASCII, which needs no decoding.
const script = new Script(readFileSync(bundlePath, 'latin1'), { filename: bundlePath, cachedData });
const bundle = { exports: {} as typeof import('./git-hooks.js') };
script.runInThisContext()(bundle, require, bundlePath);
bundle.exports.runHook(hook, args).then((exitCode) => {
  if (!cachedData || script.cachedDataRejected) saveCache(script);
  // A slow PKB server may still hold a pipe, and the commit must not wait for it.
  process.exit(exitCode);
});
