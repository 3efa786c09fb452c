import { shellQuote } from '../../base/text.js';
import type { Finding } from './finding.js';
import { keyOfFinding, trailerFor } from './trailers.js';

export interface FixContext {
  /** How to start this program here, such as `npx pkb-sync`. */
  command: string;
  /** The files that a fix commits. */
  todo: string[];
  /**
   * How this worktree's todo.md stands to the one that was judged: the same and committed, the same and `uncommitted`,
   * `edited` since, or unrelated because the judged commit is checked out `elsewhere`.
   */
  files: 'clean' | 'uncommitted' | 'edited' | 'elsewhere';
  isMany?: boolean;
  /** The devlog's file, or its folder. */
  devlog: string;
  /** Where `resolve --cancel` writes its decision, if it has to wait for a merge. */
  decisionsIn?: string | undefined;
}

/** Builds shell lines that run as printed, from any folder of the repository. */
export class Fixes {
  constructor(private readonly context: FixContext) {}

  get command(): string {
    return this.context.command;
  }

  /** For a task in these files. With one task file, that is the one. */
  in(files: string[]): Fixes {
    return this.context.isMany && files.length > 0 ? new Fixes({ ...this.context, todo: [...new Set(files)] }) : this;
  }

  run(command: string, key?: string, ...flags: string[]): string {
    const words = key === undefined ? flags : key.startsWith('-') ? [...flags, '--', key] : [key, ...flags];
    return [this.context.command, command, ...words.map(shellQuote)].join(' ');
  }

  /** As a list, empty when the commit would land on another branch or take the user's edits along. */
  thenCommit(line: string, message: string, paths: string[] = this.context.todo): string[] {
    if (this.context.files !== 'clean') return this.context.files === 'uncommitted' ? [line] : [];
    return [`${line} && git commit -m ${shellQuote(message)} -- ${paths.map(pathspecOf).join(' ')}`];
  }

  accept(row: string, message: string): string[] {
    return this.thenCommit(this.run('resolve', row, '--accept'), message);
  }

  /** The line is open already, so only the devlog changes. */
  reopenInPlace(row: string): string[] {
    const devlog = pathspecOf(this.context.devlog);
    const line = this.run('reopen', row);
    return this.thenCommit(this.context.files === 'clean' ? `${line} && git add ${devlog}` : line, `Reopen ${row}`, [
      this.context.devlog,
    ]);
  }

  /** For a line that stages a devlog entry. */
  logging(line: string, row: string): string[] {
    return this.thenCommit(line, `Log ${row} as done`, [this.context.devlog]);
  }

  cancelling(lines: string[], row: string): string[] {
    const { decisionsIn } = this.context;
    return decisionsIn === undefined
      ? [lines.join(' && ')]
      : this.thenCommit(lines.join(' && '), `Cancel ${row}`, [decisionsIn]);
  }

  /** Adds the waiver that travels with the commits, and so holds in CI too. Teams get it before the local one. */
  withTrailer(finding: Finding): Finding {
    const { kind, level, fix } = finding;
    const isForTeam = this.context.decisionsIn !== undefined || finding.needsReviewer === true;
    const canCommit = this.context.files === 'clean' || (isForTeam && this.context.files === 'edited');
    // That the PKB is away is this machine's trouble.
    if (level !== 'block' || kind === 'unreachable' || !canCommit) return finding;
    const key = /\s/.test(keyOfFinding(finding)) ? kind : keyOfFinding(finding);
    const local = fix.findIndex((line) => line.includes(' --waive '));
    const reason = /--reason '(.*?)'/.exec(fix[local] ?? '')?.[1] ?? 'it is meant to be so';
    const line = `git commit --allow-empty --only -m ${shellQuote(`Waive ${key}`)} -m ${shellQuote(trailerFor(key, reason))}`;
    // An echo that has just failed would block the next push again, since a trailer covers only its own commits.
    return {
      ...finding,
      fix: fix.toSpliced(isForTeam && local >= 0 && kind !== 'unsynced' ? local : fix.length, 0, line),
    };
  }

  /** A check runs on the work tree, so that must be the commit's. */
  verify(row: string | null): string[] {
    return this.context.files === 'elsewhere' ? [] : [this.run('verify', row ?? undefined)];
  }

  /** For a line that brings a task back from the devlog. Without its entry's reopening, the tick would stand. */
  reopening(line: string, name: string): string[] {
    const { todo, devlog, files } = this.context;
    const staged = files === 'clean' ? `${line} && git add ${pathspecOf(devlog)}` : line;
    return this.thenCommit(staged, `Reopen ${name}`, [...todo, devlog]);
  }

  sync(): string[] {
    return this.context.files === 'elsewhere' ? [] : [this.run('sync')];
  }

  waive(key: string, reason: string): string {
    return this.run('resolve', key, '--waive', '--reason', reason);
  }
}

/**
 * A shell word that names this path, and no other, to git from any folder. After the short `:/`, git would take
 * a leading sign such as `_` or `!` for more magic, and `*`, `?`, `[` or a backslash for a pattern.
 */
export function pathspecOf(path: string): string {
  return shellQuote(/^[\p{L}\p{N}.][^*?[\\]*$/u.test(path) ? `:/${path}` : `:(top,literal)${path}`);
}

/** Makes the commands in a message run as printed. */
export function withInvocation(message: string, command: string): string {
  return message.replaceAll('`pkb-sync ', () => `\`${command} `);
}

export function inFolder(folder: string, line: string): string {
  return `(cd ${shellQuote(folder)} && ${line})`;
}
