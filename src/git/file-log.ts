import { NEWEST_FIRST, type Range } from './commits.js';
import { gitList, gitText } from './run.js';

/** A file that a commit deleted `from` a path, added `to` one, or both, by renaming it. */
export interface FileMove {
  commit: string;
  from?: string | undefined;
  to?: string | undefined;
}

/** What one commit did to one file. */
export interface FileChange {
  commit: string;
  date: string;
  author: string;
  added: string[];
  removed: string[];
}

export interface LineSearch {
  tip: string;
  /** Commits whose history is left out. */
  not?: string[];
  /** Pathspecs, with their magic. */
  paths: string[];
  /** An extended regular expression. */
  pattern: string;
  most?: number;
  /** Follow first parents, and take each merge as one change. */
  isOwnLine?: boolean;
}

/** What one commit did to the lines of some files. */
export interface LineChange {
  commit: string;
  parent: string | null;
  message: string;
  added: string[];
  removed: string[];
}

/** Not `-m`, whose meaning `log.diffMerges` changes. */
const OWN_LINE = ['--first-parent', '--diff-merges=first-parent'];
const START = '\x01';

/** What commits did to files. */
export class FileLog {
  constructor(private readonly root: string) {}

  /** The last commit that added this text to a file or took it out. */
  async lastTouching(path: string, text: string, from = 'HEAD'): Promise<string | null> {
    const args = ['log', '-1', '--format=%H', '--no-show-signature', '--no-patch', `-S${text}`, from, '--', path];
    return (await gitText(this.root, args)).trim() || null;
  }

  /** The lines that each commit added to a file and took out, newest first, following renames. */
  async changes(from: string, path: string, most = -1): Promise<FileChange[]> {
    const plain = [
      '--no-color',
      '--no-ext-diff',
      '--no-show-signature',
      '--no-notes',
      '--root',
      '--text',
      '--unified=0',
      '--date=short',
    ];
    const args = [
      'log',
      ...plain,
      NEWEST_FIRST,
      '--follow',
      `--max-count=${most}`,
      '--format=%x00%H %ad %aN',
      from,
      '--',
      path,
    ];
    return (await gitText(this.root, args))
      .split(/(?:^|\n)\0/)
      .slice(1)
      .map((text) => {
        const [header = '', ...diff] = text.split('\n');
        const [commit = '', date = '', ...name] = header.split(' ');
        const lines = diff.slice(diff.findIndex((line) => line.startsWith('@@')));
        const signed = (sign: string): string[] =>
          lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
        return { commit, date, author: name.join(' '), added: signed('+'), removed: signed('-') };
      });
  }

  /** Of the files that match these globs, `since` a commit. Newest first. */
  async moves(tip: string, since: string, globs: string[]): Promise<FileMove[]> {
    const log = [
      '--no-literal-pathspecs',
      'log',
      '-z',
      '--no-show-signature',
      '--no-notes',
      '--format=%H',
      '--name-status',
    ];
    const filter = [NEWEST_FIRST, '--find-renames', '--diff-filter=ADR', tip, `^${since}`];
    const words = await gitList(this.root, [...log, ...filter, '--', ...globs.map((glob) => `:(glob)${glob}`)]);
    const found: FileMove[] = [];
    for (let at = 0, commit = ''; at < words.length; ) {
      const word = (words[at++] as string).trim();
      if (!/^[ADR]/.test(word)) commit = word;
      else
        found.push({
          commit,
          from: word === 'A' ? undefined : words[at++],
          to: word === 'D' ? undefined : words[at++],
        });
    }
    return found;
  }

  /** The paths that differ between a commit and another, or else the work tree. */
  differing(commit: string, other?: string): Promise<string[]> {
    const args = ['--no-optional-locks', 'diff', '--name-only', '--no-renames', '--no-ext-diff', '-z'];
    return gitList(this.root, [...args, commit, ...(other ? [other] : []), '--']);
  }

  /** For each commit, a text that differs where these files or folders do. */
  async idsAt(commits: string[], paths: string[]): Promise<string[]> {
    if (paths.length === 0) return [];
    const input = commits.flatMap((commit) => paths.map((path) => `${commit}:${path}\n`)).join('');
    const lines = await gitList(this.root, ['cat-file', '--batch-check=%(objectname)'], { input });
    const ids = lines.map((line) => (/^[0-9a-f]+$/.test(line) ? line : ''));
    return commits.map((_, at) => ids.slice(at * paths.length, (at + 1) * paths.length).join());
  }

  /** Whether a commit since that time added this text below those paths, or took it out. */
  async everHeld(tips: string[], paths: string[], text: string, since: Date): Promise<boolean> {
    const search = ['--full-history', `--since=${since.toISOString()}`, `-S${text}`];
    const args = ['log', '-1', '--format=%H', '--no-show-signature', '--no-patch', ...search, ...tips, '--', ...paths];
    return (await gitText(this.root, args)).trim() !== '';
  }

  /** Whether one of these commits added or took out a line that matches, in any letter case. */
  async changesLine({ commits }: Range, paths: string[], pattern: string): Promise<boolean> {
    const args = [
      'log',
      '--no-walk',
      '--stdin',
      '--format=%H',
      '--no-patch',
      '--no-show-signature',
      '-i',
      `-G${pattern}`,
    ];
    const input = `${[...commits, '--', ...paths].join('\n')}\n`;
    return commits.size > 0 && (await gitText(this.root, args, { input })).trim() !== '';
  }

  /** The commits on the tip's own line that took lines out below these paths, among the last `most` to change them. */
  async removing(tip: string, since: string | null, paths: string[], most: number): Promise<string[]> {
    const form = [...OWN_LINE, '--numstat', '--no-renames', '--no-show-signature', '--format=%x00%H'];
    const args = ['log', ...form, `--max-count=${most}`, tip, ...(since ? [`^${since}`] : []), '--', ...paths];
    const logs = (await gitText(this.root, args)).split('\0');
    return logs.flatMap((log) => (/^\d+\t[1-9]/m.test(log) ? log.slice(0, log.indexOf('\n')) : []));
  }

  /** The commits that add or take out a line that matches, newest first. */
  async lineChanges({ tip, not = [], paths, pattern, most = -1, isOwnLine }: LineSearch): Promise<LineChange[]> {
    const walk = isOwnLine ? OWN_LINE : ['--full-history', NEWEST_FIRST];
    const patch = ['--patch', '--unified=0', '--text', '--root', '--no-color', '--no-ext-diff', '--no-renames'];
    const form = ['--no-show-signature', '--no-notes', '--format=%x01%H %P%n%B%x00', `--max-count=${most}`];
    const args = ['--no-literal-pathspecs', 'log', ...walk, ...patch, ...form, `-G${pattern}`, tip, '--not', ...not];
    const logs = (await gitText(this.root, [...args, '--', ...paths])).split(`\n${START}`);
    return logs.filter(Boolean).map((log) => {
      const [header = '', diff = ''] = log.replace(START, '').split('\0');
      const [ids = '', ...message] = header.split('\n');
      const [commit = '', parent] = ids.split(' ');
      const signed = (sign: string): string[] =>
        diff.split('\n').flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
      return { commit, parent: parent || null, message: message.join('\n'), added: signed('+'), removed: signed('-') };
    });
  }
}
