// Finding what a work tree of 50,000 files holds, which a pass is recorded for, beside `git status`.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { put, root, sh } from './fixture.mjs';
import { median, table, time } from './timing.mjs';

export async function measureContent() {
  const [dir, outfile] = [join(root, 'content'), join(root, 'contents.cjs')];
  const entryPoints = [join(import.meta.dirname, '../../src/git/contents.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  const { Contents } = await import(pathToFileURL(outfile));
  for (let n = 0; n < 50_000; n++) put(join(dir, `src/${n % 500}/file-${n}.txt`), `File ${n}\n`);
  // Git reads every file that is as new as its index.
  sh(dir, 'git init -q && sleep 2 && git add -A && git commit -qm start');
  for (let n = 0; n < 10; n++) for (const name of [`file-${n}`, 'new']) put(join(dir, `src/${n}/${name}.txt`), 'New\n');
  const [ours, gits] = [[], []];
  for (let run = 0; run < 9; run++) {
    gits.push(time(dir, ['git', 'status']));
    const start = performance.now();
    const { changes } = await new Contents(dir).ofWorkTree(() => false);
    ours.push(performance.now() - start);
    if (Object.keys(changes).length !== 20) throw new Error(`20 files changed, but ${Object.keys(changes)} were found`);
  }
  table['the content of 50,000 files'] = {
    'added ms': Math.round(median(ours)),
    'x git status': Number((median(ours) / median(gits)).toFixed(2)),
  };
}
