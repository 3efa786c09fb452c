import { basename, dirname } from 'node:path';
import { attempt, SyncError } from '../../base/errors.js';
import { parseRemote } from '../../git/remote.js';
import type { ListedRow } from '../../pkb/backend.js';
import type { Pkb } from '../../pkb/pkb.js';
import { namesOfRepository, repoTag, taggedRepos } from '../../plan/rows/repository.js';
import type { Context } from '../context.js';

const NONE: string[] = [];
const REPO_SETTING = 'pkb-sync.repo';
/** The names on a host that this clone's rows were given. They stay in sight when the remote's URL changes. */
export const NAMES_SETTING = 'pkb-sync.names';

export function rememberedNames({ repo }: Context): string[] {
  return repo.settings.get(NAMES_SETTING)?.split(' ').filter(Boolean) ?? [];
}

export async function rememberName(context: Context, name: string): Promise<void> {
  const names = rememberedNames(context);
  if (names.includes(name)) return;
  context.repo.settings.set(NAMES_SETTING, [...names, name].join(' '));
  // Another run may hold git's lock on the config, to store the same.
  await context.settings.write(NAMES_SETTING, [...names, name].join(' ')).catch(() => {});
}

export async function ownNames(context: Context): Promise<string[]> {
  return [...(await naming(context)).names, ...rememberedNames(context)];
}

async function naming(context: Context): Promise<{ names: string[]; isFromFolder: boolean }> {
  const { repo, settings } = context;
  const recorded = (!repo.isBare && context.hasSoundConfig && context.config.repository) || [];
  const urls = [...(await settings.remotes())].sort(([a], [b]) => Number(b === 'origin') - Number(a === 'origin'));
  // The team's names come first, so that its forks, and clones from before and after a rename, give one tag.
  const remotes = [...recorded.map((name) => `https://${name}`), ...urls.map(([, url]) => url)].flatMap(
    (url) => parseRemote(url) ?? [],
  );
  // The main worktree holds `.git`, or `.bare`. A bare clone and a submodule are named by their git directory.
  const folder = basename(basename(repo.commonDir).startsWith('.') ? dirname(repo.commonDir) : repo.commonDir);
  const setting = repo.settings.get(REPO_SETTING) || undefined;
  return {
    names: namesOfRepository({ setting, remotes, folder: folder.replace(/\.git$/, '') }),
    isFromFolder: setting === undefined && remotes.length === 0,
  };
}

/** The tag for this repository's rows. A folder's name is pinned, so that a remote or a move later changes nothing. */
export async function ownTag(context: Context): Promise<string> {
  const { names, isFromFolder } = await naming(context);
  const name = names[0] as string;
  if (isFromFolder && !context.options.dryRun) {
    // Another run may hold git's lock on the config, to pin the same name.
    await context.settings.write(REPO_SETTING, name).catch(() => {});
    context.repo.settings.set(REPO_SETTING, name);
  }
  if (name.includes('/') && !context.repo.settings.has(REPO_SETTING) && !context.options.dryRun)
    await rememberName(context, name);
  return repoTag(name);
}

export type Placed<T> = T & { repo: string | null };

/** Tells each row's repository, and whether a listing here shows it. */
export class Repositories {
  private readonly inherited = new Map<string, string[]>();

  private constructor(
    private readonly pkb: Pkb,
    /** Null sees every row. */
    private readonly own: string[] | null,
  ) {}

  static async seenFrom(context: Context, all = false, pkb: Pkb = context.requirePkb()): Promise<Repositories> {
    return new Repositories(pkb, all ? null : await ownNames(context));
  }

  /** Empty for an unassigned row. */
  async of(row: Pick<ListedRow, 'tags' | 'parent'>, listed?: Map<string, ListedRow>): Promise<string[]> {
    const tagged = taggedRepos(row);
    if (tagged.length > 0 || row.parent === null) return tagged;
    if (!this.inherited.has(row.parent)) {
      // Set first, since parents may form a ring.
      this.inherited.set(row.parent, []);
      const parent = listed?.get(row.parent) ?? (await attempt(() => this.pkb.get(row.parent as string)));
      if (parent instanceof SyncError && parent.kind === 'unreachable') throw parent;
      if (parent && !(parent instanceof SyncError)) this.inherited.set(row.parent, await this.of(parent, listed));
    }
    return this.inherited.get(row.parent) ?? [];
  }

  /** A parent that is `listed` need not be read. */
  async inSight(rows: ListedRow[], listed: Map<string, ListedRow> = parentsAmong(rows)): Promise<Placed<ListedRow>[]> {
    const seen: Placed<ListedRow>[] = [];
    for (const row of rows) {
      const known = row.tags.length > 0 ? undefined : row.parent === null ? NONE : this.inherited.get(row.parent);
      const repos = known ?? (await this.of(row, listed));
      const repo = repos.length === 0 ? null : repos.find((name) => this.own?.includes(name) ?? true);
      if (repo !== undefined) seen.push(placed(row, repo));
    }
    return seen;
  }
}

function parentsAmong(rows: ListedRow[]): Map<string, ListedRow> {
  const parents = new Set(rows.map((row) => row.parent));
  return new Map(rows.filter((row) => parents.has(row.id)).map((row) => [row.id, row]));
}

/** Spelled out, since a spread of each of 10,000 rows takes many times as long. */
function placed(row: ListedRow, repo: string | null): Placed<ListedRow> {
  const { id, title, type, status, priority, parent, dependsOn, tags, modified } = row;
  return { id, title, type, status, priority, parent, dependsOn, tags, modified, repo };
}
