// Bundles src/ into dist/. Start-up is paid on every commit, so the hooks get a small bundle of their own.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { appendFileSync, chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** The MCP SDK, Octokit, undici and husky stay in files of their own, which are loaded only when used. */
const sdkApart = {
  name: 'sdk-apart',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/\w+-sdk\.js$/ }, ({ path }) => ({ path: path.replace(/js$/, 'cjs'), external: true }));
  },
};

/** Each takes milliseconds to load, and many hooks call none of them. So their functions load them when first called. */
const loadedLate = {
  name: 'loaded-late',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(?:node:crypto|node:child_process|picocolors)$/ }, ({ path, importer }) =>
      importer.startsWith(resolve('src')) ? { path, namespace: 'late' } : null,
    );
    // markdown-it's table of HTML entities is unpacked as it loads.
    onResolve({ filter: /^entities$/ }, ({ importer }) => ({
      path: createRequire(importer).resolve('entities/decode'),
      namespace: 'late',
    }));
    onLoad({ filter: /./, namespace: 'late' }, async ({ path }) => {
      const module = await import(isAbsolute(path) ? pathToFileURL(path) : path);
      const loaded = module.default ?? module;
      const functions = Object.keys(loaded).filter((name) => typeof loaded[name] === 'function');
      const late = (name) => `export const ${name} = (...args) => require(${JSON.stringify(path)}).${name}(...args);`;
      return { contents: functions.map(late).join('\n'), resolveDir: '.' };
    });
  },
};

const IN_PROGRAMS = {
  'import.meta.url': '__filename',
  // simple-git would fill each commit's output with its log, under a DEBUG that is meant for another program.
  'process.env.DEBUG': 'process.env.PKB_SYNC_DEBUG',
};

const bundledFiles = new Set();

async function bundle(entry, outfile, options = {}) {
  const { metafile } = await build({
    entryPoints: [`src/${entry}`],
    outfile: `dist/${outfile}`,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    mainFields: ['module', 'main'],
    // yaml's own build as ES modules, which loads milliseconds sooner than its CommonJS one.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
    // husky copies a file from its own folder.
    external: ['husky'],
    plugins: [sdkApart],
    legalComments: 'none',
    metafile: true,
    logLevel: 'warning',
    ...options,
    define: options.format === 'esm' ? {} : { ...IN_PROGRAMS, ...options.define },
  });
  for (const file of Object.keys(metafile.inputs)) if (!file.startsWith('late:')) bundledFiles.add(file);
  return Object.keys(metafile.inputs);
}

/** Before anything that an old Node cannot parse or load. */
const NODE_CHECK = `#!/usr/bin/env node
if (parseInt(process.versions.node, 10) < 20) {
  console.error('pkb-sync: Node 20 or later is needed, and ' + process.execPath + ' is ' + process.version + '. Switch to a newer Node, then run \\'pkb-sync install\\' or your command again.');
  process.exit(1);
}`;

/** A bundle, and the loader that starts it from the code cache. That runs it as a plain script, where import() does not exist. */
async function program(entry, outfile, loaderEntry, loaderFile) {
  await bundle(entry, outfile, {
    plugins: [sdkApart, loadedLate],
    supported: { 'dynamic-import': false },
    banner: { js: '(function (module, require, __filename) {' },
    footer: { js: '})' },
  });
  // esbuild escapes other characters everywhere but in regular expressions.
  const code = readFileSync(`dist/${outfile}`, 'utf8').replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  writeFileSync(`dist/${outfile}`, code);
  const hash = createHash('sha256').update(code).digest('hex').slice(0, 16);
  await bundle(loaderEntry, loaderFile, {
    target: 'es2017',
    banner: { js: NODE_CHECK },
    define: { BUNDLE_HASH: `"${hash}"`, 'import.meta.dirname': '__dirname' },
  });
}

/** page.js and page.css, which `board --html` copies into its page. So they carry their libraries' licences. */
async function page() {
  const target = ['chrome123', 'firefox120', 'safari17.5'];
  const files = await bundle('page/main.tsx', 'page.js', { platform: 'browser', format: 'iife', target });
  appendFileSync('dist/page.js', `/*\n${licences(files).join('\n').replaceAll('\r', '')}*/\n`);
}

function licences(files) {
  const folders = [...files].flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  return [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, 'utf8') : ''}`;
  });
}

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  program('cli/main.ts', 'commands.cjs', 'cli/command-loader.ts', 'cli.cjs'),
  program('cli/git-hooks.ts', 'git-hooks.cjs', 'cli/hook-loader.ts', 'hook.cjs'),
  bundle('setup/husky-sdk.ts', 'husky-sdk.cjs'),
  bundle('pkb/mcp/client-sdk.ts', 'client-sdk.cjs'),
  bundle('pkb/github/octokit-sdk.ts', 'octokit-sdk.cjs'),
  bundle('pkb/github/proxy-sdk.ts', 'proxy-sdk.cjs'),
  bundle('cli/server-sdk.ts', 'server-sdk.cjs'),
  page(),
  bundle('index.ts', 'index.js', {
    format: 'esm',
    minify: false,
    // What the bundled CommonJS packages take for granted.
    banner: {
      js: `import { createRequire as requireFrom } from 'node:module';
const require = requireFrom(import.meta.url), __filename = require('node:url').fileURLToPath(import.meta.url);`,
    },
  }),
]);
chmodSync('dist/cli.cjs', 0o755);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licences(bundledFiles).join('\n\n----\n\n'));
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
