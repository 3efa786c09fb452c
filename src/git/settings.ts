import { REMOTE_URLS, readSettings, writeSetting } from './repo.js';

/** Scripts that an earlier release copied do not ask for the remotes, so their answer counts only where it has one. */
export const hasRemotes = (settings: Map<string, string>): boolean =>
  [...settings.keys()].some((key) => key.startsWith('remote.'));

/** The part of git's config that few hooks need. */
export class Settings {
  /** `known` holds the remotes' URLs, where they were read with the other settings. */
  constructor(
    private readonly root: string,
    private known?: Map<string, string>,
  ) {}

  /** Each remote's URL, by its name. */
  async remotes(): Promise<Map<string, string>> {
    this.known ??= await readSettings(this.root, REMOTE_URLS);
    const urls = [...this.known].filter(([key]) => key.startsWith('remote.'));
    return new Map(urls.map(([key, url]) => [key.slice('remote.'.length, -'.url'.length), url]));
  }

  matching(pattern: string): Promise<Map<string, string>> {
    return readSettings(this.root, pattern);
  }

  write(key: string, value: string | null): Promise<void> {
    return writeSetting(this.root, key, value);
  }
}
