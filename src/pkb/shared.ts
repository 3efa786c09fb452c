import { SyncError } from '../base/errors.js';
import { CONFIG_FILE } from '../config/config.js';
import { type Pkb, readOnlyPkb } from './pkb.js';
import { schemeOf } from './schemes.js';

/** Whether a tracked file may name this PKB, given each remote's URL by its name. */
export function isOwnRemote(location: string, remotes: Map<string, string>, env: NodeJS.ProcessEnv): boolean {
  return schemeOf(location).isOwnRemote?.(location, remotes, env) ?? false;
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
  return readOnlyPkb({ get: refuse, childIds: refuse, list: refuse }, label, error);
}
