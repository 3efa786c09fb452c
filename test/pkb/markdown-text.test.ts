import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { oneLine } from '../../src/base/text.js';
import { markdownText, markdownUrl } from '../../src/pkb/markdown-text.js';

const markdown = new MarkdownIt({ html: true });
const PIECES = [
  ...'\\`*_[]()<>|~$&#!@-+=:. \n1a',
  ...['<b>', '&amp;', '&#64;', '1. ', '---', '```', 'https://a.test/x_y', 'www.a.test', 'a@b.test', '@ana', '#12'],
];

test.each([
  ['a paragraph', (text) => text],
  ['a list', (text) => `- ${text}`],
  ['a heading', (text) => `## ${text}`],
  ['a table', (text) => `| ${text} |\n| --- |`],
])('any text reads as written in %s', (_, place) => {
  const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(''));
  const blocks = (source) => markdown.parse(source, {}).map(({ type }) => type);
  const holds = (text) => {
    fc.pre(oneLine(text) !== '');
    const source = place(markdownText(text));
    const { children } = markdown.parse(source, {}).find(({ type }) => type === 'inline');
    expect(blocks(source)).toEqual(blocks(place('x')));
    expect(children.filter(({ type }) => type !== 'text' && type !== 'code_inline')).toEqual([]);
    const shown = children.map(({ content }) => content).join('');
    expect(shown.replaceAll('\u200b', '')).toBe(oneLine(text));
    for (const { type, content } of children)
      if (type === 'text') expect(content).not.toMatch(/(?<![a-z\d])@\w|#\d|:\/\//);
  };
  fc.assert(fc.property(texts, holds), { seed: 1, numRuns: process.env.PKB_SYNC_TEST_LONG ? 10_000 : 500 });
});

test.each([
  ['Retry task_59eb28b4 (twice) & stop at 10:30:00', 'Retry task_59eb28b4 (twice) & stop at 10:30:00'],
  ['Fixes #1, a/b#2, GH-3 and !4 for @ana', 'Fixes #·1, a/b#·2, GH-·3 and !·4 for @·ana'],
  ['Closes https://host.test/a/b/issues/1.', 'Closes `https://host.test/a/b/issues/1`.'],
  ['/close :x:', '\\/close :·x:'],
])('a host finds nothing to act on in %s', (text, written) => {
  expect(markdownText(text).replaceAll('\u200b', '·')).toBe(written);
});

test.each([
  ['https://host.test/pull/1', 'https://host.test/pull/1'],
  ['https://host.test/_a_/pull/1', '<https://host.test/_a_/pull/1>'],
  ['[x](javascript:alert(1))', '\\[x\\](javascript:alert(1))'],
  ['https://host.test/> <b>', '`https://host.test/>` \\<b\\>'],
])('only a web address is a link: %s', (url, written) => {
  expect(markdownUrl(url)).toBe(written);
});
