// Which repository a row belongs to.
import type { Row } from '../../pkb/row.js';

const PREFIX = 'repo:';

/** The server compares tags in any letter case, and splits a written list at commas. */
function repoName(text: string): string {
  return text
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}._/-]+/gu, '-')
    .replace(/^-|-$/g, '');
}

export function repoTag(name: string): string {
  return PREFIX + name;
}

export function taggedRepos({ tags }: Pick<Row, 'tags'>): string[] {
  return tags.flatMap((tag) => (tag.toLowerCase().startsWith(PREFIX) ? repoName(tag.slice(PREFIX.length)) : []));
}

export interface Naming {
  setting: string | undefined;
  /** `origin` first. The host is empty for a folder. */
  remotes: { host: string; path: string }[];
  folder: string;
}

/**
 * The name that new rows get, then the others that this repository answers to: those of its other remotes,
 * and the short one that its first clone had before there was a remote.
 */
export function namesOfRepository({ setting, remotes, folder }: Naming): string[] {
  const last = (path: string): string => path.split(/[\\/]/).at(-1) as string;
  const ofRemotes = remotes.flatMap(({ host, path }) => (host === '' ? last(path) : [path, last(path)]));
  const names = [setting ?? '', ...ofRemotes].map(repoName).filter(Boolean);
  return names.length > 0 ? [...new Set(names)] : [repoName(folder) || 'repository'];
}
