import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { flagOf } from '../src/cli/terminal.js';
import { COMMANDS } from '../src/commands/all.js';
import { DEFAULT_LEVELS } from '../src/config/drift-kinds.js';
import { PROJECT } from './support/sandbox.js';

const read = (page) => readFileSync(join(PROJECT, page), 'utf8');
const prose = (page) => read(page).replace(/^```[\s\S]*?^```/gm, '');
const DOCS = readdirSync(join(PROJECT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link in the manual leads to a file and a heading', () => {
  const links = ['README.md', 'CHANGELOG.md', ...DOCS].flatMap((page) =>
    [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(50);
  expect(
    links.filter(
      ({ target, anchor }) => !existsSync(join(PROJECT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
  ).toEqual([]);
});

test('the README leads to every page', () => {
  expect(DOCS.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('the list of commands gives each with exactly its flags', () => {
  const spans = prose('docs/commands.md').match(/(?<=`)[^`\n]+(?=`)/g);
  const wrong = Object.values(COMMANDS)
    .flat()
    .flatMap(({ name, params }) => {
      const flags = Object.entries(params).flatMap(([key, { positional }]) => (positional ? [] : flagOf(key)));
      const usages = spans.filter((span) => span.split(' ')[0] === name);
      const isListed = usages.some((span) => String(span.match(/--[\w-]+/g)?.sort() ?? '') === String(flags.sort()));
      return isListed ? [] : `${name} ${flags.join(' ')}`;
    });
  expect(wrong).toEqual([]);
});

test('every kind of problem is explained', () => {
  const listed = read('docs/problems.md').match(/(?<=^- `)[\w-]+(?=`:)/gm);
  expect(listed.sort()).toEqual(Object.keys(DEFAULT_LEVELS).sort());
});
