// Where lines and commits came from.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { gitList, gitText, NONE_FOUND } from './run.js';

export type LineRange = [first: number, last: number];

export interface BlamedLines {
  /** Null for lines that are in no commit. */
  commit: string | null;
  lines: LineRange;
}

export interface CommitNode {
  sha: string;
  parents: string[];
  subject: string;
}

export interface CommitFacts extends CommitNode {
  date: string;
  author: string;
  message: string;
  /** A shallow clone ends here, so the commit seems to have made all that it holds. */
  isCutOff: boolean;
}

/** By the commits' own dates. */
export interface Period {
  since?: Date | undefined;
  until?: Date | undefined;
}

const LOG = ['log', '--no-show-signature', '--no-notes', '--no-patch', '--encoding=UTF-8'];
/** Hosts read this file with no setting. */
const USUAL_IGNORE_FILE = '.git-blame-ignore-revs';

const linesOf = (words: string[]): string => `${words.join('\n')}\n`;
const wordsOf = (text: string): string[] => text.split(' ').filter(Boolean);

export class Lineage {
  constructor(private readonly root: string) {}

  /** Of a commit's file, or else the work tree's. It looks past renames, changes of white space and ignored revisions. */
  async blame(path: string, range: LineRange | null, commit: string | null): Promise<BlamedLines[]> {
    const setting = ['config', '-z', '--type=path', '--get-all', 'blame.ignoreRevsFile'];
    // Git fails on a file that is missing, and people set one for all their repositories.
    const ignored = [USUAL_IGNORE_FILE, ...(await gitList(this.root, setting, NONE_FOUND))]
      .map((name) => resolve(this.root, name.replace(/^:\(optional\)/, '')))
      .filter((file) => existsSync(file));
    const text = await gitText(this.root, [
      ...['blame', '--incremental', '-w', '--no-ignore-revs-file'],
      ...ignored.map((file) => `--ignore-revs-file=${file}`),
      ...(range ? [`-L${range.join()}`] : []),
      ...(commit ? [commit] : []),
      ...['--', path],
    ]);
    return [...text.matchAll(/(?<=^|\n)([0-9a-f]{40,}) \d+ (\d+) (\d+)\n/g)]
      .map(
        ([, sha = '', first, count]): BlamedLines => ({
          commit: /^0+$/.test(sha) ? null : sha,
          lines: [Number(first), Number(first) + Number(count) - 1],
        }),
      )
      .sort((a, b) => a.lines[0] - b.lines[0]);
  }

  /** The file as a commit has it. Null where that has no such file. */
  async textAt(commit: string, path: string): Promise<string | null> {
    const [entry = ''] = await gitList(this.root, ['ls-tree', '-z', commit, '--', path]);
    const [, oid] = /^\d+ blob (\w+)\t/.exec(entry) ?? [];
    return oid ? gitText(this.root, ['cat-file', 'blob', oid]) : null;
  }

  async isStaged(path: string): Promise<boolean> {
    return (await gitList(this.root, ['ls-files', '-z', '--', path])).includes(path);
  }

  /** In the order given. */
  async describe(commits: string[]): Promise<CommitFacts[]> {
    if (commits.length === 0) return [];
    const args = [...LOG, '-z', '--no-walk=unsorted', '--stdin', '--date=short', '--format=%H%n%P%n%ad%n%aN%n%s%n%B'];
    const described = (await gitList(this.root, args, { input: linesOf(commits) })).map(async (text) => {
      const [sha = '', parents = '', date = '', author = '', subject = '', ...body] = text.split('\n');
      const stored = parents === '' ? await gitText(this.root, ['cat-file', 'commit', sha]) : '';
      const isCutOff = /^tree \w+\nparent /.test(stored);
      return { sha, parents: wordsOf(parents), date, author, subject, message: body.join('\n'), isCutOff };
    });
    return Promise.all(described);
  }

  /** The history of the tips, back to where that of the `oldest` commits joins. Newest first, and no parent before its child. */
  async graph(tips: string[], oldest: string[]): Promise<CommitNode[]> {
    const [floor] = await gitList(this.root, ['merge-base', '--octopus', ...oldest], NONE_FOUND);
    const args = [
      ...LOG,
      '-z',
      '--date-order',
      '--format=%H%n%P%n%s',
      ...tips,
      ...(floor ? ['--not', `${floor}^@`] : []),
      '--',
    ];
    return (await gitList(this.root, args)).map((text) => {
      const [sha = '', parents = '', subject = ''] = text.split('\n');
      return { sha, parents: wordsOf(parents), subject };
    });
  }

  /** The commits that changed a line with this id below these paths, however a formatter has escaped it. Merges are left out. */
  changingId(tip: string, paths: string[], id: string, { since, until }: Period): Promise<string[]> {
    const period = Object.entries({ since, until }).flatMap(([flag, time]) =>
      time ? `--${flag}=${time.toISOString()}` : [],
    );
    const search = ['--full-history', '--no-merges', `-G${id.replace(/[^a-z0-9]/gi, '.?.')}`, ...period];
    return gitList(this.root, [...LOG, '--format=%H', ...search, tip, '--', ...paths]);
  }
}
