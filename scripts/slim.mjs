// Keeps out of the programs' bundles what our dependencies load at start-up and we never use. It costs every commit time.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

const STAND_INS = {
  // markdown-it's inline rules and link handling; we run only its block rules.
  entities: 'module.exports = {};',
  mdurl: 'module.exports = {};',
  'uc.micro': 'module.exports = {};',
  'punycode.js': 'module.exports = {};',
  'linkify-it': 'export class LinkifyIt {}',
  // simple-git's logger, which opens the terminal and would obey a DEBUG meant for another program.
  debug: `const debug = (namespace) => Object.assign(() => {}, { namespace, extend: debug });
    module.exports = Object.assign(debug, { formatters: {} });`,
  // proper-lockfile's handlers would hold Ctrl-C back until the work at hand is done. A lock that a signal leaves goes stale.
  'signal-exit': "module.exports = (cleanUp) => process.on('exit', cleanUp);",
  // proper-lockfile is given its own fs.
  'graceful-fs': 'module.exports = {};',
};

export const slim = {
  name: 'slim',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[^.]/ }, ({ path }) => {
      if (Object.hasOwn(STAND_INS, path)) return { path, namespace: 'stand-in' };
      // The same code as ES modules, of which the unused ones are dropped.
      return path === 'yaml' ? { path: resolve('node_modules/yaml/browser/index.js') } : undefined;
    });
    // We say when to use colour. Its own guess would open standard output, which loads Node's streams.
    onLoad({ filter: /picocolors\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace('p.stdout', 'null'),
    }));
    onLoad({ filter: /./, namespace: 'stand-in' }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};
