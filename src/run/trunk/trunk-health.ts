import { shellQuote } from '../../base/text.js';
import { CONFIG_FILE } from '../../config/config.js';
import { mayLand } from '../../plan/completion/ledger.js';
import type { Context } from '../context.js';
import { missingTeam, teamOf } from './team.js';

function needsTrunk({ config, ledger }: Context): boolean {
  return config.done === 'merge' || ledger.read().data.echoes.some(mayLand);
}

/** Says so when this clone knows of no trunk on which a tick could land. It asks no remote. */
export async function missingTrunk(context: Context): Promise<string[]> {
  if (!needsTrunk(context)) return [];
  const { name, remote, tip } = await context.trunk.choice();
  if (tip !== null || context.repo.head === null) return [];
  const team = await teamOf(context, context.config);
  if (team?.isMissing) return [missingTeam(await context.settings.remotes(), team).message];
  const naming = `name the right branch as "trunk" in ${CONFIG_FILE}`;
  if (remote === null) return [`There is no branch ${name}, so no tick counts as merged. Create it, or ${naming}.`];
  const fetch = `git fetch ${shellQuote(remote)} ${shellQuote(`+refs/heads/*:refs/remotes/${remote}/*`)}`;
  return [
    `This clone has seen no branch ${name} on ${remote}, so no tick counts as merged. Push it, run \`${fetch}\`, or ${naming}.`,
  ];
}

/** Also asks the remote, since git never tells a clone that the default branch was renamed. With `follow`, it mends that. */
export async function examineTrunk(
  context: Context,
  follow: string[] | null,
): Promise<{ name: string; problems: string[] }> {
  const { refs, config, disk } = context;
  const { name, remote } = await context.trunk.choice();
  const heads = remote !== null && needsTrunk(context) ? await refs.remoteHeads(remote, name) : null;
  const found = async (problem?: string): ReturnType<typeof examineTrunk> => ({
    name,
    problems: problem === undefined ? await missingTrunk(context) : [problem],
  });
  if (remote === null || !heads || heads.byDefault === null) return found();
  const { byDefault, hasBranch } = heads;
  if (config.trunk !== undefined ? hasBranch : byDefault === name) return found();
  if (config.trunk !== undefined)
    return found(
      `${remote} has no branch ${name}, so no tick counts as merged. Its default is ${byDefault}: correct "trunk" in ${CONFIG_FILE}.`,
    );
  if (!follow)
    return found(
      `The default branch of ${remote} is ${byDefault}, but this clone takes ${name} for the trunk. Run \`pkb-sync doctor --fix\`.`,
    );
  if (!disk.dryRun) await refs.followDefault(remote, byDefault);
  follow.push(`Took ${byDefault} for the trunk, as ${remote} does`);
  return { name: byDefault, problems: [] };
}
