import { join } from 'node:path';
import { attempt, SyncError } from '../base/errors.js';
import { CONFIG_FILE, parseConfig } from '../config/config.js';
import { environmentLocation, personalLocation } from '../pkb/location.js';
import { isOwnRemote, notOwnRemote } from '../pkb/shared.js';
import type { Host, PkbChoice } from './host.js';

/** A flag, a variable or git config; then the tracked config; then what other programs set. */
export async function choosePkb(
  host: Omit<Host, 'pkb' | 'choice' | 'openPkb'>,
  flag?: string,
): Promise<PkbChoice | null> {
  const { repo, cwd, disk, objects, settings, env } = host;
  const personal = personalLocation(repo, cwd, flag);
  if (personal !== null) return { location: personal };
  const bytes = await attempt(async () => {
    if (!repo.isBare) return disk.read(join(repo.root, CONFIG_FILE), CONFIG_FILE, true);
    return repo.head ? (await objects.read([`${repo.head}:${CONFIG_FILE}`]))[0]?.bytes : null;
  });
  const text = bytes instanceof SyncError ? '' : (bytes?.toString() ?? '');
  const config = /(?<![\w-])pkb["']?\s*:/.test(text) ? await attempt(() => parseConfig(text)) : null;
  if (config instanceof SyncError)
    return {
      location: CONFIG_FILE,
      isShared: true,
      refusal: new SyncError('unreachable', config.problem, config.next),
    };
  if (config?.pkb) {
    const isAllowed = isOwnRemote(config.pkb, await settings.remotes(), env);
    return { location: config.pkb, isShared: true, ...(!isAllowed && { refusal: notOwnRemote(config.pkb) }) };
  }
  const location = environmentLocation(repo, cwd);
  return location === null ? null : { location };
}
