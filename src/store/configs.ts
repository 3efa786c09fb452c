import { attempt, type SyncError } from '../base/errors.js';
import { isText } from '../base/text.js';
import { CONFIG_FILE, type Config, parseConfig } from '../config/config.js';
import type { GitObject } from '../git/listings.js';
import type { FilesHost } from './files-host.js';

/** Each commit's own config. Null where it has none, or is no commit. */
export async function readConfigs(host: FilesHost, commits: string[]): Promise<(Config | SyncError | null)[]> {
  const found = await host.objects.read(commits.map((commit) => `${commit}:${CONFIG_FILE}`));
  const parsed = new Map<string, Promise<Config | SyncError>>();
  const configs = found.map((object) => {
    if (!object) return null;
    if (!parsed.has(object.oid))
      parsed.set(
        object.oid,
        attempt(async () => parseConfig(await textOf(host, object))),
      );
    return parsed.get(object.oid) ?? null;
  });
  return Promise.all(configs);
}

/** A filter on the config is rare, so git is asked about one only where the blob is no text. */
async function textOf({ checkout }: FilesHost, { oid, bytes }: GitObject): Promise<string> {
  const [smudged] = isText(bytes) ? [] : await checkout.readStored([{ object: oid, path: CONFIG_FILE }]);
  return checkout.textOf(smudged?.bytes ?? bytes, CONFIG_FILE);
}
