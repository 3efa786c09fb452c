import { SyncError } from '../base/errors.js';
import { listOf, shellQuote } from '../base/text.js';
import { CONFIG_FILE, type Config, isRepositoryName } from '../config/config.js';
import { parseSharedPkb } from '../config/shared-pkb.js';
import { addRemote, sharesHistory } from '../git/ask-host.js';
import { remoteFor, repositoryAt, TEAM_SETTING, type Team } from '../git/team.js';
import { isOwnRemote, locationHere } from '../pkb/shared.js';
import type { Context } from '../run/context.js';
import { rememberedNames } from '../run/rows/repository.js';
import { HOST_PATIENCE_MS, lookForTeam, missingTeam, takeAsTeam, teamOf } from '../run/trunk/team.js';
import type { Step } from './step.js';

/** The config with the team's repository first in `repository`. Only a `named` remote makes a fork the team's. */
export async function withRepository(
  context: Context,
  config: Config,
  named?: string,
  former?: string,
): Promise<Config> {
  const [remotes, names] = [await context.settings.remotes(), config.repository ?? []];
  if (named !== undefined && !remotes.has(named))
    throw new SyncError(
      'usage',
      `--remote ${named} is none of this clone's remotes.`,
      remotes.size > 0 ? `Give one of: ${listOf([...remotes.keys()])}.` : 'Add it with `git remote add`.',
    );
  const remote = named ?? (await context.under(config).trunk.choice()).remote ?? '';
  const url = remotes.get(remote) ?? '';
  const name = repositoryAt(url);
  if (name === null || !isRepositoryName(name)) {
    if (named === undefined) return config;
    const next = "Leave out --remote. The team's remote is then origin, or else upstream.";
    throw new SyncError(
      'usage',
      `${named} has no URL of a host and a path, by which other clones could know it.`,
      next,
    );
  }
  const isThis = (each: string): boolean => remoteFor(each, new Map([[remote, url]])) !== undefined;
  if (named === undefined && names.some(isThis)) return config;
  const onHost = [...rememberedNames(context), ...(former ? [former] : [])].map((path) =>
    name.replace(/\/.*/, () => `/${path}`),
  );
  const before = config.repository ?? onHost.filter(isRepositoryName);
  return { ...config, repository: [name, ...before.filter((each) => !isThis(each))] };
}

/** Whether the tracked config may name this PKB. */
export async function isShareable(context: Context, location: string): Promise<boolean> {
  const [remotes, team] = [await context.settings.remotes(), await teamOf(context, context.config)];
  return parseSharedPkb(location) !== null && isOwnRemote(locationHere(location, remotes, team), remotes, context.env);
}

/** A team's own repository may be a fork, so `upstream` is never assumed to be the team's. */
export async function choiceWarnings({ settings, config }: Context): Promise<string[]> {
  const [remotes, name] = [await settings.remotes(), config.repository?.[0]];
  const upstream = repositoryAt(remotes.get('upstream') ?? '');
  if (name === undefined || upstream === null || remoteFor(name, remotes) === 'upstream') return [];
  return [
    `${name} was taken for the team's repository. If that is ${upstream}, run \`pkb-sync init --team --remote upstream\`.`,
  ];
}

/** Remembers the team's remote, or adds it to a fork's clone. */
export async function teamRemoteSteps(context: Context): Promise<Step[]> {
  const { config, repo, settings } = context;
  const team = config.repository ? await teamOf(context, config) : null;
  if (!team) return [];
  if (team.isMissing) return [await addingStep(context, team)];
  const setting = `${team.names[0]} ${repositoryAt((await settings.remotes()).get(team.remote) ?? '')}`;
  if (setting === repo.settings.get(TEAM_SETTING)) return [];
  const change = `Took ${team.remote} for the team's remote`;
  return [{ problem: null, change, apply: () => settings.write(TEAM_SETTING, setting) }];
}

/** A tracked file must not steer the user's login to just any repository, so it has to be one that this was forked from. */
async function addingStep(context: Context, team: Team): Promise<Step> {
  const { repo, settings, disk } = context;
  const [remotes, name] = [await settings.remotes(), team.names[0] as string];
  const advise = (problem: string, advice: string): Step => ({ problem, advice, change: '', apply() {} });
  const seen = await lookForTeam(context, team, HOST_PATIENCE_MS);
  if (!seen) return advise(missingTeam(remotes, team).problem, missingTeam(remotes, team).next);
  const { url, answer } = seen;
  // Over http a user name may be a token, and over ssh it is needed.
  const shown = url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/\?.*/, '');
  const isKin = answer?.head && (disk.dryRun || (await sharesHistory(repo.root, url, answer.head, HOST_PATIENCE_MS)));
  if (!isKin)
    return advise(
      `${CONFIG_FILE} names the team's repository ${name}, which is none of this clone's remotes, and ${answer ? 'shares no history with it' : 'does not answer'}.`,
      `If this is a fork of it, run \`git remote add -f ${team.remote} ${shellQuote(shown)}\`.${takeAsTeam(remotes, team)}`,
    );
  return {
    problem: null,
    change: `Added the remote ${team.remote} for the team's repository, ${shown}`,
    async apply() {
      await addRemote(repo.root, team.remote, url, HOST_PATIENCE_MS);
      await settings.write(TEAM_SETTING, `${name} ${name}`);
    },
  };
}

/** For `doctor`: what the config should say of the team's repository, and does not. */
export async function unrecordedWarnings(context: Context): Promise<string[]> {
  const { config } = context;
  const [name] = (config.repository || config.pkb ? (await withRepository(context, config)).repository : null) ?? [];
  if (name === undefined || name === config.repository?.[0]) return [];
  if (config.repository)
    return [`The team's repository is now ${name}. To record that, run \`pkb-sync init --team\`, and commit.`];
  return [
    `${CONFIG_FILE} does not name the team's repository, so a fork would get a PKB of its own. If it is ${name}, add \`repository: ${name}\` there.`,
  ];
}
