import { join } from 'node:path';
import type { Context } from '../run/context.js';

export interface Manager {
  /** The file that shows it is in use. */
  sign: string;
  /** In CI. */
  install: string;
  /** Starts the installed program, and never fetches one. */
  run: string;
  test: string;
}

export const MANAGERS: Manager[] = [
  {
    sign: 'pnpm-lock.yaml',
    install: 'corepack enable && pnpm install --frozen-lockfile',
    run: 'pnpm exec pkb-sync',
    test: 'pnpm test',
  },
  { sign: 'yarn.lock', install: 'corepack enable && yarn install', run: 'yarn run pkb-sync', test: 'yarn test' },
  {
    sign: 'bun.lock',
    install: 'npm install --global bun && bun install --frozen-lockfile',
    run: 'bun run pkb-sync',
    test: 'bun run test',
  },
  { sign: 'package-lock.json', install: 'npm ci', run: 'npx --no pkb-sync', test: 'npm test' },
  { sign: 'package.json', install: 'npm install', run: 'npx --no pkb-sync', test: 'npm test' },
];

export function managerOf({ disk, repo }: Context): Manager | undefined {
  return MANAGERS.find(({ sign }) => disk.has(join(repo.root, sign)));
}
