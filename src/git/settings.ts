import { readSettings, writeSetting } from './repo.js';

/** The part of git's config that few runs need. */
export class Settings {
  private urls: Promise<Map<string, string>> | undefined;

  constructor(private readonly root: string) {}

  /** Each remote's URL, by its name. */
  async remotes(): Promise<Map<string, string>> {
    this.urls ??= readSettings(this.root, '^remote\\..*\\.url$');
    const found = await this.urls;
    return new Map([...found].map(([key, url]) => [key.slice('remote.'.length, -'.url'.length), url]));
  }

  write(key: string, value: string | null): Promise<void> {
    return writeSetting(this.root, key, value);
  }
}
