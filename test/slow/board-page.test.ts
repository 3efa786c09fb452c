import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { backlogId, writeBacklog } from '../support/backlog.mjs';
import { launchChromium } from '../support/chromium.mjs';
import { lacks, PROJECT, Repo, Sandbox, threeTasks } from '../support/sandbox.js';

test('the page replaces only a page of ours, and no other bundle holds its libraries', () => {
  const { repo } = threeTasks();
  const todo = repo.read();
  for (const name of ['todo.md', '.']) expect(repo.cli('board', '--html', name).code).toBe(2);
  repo.ok('board', '--html', 'out/board.html', '--dry-run');
  expect([repo.read(), repo.has('out')]).toEqual([todo, false]);
  for (const _ of [1, 2]) expect(repo.ok('board', '--html', 'out/board.html')).toContain('a board of 3 tasks');
  const withDagre = execSync('grep -l longest-path dist/*.*js', { cwd: PROJECT, encoding: 'utf8' });
  expect(withDagre).toBe('dist/page.js\n');
});

describe.skipIf(lacks('chromium'))('in Chromium', () => {
  let browser = null;
  beforeAll(async () => {
    browser = await launchChromium();
  }, 120_000);
  afterAll(() => browser?.close(), 60_000);

  /** A test fails on any request but the page's own, and on any error, alert or breach of the page's policy. */
  async function open(fill, options = {}) {
    const box = new Sandbox();
    fill(box);
    new Repo(box, box.root).ok('board', '--all', '--pkb', box.pkb, '--html', 'board.html');
    const url = pathToFileURL(join(box.root, 'board.html')).href;
    const page = await browser.newPage({ offline: true, locale: 'en-GB', ...options });
    const faults = [];
    page.on('request', (request) => request.url() === url || faults.push(request.url()));
    for (const event of ['pageerror', 'dialog', 'console']) page.on(event, (fault) => faults.push(`${event} ${fault}`));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const sees = (selector) => expect.poll(() => page.locator(selector).allTextContents(), { timeout: 30_000 });
    return { page, url, sees, box };
  }
  const team = (box) => writeBacklog(box.pkb, 70);

  test('filters narrow every section, and are kept in the URL', async () => {
    const { page, url, sees } = await open(team);
    await sees('#needs, [role=status]').toEqual(['70 tasks', 'Needs you 5']);
    await sees('header time').toEqual([expect.stringContaining(String(new Date().getFullYear()))]);
    await page.getByLabel('Repository').selectOption('acme/api');
    await sees('.epics h3 button').toEqual(['Audit log', 'Sign-in with passkeys', 'Usage-based billing']);
    await page.getByLabel('Tag').selectOption('auth');
    await sees('.needs .badge, .epics .progress').toEqual(['To merge', '7 of 9 done, 1 to merge']);
    await page.getByLabel('Person').selectOption('Dara');
    await page.getByLabel('Search').fill('FLAG rôll');
    const narrowed = async () => {
      await sees('.card .opener, [role=status]').toEqual(['1 of 70 tasks', 'Roll out the login form']);
      expect(page.url()).toBe(`${url}#q=FLAG+r%C3%B4ll&repo=acme%2Fapi&person=Dara&tag=auth`);
    };
    await narrowed();
    await page.reload();
    await narrowed();
    await page.getByText('Clear filters').click();
    await page.getByLabel('Epic', { exact: true }).selectOption({ label: 'Offline drafts' });
    await sees('.column h2').toEqual(['Later 1', 'Waiting 1', 'Ready 3', 'In progress 1', 'In review 0', 'Done 3']);
    await sees('.needs .badge').toEqual(['Quiet claim']);
    const pillars = await page.locator('.pillar').allTextContents();
    expect([pillars.length, pillars.reduce((sum, each) => sum + Number(each), 0)]).toEqual([12, 3]);
    const left = async (title) => (await page.locator('.graph .node', { hasText: title }).boundingBox()).x;
    const order = [await left('Design'), await left('Build'), await left('Test'), await left('Measure')];
    expect([[...new Set(order)].sort((a, b) => a - b), await page.locator('.edge').count()]).toEqual([order, 7]);
  });

  test('the keyboard finds a row, opens it whole, and comes back', async () => {
    const { page, url, sees } = await open(team);
    const press = (key) => page.keyboard.press(key);
    await press('/');
    await page.keyboard.type('roll login');
    await sees('.needs .opener').toEqual(['Roll out the login form']);
    for (let stop = 0; stop < 6; stop++) await press('Tab');
    await press('Enter');
    await sees('dialog[open] h2').toEqual(['Roll out the login form']);
    const text = await page.locator('dialog').innerText();
    for (const part of ['ten thousand records', 'until the flag is on', 'Claimed by Dara', 'npm test passed'])
      expect(text).toContain(part);
    expect(await page.locator('dialog a').getAttribute('href')).toBe('https://git.example.com/acme/api/pulls/118');
    expect(page.url()).toBe(`${url}#q=roll+login&row=${backlogId(18)}`);
    await press('Escape');
    await sees('dialog[open], :focus').toEqual(['Roll out the login form']);
    await sees('dialog h2').toEqual([]);
    await press('Enter');
    await sees('dialog[open] h2').toHaveLength(1);
    await page.goBack();
    await sees('dialog[open]').toEqual([]);
    await page.getByText('Clear filters').press('Enter');
    await page.locator('.column.ready .more').press('Enter');
    await sees('.column.ready li:nth-child(6) :focus').toHaveLength(1);
  });

  test('hostile text stays text, and only a web address is a link', async () => {
    const text = `</script><!--<script><img src=x onerror=alert(1)> $& "' ${'W'.repeat(300)}`;
    const links = ['javascript:alert(1)', 'data:text/html,x', '//127.0.0.1/x', 'https://a.test/"onclick="alert(1)'];
    const fill = (box) => {
      box.addRow('__proto__', { title: text, type: 'epic', tags: [text], assignee: text, parent: 'r-0' });
      for (const [at, pr_url] of links.entries()) {
        const fields = { title: text, status: 'review', pr_url, parent: '__proto__', due: text, created: text };
        const body = `Goal ${text}\n\n**2026-01-01 10:00 UTC**\n\n## Note\n\n${text}`;
        box.addRow(`r-${at}`, { ...fields, branch: text, depends_on: [`r-${(at + 1) % 3}`, text] }, body);
      }
    };
    const { page, sees, box } = await open(fill, { viewport: { width: 360, height: 700 } });
    await sees('.needs .opener').toEqual(Array(4).fill(text));
    await page.locator('.card .opener').first().click();
    await sees('dialog h2, dialog h3 + .text').toEqual([text, `Goal ${text}`]);
    const found = await page.evaluate(() => ({
      links: [...new Set([...document.links].map((link) => link.getAttribute('href')))],
      elements: document.querySelectorAll('img, script').length,
      overflow: [document.documentElement, document.querySelector('dialog')].map((e) => e.scrollWidth - e.clientWidth),
    }));
    expect(found).toEqual({ links: links.slice(3), elements: 3, overflow: [0, 0] });
    expect(readFileSync(join(box.root, 'board.html'), 'utf8')).not.toContain(box.root);
  });

  test('axe finds nothing serious, light or dark, wide or narrow, or in an open row', async () => {
    const { page, url, sees } = await open(team, { viewport: { width: 1400, height: 900 } });
    await page.evaluate(axe.source);
    const check = async () => {
      const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
      return page.evaluate('getComputedStyle(document.body).backgroundColor');
    };
    const light = await check();
    await page.setViewportSize({ width: 360, height: 700 });
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await check()).not.toBe(light);
    await page.getByLabel('Switch between light and dark').click();
    await page.goto(`${page.url()}&row=${backlogId(60)}`);
    await sees('dialog[open] h2').toEqual(['Audit log']);
    expect([await check(), page.url()]).toEqual([light, `${url}#theme=light&row=${backlogId(60)}`]);
  });
});
