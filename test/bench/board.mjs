// The board at size: its three forms, the opening of its page, and what its README adds to a write.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { backlogId, writeBacklog } from '../support/backlog.mjs';
import { launchChromium } from '../support/chromium.mjs';
import { makeRepo, put, root, sh } from './fixture.mjs';
import { measureOnce, median, PAIRS, table, time } from './timing.mjs';

const tool = (line) => [process.execPath, join(root, 'tool/node_modules/.bin/pkb-sync'), ...line.split(' ')];

export async function measureBoard() {
  const pkb = join(root, 'board-pkb');
  writeBacklog(pkb, 10_000);
  const dir = makeRepo('board', { lines: 0, pkb });
  for (const form of ['--json', '--markdown', '--html ../board.html']) {
    const run = () => time(dir, tool(`board --all ${form}`));
    run();
    measureOnce(`10,000 rows, 1,000 epics: board ${form.split(' ')[0]}`, Math.min(PAIRS, 5), run);
  }
  if (spawnSync('sh', ['-c', 'command -v chromium']).status === 0) await measurePage(join(root, 'board.html'));
}

/** From the start of navigation to the frame that shows the cards, and from a key to the frame with its result. */
async function measurePage(file) {
  const browser = await launchChromium();
  const [opening, working, searching] = [[], [], []];
  try {
    for (let run = 0; run < Math.min(PAIRS, 9); run++) {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      await page.addInitScript(() => {
        window.nextFrame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        addEventListener('DOMContentLoaded', () => {
          window.opened = document.querySelector('.card') && nextFrame().then(() => performance.now());
        });
      });
      const session = await page.context().newCDPSession(page);
      await session.send('Performance.enable');
      await page.goto(pathToFileURL(file).href);
      opening.push(await page.evaluate(() => window.opened ?? Promise.reject(new Error('The page shows no card.'))));
      const { metrics } = await session.send('Performance.getMetrics');
      working.push(metrics.find(({ name }) => name === 'ProcessTime').value * 1000);
      searching.push(
        await page.evaluate(async () => {
          const [input, start] = [document.querySelector('input'), performance.now()];
          input.value = 'tokens';
          input.dispatchEvent(new Event('input'));
          await nextFrame();
          return performance.now() - start;
        }),
      );
      await page.close();
    }
  } finally {
    await browser.close();
  }
  table['its page: opening'] = {
    ms: Math.round(median(opening)),
    'CPU ms': Math.round(median(working)),
    'file MB': +(statSync(file).size / 1e6).toFixed(1),
  };
  table['its page: the first search'] = { ms: Math.round(median(searching)) };
}

/** One twin's branch has a README of its own, and so gets no board. The remote is a folder, where a write costs least. */
export function measureReadme() {
  const twins = ['with', 'without'].map((name) => {
    const rows = join(root, `readme-${name}-rows`);
    writeBacklog(rows, 1000);
    if (name === 'without') put(join(rows, 'README.md'), '# Ours\n');
    const dir = makeRepo(`readme-${name}`, { lines: 0, pkb: 'git:origin' });
    sh(rows, `git init -qb pkb && git add -A && git commit -qm rows && git push -q ${dir}.git pkb`);
    return dir;
  });
  const write = (dir) => time(dir, tool(`note ${backlogId(1)} More`));
  const pairs = Array.from({ length: PAIRS + 2 }, (_, pair) =>
    pair % 2 ? twins.map(write) : twins.toReversed().map(write).reverse(),
  ).slice(2);
  if (!sh(`${twins[0]}.git`, 'git show pkb:README.md').includes('## Needs you')) throw new Error('There is no board.');
  const [added, plain] = [median(pairs.map(([on, off]) => on - off)), median(pairs.map(([, off]) => off))];
  table["1,000 rows on a branch: the README's part of a write"] = {
    'added ms': Math.round(added),
    ms: Math.round(plain),
    'added %': Math.round((added / plain) * 100),
  };
}
