import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../base/paths.js';
import type { Clone } from '../sync/clone.js';
import { scriptsFolder } from './program.js';
import type { Step } from './step.js';

/** A global `core.hooksPath` serves many clones. This file in it lists ours, so that only the last one takes our lines out. */
const LIST = '.pkb-sync-clones';

export function isShared({ repo }: Clone, folder: string): boolean {
  return !isInside(repo.root, folder) && !isInside(repo.commonDir, folder);
}

function listed({ disk }: Clone, folder: string): string[] {
  return disk.readText(join(folder, LIST))?.split('\n').filter(Boolean) ?? [];
}

export function joinSteps(clone: Clone, folder: string): Step[] {
  const others = listed(clone, folder);
  if (!isShared(clone, folder) || others.includes(scriptsFolder(clone))) return [];
  const apply = (): void => clone.disk.write(join(folder, LIST), `${[...others, scriptsFolder(clone)].join('\n')}\n`);
  return [{ problem: null, change: `Noted in ${folder} that this clone uses its hooks`, apply }];
}

export function servesOtherClones(clone: Clone, folder: string): boolean {
  return listed(clone, folder).some((scripts) => scripts !== scriptsFolder(clone) && existsSync(scripts));
}

export function forgetClones(clone: Clone, folder: string): void {
  clone.disk.remove(join(folder, LIST));
}
