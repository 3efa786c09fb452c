// The team's remote in this clone: in a fork's, after a rename, and under any name.
import { SyncError } from '../../base/errors.js';
import { shellQuote } from '../../base/text.js';
import { CONFIG_FILE, type Config } from '../../config/config.js';
import { askHost, type Hosted, isSameRepository } from '../../git/ask-host.js';
import { findTeam, hostedRemotes, siblingUrl, TEAM_SETTING, type Team } from '../../git/team.js';
import type { Host } from '../host.js';

type Clone = Pick<Host, 'repo' | 'settings'>;

export const HOST_PATIENCE_MS = 10_000;

export async function teamOf({ repo, settings }: Clone, config: Config | null): Promise<Team | null> {
  const setting = repo.settings.get(TEAM_SETTING);
  return config?.repository || setting ? findTeam(config?.repository, await settings.remotes(), setting) : null;
}

export interface Sighting {
  /** Of the team's repository, on the host of this clone's own remote. No other host is ever asked. */
  url: string;
  /** Null when it did not answer. */
  answer: Hosted | null;
  /** One of this clone's remotes is that repository, under this other name. */
  renamed?: string | undefined;
}

/** For a team that is missing. Null where this clone has no remote on a host. */
export async function lookForTeam({ repo, settings }: Clone, { names }: Team, ms: number): Promise<Sighting | null> {
  const [remotes, name, deadline] = [await settings.remotes(), names[0] as string, Date.now() + ms];
  const own = hostedRemotes(remotes, name).map(([remote, repository]) => ({
    repository,
    url: remotes.get(remote) ?? '',
  }));
  if (!own[0]) return null;
  const url = siblingUrl(own[0].url, name);
  const near = own.filter((each) => siblingUrl(each.url, name).replace(/\.git$/, '') === url.replace(/\.git$/, ''));
  const [answer = null, ...answers] = await Promise.all(
    [url, ...near.map((each) => each.url)].map((each) => askHost(repo.root, each, deadline)),
  );
  const same = near.find((_, at) => answer && answers[at] && isSameRepository(answer, answers[at]));
  return { url, answer, renamed: same?.repository };
}

/** Asks the host whether a remote is the team's repository under another name. With `keeps`, the answer is stored. */
export async function followRename(clone: Clone, config: Config | null, ms: number, keeps: boolean): Promise<void> {
  const team = await teamOf(clone, config);
  const renamed = team?.isMissing ? (await lookForTeam(clone, team, Math.min(ms, HOST_PATIENCE_MS)))?.renamed : null;
  if (!renamed) return;
  const setting = `${team?.names[0]} ${renamed}`;
  clone.repo.settings.set(TEAM_SETTING, setting);
  // Another run may hold git's lock on the config, to store the same.
  if (keeps) await clone.settings.write(TEAM_SETTING, setting).catch(() => {});
}

/** The second way out of a missing team. */
export function takeAsTeam(remotes: Map<string, string>, { names }: Team): string {
  const [remote] = hostedRemotes(remotes, names[0] as string)[0] ?? [];
  return remote === undefined
    ? ''
    : ` If the team has moved to ${remote}, or this is a new project, run \`pkb-sync init --team --remote ${shellQuote(remote)}\`.`;
}

export function missingTeam(remotes: Map<string, string>, team: Team): SyncError {
  const other = takeAsTeam(remotes, team);
  return new SyncError(
    'unreachable',
    `${CONFIG_FILE} names the team's repository ${team.names[0]}, which is none of this clone's remotes.`,
    other === ''
      ? `Add it with \`git remote add -f ${team.remote} <its URL>\`.`
      : `In a fork, run \`pkb-sync install\`, which adds it.${other}`,
  );
}
