import { SyncError } from '../base/errors.js';
import { Patience } from '../base/time.js';
import { CONFIG_FILE } from '../config/config.js';
import { pathIn, repositoryAt, type Team } from '../git/team.js';
import { Pkb } from './pkb.js';
import { schemeOf } from './schemes.js';

/** Whether a tracked file may name this PKB, given each remote's URL by its name. */
export function isOwnRemote(location: string, remotes: Map<string, string>, env: NodeJS.ProcessEnv): boolean {
  return schemeOf(location).isOwnRemote?.(location, remotes, env) ?? false;
}

const ORIGIN = /^git:origin(?=#|$)/;

/** `git:origin` stands for the team's remote, whatever a clone calls that. So do the issues of the team's repository. */
export function followsTeam(location: string, team: Team | null): boolean {
  const isNamed = (name: string): boolean => `github:${pathIn(name)}`.toLowerCase() === location.toLowerCase();
  return ORIGIN.test(location) || (team?.names.some(isNamed) ?? false);
}

/** The location in this clone's own names. Where nothing names the team's repository, only a plain case is followed. */
export function locationHere(location: string, remotes: Map<string, string>, team: Team | null): string {
  const plain =
    ['origin', 'upstream'].find((name) => remotes.has(name)) ?? (remotes.size === 1 && [...remotes.keys()][0]);
  const remote = team?.remote ?? plain;
  if (!remote || !followsTeam(location, team)) return location;
  if (ORIGIN.test(location)) return location.replace(ORIGIN, () => `git:${remote}`);
  // A proxy puts its own path in front.
  const path = repositoryAt(remotes.get(remote) ?? '')?.split('/');
  return path ? `github:${path.slice(-2).join('/')}` : location;
}

export function notOwnRemote(location: string): SyncError {
  return new SyncError(
    'unreachable',
    `${CONFIG_FILE} names the PKB ${location}, which is none of this clone's remotes, so it was not contacted.`,
    `If you trust it, add that remote, or run \`pkb-sync install --pkb ${location}\`.`,
  );
}

/** Stands in for a PKB that must not be contacted. Ticks wait for it, and no other PKB takes its place. */
export function refusedPkb(label: string, error: SyncError): Pkb {
  const refuse = (): never => {
    throw error;
  };
  const backend = { get: refuse, childIds: refuse, list: refuse, create: refuse, write: refuse, lockFolder: refuse };
  return new Pkb({ ...backend, close: async () => {} }, { label, patience: new Patience(), dryRun: false });
}
