import { shellQuote } from '../../base/text.js';
import type { Finding } from './finding.js';
import { type Call, type Fix, thenGit } from './fix.js';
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
  hasOneFile?: boolean;
  /** The devlog's file, or its folder. */
  devlog: string;
  /** Git refuses a plain `add` of such a devlog. */
  devlogIs?: 'ignored' | 'maybe outside the cone' | undefined;
  /** Where `resolve --cancel` writes its decision, if it has to wait for a merge. */
  decisionsIn?: string | undefined;
  /** No waiver of one clone counts here. */
  isInCi?: boolean;
}

/** Builds fixes that run as printed, from any folder of the repository. */
export class Fixes {
  constructor(private readonly context: FixContext) {}

  get command(): string {
    return this.context.command;
  }

  /** The same, but its fixes commit these task files. */
  in(files: string[]): Fixes {
    return this.context.hasOneFile || files.length === 0
      ? this
      : new Fixes({ ...this.context, todo: [...new Set(files)] });
  }

  run(name: string, subject?: string, flags: Call['flags'] = {}): Fix {
    return { program: this.command, calls: [{ name, subject, flags }], git: [] };
  }

  git(...commands: string[]): Fix {
    return { program: this.command, calls: [], git: commands };
  }

  /** As a list, empty when the commit would land on another branch or take the user's edits along. */
  thenCommit(fix: Fix, message: string, paths: string[] = this.context.todo): Fix[] {
    if (this.context.files !== 'clean') return this.context.files === 'uncommitted' ? [fix] : [];
    const { devlog, devlogIs } = this.context;
    const pathspecs = paths.filter((path) => path !== devlog || devlogIs !== 'ignored').map(pathspecOf);
    return [
      pathspecs.length > 0 ? thenGit(fix, `git commit -m ${shellQuote(message)} -- ${pathspecs.join(' ')}`) : fix,
    ];
  }

  accept(row: string, message: string): Fix[] {
    return this.thenCommit(this.run('resolve', row, { accept: true }), message);
  }

  /** The line is open already, so only the devlog changes. */
  reopenInPlace(row: string): Fix[] {
    return this.thenCommit(this.addingDevlog(this.run('reopen', row)), `Reopen ${row}`, [this.context.devlog]);
  }

  /** For a fix that stages a devlog entry. */
  logging(fix: Fix, row: string): Fix[] {
    return this.thenCommit(fix, `Log ${row} as done`, [this.context.devlog]);
  }

  cancelling(cancels: Fix[], row: string): Fix[] {
    const { decisionsIn } = this.context;
    const fix = { program: this.command, calls: cancels.flatMap(({ calls }) => calls), git: [] };
    return decisionsIn === undefined ? [fix] : this.thenCommit(fix, `Cancel ${row}`, [decisionsIn]);
  }

  /** Adds the waiver that travels with the commits, and so holds in CI too. Teams get it before the local one. */
  withTrailer(finding: Finding): Finding {
    const { kind, level, fix } = finding;
    const isForTeam = this.context.decisionsIn !== undefined || finding.needsReviewer === true;
    const canCommit = this.context.files === 'clean' || (isForTeam && this.context.files === 'edited');
    // An unreachable PKB is a problem of this machine, so its waiver must not travel.
    if (!this.context.isInCi && (level !== 'block' || kind === 'unreachable' || !canCommit)) return finding;
    const key = /\s/.test(keyOfFinding(finding)) ? kind : keyOfFinding(finding);
    const local = fix.findIndex(({ calls }) => calls[0]?.flags.waive);
    const reason = String(fix[local]?.calls[0]?.flags.reason ?? 'it is meant to be so');
    const line = `git commit --allow-empty --only -m ${shellQuote(`Waive ${key}`)} -m ${shellQuote(trailerFor(key, reason))}`;
    if (this.context.isInCi) return { ...finding, fix: [...fix.filter((_, at) => at !== local), this.git(line)] };
    // For `unsynced` the local waiver stays first: a trailer covers only its own commits, so the next push would block again.
    return {
      ...finding,
      fix: fix.toSpliced(isForTeam && local >= 0 && kind !== 'unsynced' ? local : fix.length, 0, this.git(line)),
    };
  }

  /** A check runs on the work tree, so this is offered only where the judged commit is checked out. */
  verify(row: string | null): Fix[] {
    return this.context.files === 'elsewhere' ? [] : [this.run('verify', row ?? undefined)];
  }

  /** For a fix that brings a task back from the devlog. It commits the devlog too, or the old tick would stand. */
  reopening(fix: Fix, name: string): Fix[] {
    return this.committingBoth(fix, `Reopen ${name}`);
  }

  /** It names the devlog too, since a hook that missed these tasks may not run for this commit either. */
  archiving(): Fix[] {
    return this.committingBoth(this.run('checkpoint'), 'Archive resolved tasks');
  }

  sync(): Fix[] {
    return this.context.files === 'elsewhere' ? [] : [this.run('sync')];
  }

  waive(key: string, reason: string): Fix {
    return this.run('resolve', key, { waive: true, reason });
  }

  /** The entry may be in a new file, which `git commit` alone would refuse or leave out. */
  private addingDevlog(fix: Fix): Fix {
    const { files, devlog, devlogIs } = this.context;
    if (files !== 'clean' || devlogIs === 'ignored') return fix;
    return thenGit(fix, gitAdd([devlog], devlogIs !== undefined));
  }

  private committingBoth(fix: Fix, message: string): Fix[] {
    return this.thenCommit(this.addingDevlog(fix), message, [...this.context.todo, this.context.devlog]);
  }
}

/**
 * A shell word that names this path, and no other, to git from any folder. After the short `:/`, git would take
 * a leading sign such as `_` or `!` for more magic, and `*`, `?`, `[` or a backslash for a pattern.
 */
export function pathspecOf(path: string): string {
  return shellQuote(/^[\p{L}\p{N}.][^*?[\\]*$/u.test(path) ? `:/${path}` : `:(top,literal)${path}`);
}

/** Git refuses a plain `add` outside a sparse cone. */
export function gitAdd(paths: string[], mayBeSparse: boolean): string {
  return `git add ${mayBeSparse ? '--sparse ' : ''}${paths.map(pathspecOf).join(' ')}`;
}

/** Makes the commands in a message run as printed. */
export function withInvocation(message: string, command: string): string {
  return message.replaceAll('`pkb-sync ', () => `\`${command} `);
}
