// The one file of `board --html`. Users' text is only ever data in it.
import { createHash } from 'node:crypto';
import { GENERATOR, type PageAssets } from '../store/board-page.js';
import type { PageData, RowDetails } from './page-data.js';

/** With no `<` in it, nothing can end its element. */
function dataBlock(id: string, data: object): string {
  return `<script type="application/json" id="${id}">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>`;
}

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

export function boardPage([data, details]: [PageData, RowDetails[]], { script, style }: PageAssets): string {
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; img-src data:; base-uri 'none'; form-action 'none'`;
  // The details are most of the bytes. They are parsed when a row is first opened or searched for.
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
${GENERATOR}>
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Board</title>
<style>${style}</style>
</head>
<body>
<div id="app"></div>
<noscript>This board needs JavaScript. <code>pkb-sync board --markdown</code> prints one that does not.</noscript>
${dataBlock('board', data)}
${dataBlock('details', details)}
<script>${script}</script>
</body>
</html>
`;
}
