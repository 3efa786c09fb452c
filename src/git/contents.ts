// What a work tree or a commit holds, as its changes to another commit. Nothing is written, not even an object.
import { existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gitList, gitText, NONE_FOUND } from './run.js';

/** By path: its mode and object, or `GONE`. */
export type Changes = Record<string, string>;

const GONE = 'gone';
/** Of a submodule with changes of its own, or a repository inside this one. No commit holds that. */
const UNCOMMITTED = 'uncommitted';
const [LINK, SUBMODULE, NO_FILE] = ['120000', '160000', '000000'];

/** A file that may differ from HEAD. `object` is set where git knows it without reading the file. */
interface Suspect {
  mode: string;
  object?: string | undefined;
  inHead: string;
}

const stateOf = (mode: string, object: string): string => (mode === NO_FILE ? GONE : `${mode} ${object}`);

export class Contents {
  constructor(private readonly root: string) {}

  /** The work tree's changes to HEAD, as git would commit them: untracked files in, ignored ones out, filters applied. */
  async ofWorkTree(isLeftOut: (path: string) => boolean): Promise<{ changes: Changes; untracked: string[] }> {
    const [{ suspects, untracked }, hidden] = await Promise.all([this.fromStatus(), this.hiddenFromStatus()]);
    const all = [...new Map([...hidden, ...suspects])].filter(([path]) => !isLeftOut(path));
    const plain = all.filter(([, { mode, object }]) => !object && mode.startsWith('100'));
    const quoted = plain.map(([path]) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"\n`).join('');
    const objects = quoted === '' ? [] : await gitList(this.root, ['hash-object', '--stdin-paths'], { input: quoted });
    for (const [at, [, suspect]] of plain.entries()) suspect.object = objects[at];
    const changes: Changes = Object.create(null);
    for (const [path, { mode, object, inHead }] of all) {
      const state = stateOf(mode, object ?? (await this.objectOf(path, mode)));
      if (state !== inHead) changes[path] = state;
    }
    return { changes, untracked };
  }

  /** For each pair, the commit's changes to the base. Null where the base is gone, as after `git gc`. */
  async ofCommits(pairs: [commit: string, base: string | null][]): Promise<(Changes | null)[]> {
    const args = ['diff-tree', '-r', '-z', '--root', '--no-renames', '--ignore-submodules=none', '--always', '--stdin'];
    const input = pairs.map(([commit, base]) => `${commit}${base ? ` ${base}` : ''}\n`).join('');
    const fields = (await gitText(this.root, args, { input, accept: () => true })).split(/\0/);
    const found: Changes[] = [];
    for (let at = 0; at < fields.length - 1; at++) {
      const [old = '', mode = '', , object = ''] = (fields[at] as string).split(' ');
      if (old.startsWith(':')) (found.at(-1) as Changes)[fields[++at] as string] = stateOf(mode, object);
      else found.push(Object.create(null));
    }
    // Git stops at a base that it lacks.
    const rest = found.length < pairs.length - 1 ? await this.ofCommits(pairs.slice(found.length + 1)) : [];
    return [...found, ...(found.length < pairs.length ? [null] : []), ...rest];
  }

  private async fromStatus(): Promise<{ suspects: Map<string, Suspect>; untracked: string[] }> {
    const args = ['status', '--porcelain=v2', '-z', '-uall', '--no-renames', '--ignore-submodules=none'];
    const suspects = new Map<string, Suspect>();
    const untracked: string[] = [];
    for (const line of (await gitText(this.root, ['--no-optional-locks', ...args])).split('\0')) {
      const [kind, flags = '', submodule = '', headMode = '', indexMode = '', mode = '', head = '', index, ...name] =
        line.split(' ');
      if (kind === '?') untracked.push(line.slice(2));
      if (kind === 'u') suspects.set(name.slice(2).join(' '), { mode: SUBMODULE, object: UNCOMMITTED, inHead: '' });
      if (kind !== '1') continue;
      const isAsStaged = flags.endsWith('.');
      const object = /[MU]/.test(submodule) ? UNCOMMITTED : isAsStaged ? index : undefined;
      suspects.set(name.join(' '), { mode: isAsStaged ? indexMode : mode, object, inHead: stateOf(headMode, head) });
    }
    const files = untracked.filter((path) => !this.isWorktree(path));
    const trustsRunBit = files.length > 0 && (await this.flag('core.fileMode')) !== 'false';
    for (const path of files)
      suspects.set(path, { mode: this.modeOf(path, trustsRunBit), inHead: suspects.get(path)?.inHead ?? GONE });
    return { suspects, untracked: files };
  }

  /** `git status` passes over files that are marked assume-unchanged or skip-worktree, whatever they hold. */
  private async hiddenFromStatus(): Promise<Map<string, Suspect>> {
    const marked = (await gitText(this.root, ['ls-files', '-v', '-z'])).match(/(?<=(?:^|\0))[a-zS] [^\0]+/g) ?? [];
    // In a sparse checkout git drops the mark from any file that is there.
    const isSparse = marked.length > 0 && (await this.flag('core.sparseCheckout')) === 'true';
    const paths = marked.flatMap((line) => (isSparse && /^s/i.test(line) ? [] : line.slice(2)));
    const wanted = new Set(paths.filter((path) => existsSync(join(this.root, path))));
    const lines = wanted.size === 0 ? [] : (await gitText(this.root, ['ls-files', '--stage', '-z'])).split('\0');
    return new Map(
      lines.flatMap((line) => {
        const [[mode = '', object = ''], path] = [line.split(' '), line.slice(line.indexOf('\t') + 1)];
        return wanted.has(path) ? [[path, { mode, inHead: stateOf(mode, object) }] as const] : [];
      }),
    );
  }

  /** Agents keep worktrees of a repository inside it. */
  private isWorktree(path: string): boolean {
    const link = join(this.root, path, '.git');
    return path.endsWith('/') && lstatSync(link).isFile() && /[\\/]worktrees[\\/]/.test(readFileSync(link, 'utf8'));
  }

  private modeOf(path: string, trustsRunBit: boolean): string {
    const stats = lstatSync(join(this.root, path), { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return stats ? LINK : NO_FILE;
    return stats.isDirectory() ? SUBMODULE : trustsRunBit && stats.mode & 0o100 ? '100755' : '100644';
  }

  private async objectOf(path: string, mode: string): Promise<string> {
    const full = join(this.root, path);
    if (mode === LINK) {
      const input = lstatSync(full).isSymbolicLink() ? readlinkSync(full) : readFileSync(full);
      return (await gitText(this.root, ['hash-object', '--stdin'], { input })).trim();
    }
    if (mode !== SUBMODULE || path.endsWith('/')) return UNCOMMITTED;
    return (await gitText(this.root, [`--git-dir=${join(full, '.git')}`, 'rev-parse', 'HEAD'])).trim();
  }

  private async flag(key: string): Promise<string> {
    return (await gitText(this.root, ['config', '--type=bool', key], NONE_FOUND)).trim();
  }
}
