import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_FILE, formatConfig } from '../config/config.js';
import { policyOf } from '../config/task-files.js';
import { NEW_DEVLOG } from '../devlog/append.js';
import { devlogFolder } from '../devlog/path.js';
import { builtInFolder } from '../pkb/location.js';
import type { Context } from '../run/context.js';
import { NEW_TODO } from '../todo/states.js';
import type { Step } from './step.js';

/** Creates the config, todo.md and the devlog where they are missing. */
export async function missingFileSteps({ config, checkout, files, file }: Context): Promise<Step[]> {
  const creators: [name: string, apply: Step['apply']][] = [
    [CONFIG_FILE, () => checkout.writeWork(CONFIG_FILE, formatConfig(config))],
  ];
  if (policyOf(config, file) === 'todo') creators.push([file, () => files.write({ todo: NEW_TODO })]);
  if (devlogFolder(config.devlog) === null)
    creators.push([config.devlog, () => files.write({ devlogs: new Map([[config.devlog, NEW_DEVLOG]]) })]);
  const steps: Step[] = [];
  for (const [name, apply] of creators)
    if ((await checkout.readText(name)) === null) steps.push({ problem: null, change: `Created ${name}`, apply });
  return steps;
}

export function builtInPkbSteps(): Step[] {
  const apply = (): void => void mkdirSync(join(builtInFolder(), 'tasks'), { recursive: true });
  return existsSync(builtInFolder()) ? [] : [{ problem: null, change: 'Created the built-in PKB', apply }];
}
