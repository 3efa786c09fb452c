import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CONFIG_FILE } from '../config/config.js';
import { withKeys } from '../config/edit.js';
import { isFolder, labelOf, PKB_SETTING } from '../pkb/location.js';
import type { Context } from '../run/context.js';
import type { Step } from './step.js';
import { isShareable, withRepository } from './team-remote.js';
import { workflowSwitchSteps } from './workflow.js';

export function folderSteps(location: string): Step[] {
  const apply = (): void => void mkdirSync(join(location, 'tasks'), { recursive: true });
  return isFolder(location) && !existsSync(location) ? [{ problem: null, change: `Created ${location}`, apply }] : [];
}

export function unpinSteps({ repo, settings }: Context, location: string): Step[] {
  const change = `Switched to the PKB ${location}, which ${CONFIG_FILE} names`;
  return repo.settings.has(PKB_SETTING)
    ? [{ problem: null, change, apply: () => settings.write(PKB_SETTING, null) }]
    : [];
}

/** A PKB on one of the clone's remotes goes into the tracked config. Git config names it too, for branches that lack that. */
export async function switchSteps(context: Context, location: string): Promise<Step[]> {
  const { checkout, config, repo, settings } = context;
  const mayShare = await isShareable(context, location);
  if (mayShare && config.pkb === location) return unpinSteps(context, location);
  const steps: Step[] = [];
  if (mayShare) {
    // Without it, a fork's clone would start a PKB of its own.
    const names = config.repository ? undefined : (await withRepository(context, config)).repository;
    const keys = Object.entries({ ...(names && { repository: names.length > 1 ? names : names[0] }), pkb: location });
    const text = withKeys((await checkout.readText(CONFIG_FILE)) ?? '', keys);
    const change = `Set pkb: ${location} in ${CONFIG_FILE}. Commit and push that, so that every clone uses it`;
    // First, since a run that finds the config switched does not come here.
    steps.push(...(await workflowSwitchSteps(context, location)));
    steps.push({ problem: null, change, apply: () => checkout.writeWork(CONFIG_FILE, text) });
  }
  if (repo.settings.get(PKB_SETTING) !== location)
    steps.push({
      problem: null,
      change: `Switched to the PKB ${labelOf(location)}`,
      apply: () => settings.write(PKB_SETTING, location),
    });
  return steps;
}
