import { join } from 'node:path';
import { isCi } from '../base/ci.js';
import { attempt, SyncError } from '../base/errors.js';
import { CONFIG_FILE, type Config, mayKeepClaimsLocal, parseConfig } from '../config/config.js';
import { environmentLocation, personalLocation } from '../pkb/location.js';
import { followsTeam, isOwnRemote, locationHere, notOwnRemote } from '../pkb/shared.js';
import type { Host, PkbChoice } from './host.js';
import { missingTeam, teamOf } from './trunk/team.js';

type Ports = Omit<Host, 'pkb' | 'choice' | 'openPkb'>;

/** Null where the tracked config says nothing of what a team shares, which saves parsing it. */
export async function readSharedConfig({ repo, disk, objects }: Ports): Promise<Config | SyncError | null> {
  const bytes = await attempt(async () => {
    if (!repo.isBare) return disk.read(join(repo.root, CONFIG_FILE), CONFIG_FILE, true);
    return repo.head ? (await objects.read([`${repo.head}:${CONFIG_FILE}`]))[0]?.bytes : null;
  });
  const text = bytes instanceof SyncError ? '' : (bytes?.toString() ?? '');
  return /(?<![\w-])(?:pkb|repository)["']?\s*:/.test(text) ? attempt(() => parseConfig(text)) : null;
}

/** Says where a location leads in this clone. It contacts nothing. */
export async function locator(host: Ports, config: Config | null): Promise<(location: string) => PkbChoice> {
  const [remotes, team] = [await host.settings.remotes(), await teamOf(host, config)];
  return (location) => {
    if (team?.isMissing && followsTeam(location, team)) return { location, refusal: missingTeam(remotes, team) };
    // A job that cannot write has to fail.
    const mayStayLocal = location === config?.pkb && mayKeepClaimsLocal(config) && !isCi(host.env);
    return { location, here: locationHere(location, remotes, team), mayStayLocal };
  };
}

/** A flag, a variable or git config; then the tracked config; then what other programs set. */
export async function choosePkb(
  host: Ports,
  config: Config | SyncError | null,
  flag?: string,
): Promise<PkbChoice | null> {
  const { repo, cwd, settings, env } = host;
  const sound = config instanceof SyncError ? null : config;
  // A hook has to ask git for the remotes.
  const locate = async (location: string): Promise<PkbChoice> =>
    /^git(?:hub)?:/i.test(location) ? (await locator(host, sound))(location) : { location };
  const personal = personalLocation(repo, cwd, flag);
  if (personal !== null) return locate(personal);
  if (config instanceof SyncError)
    return {
      location: CONFIG_FILE,
      isShared: true,
      refusal: new SyncError('unreachable', config.problem, config.next),
    };
  if (config?.pkb) {
    const choice = await locate(config.pkb);
    const isAllowed = choice.refusal || isOwnRemote(choice.here ?? config.pkb, await settings.remotes(), env);
    return { ...choice, isShared: true, ...(!isAllowed && { refusal: notOwnRemote(config.pkb) }) };
  }
  const location = environmentLocation(repo, cwd);
  return location === null ? null : locate(location);
}
