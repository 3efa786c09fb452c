import { statSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { basename, join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { SyncError } from '../base/errors.js';
import { digest, randomHex } from '../base/ids.js';
import { readStored, writeStored } from '../base/stored.js';
import { oneLine, slug } from '../base/text.js';
import type { Binding, BindingRecord, Reminder } from '../plan/claims/binding.js';
import type { SignsOfLife } from './signs-of-life.js';

const AOPS_SUFFIX = '-bound-task.txt';
const REMINDER_SUFFIX = '.reminder';

/** Our binding files, shared by a clone's worktrees, and those of academicOps. */
export class BindingStore {
  private readonly aopsFolder: string;

  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly signs: SignsOfLife,
    private readonly nameFile: string,
  ) {
    this.aopsFolder = env.AOPS_SESSION_STATE_DIR || join(env.HOME || homedir(), '.aops', 'sessions');
  }

  all(): Binding[] {
    const read = (folder: string, suffix: string, reader: (path: string) => Binding | null): Binding[] =>
      this.disk
        .list(folder)
        .filter((name) => name.endsWith(suffix))
        .flatMap((name) => reader(join(folder, name)) ?? []);
    const bindings = read(this.folder, '.json', (path) => this.readOurs(path));
    for (const theirs of read(this.aopsFolder, AOPS_SUFFIX, (path) => this.readAops(path))) {
      const [path = ''] = theirs.files;
      const twin = bindings.find(
        (ours) =>
          theirs.row !== null &&
          (ours.row === theirs.row ||
            (ours.unfinished?.replaces?.row === theirs.row && path === this.aopsPath(ours.session))),
      );
      if (twin) twin.files.push(path);
      else bindings.push(theirs);
    }
    return bindings;
  }

  boundRows(): Set<string> {
    return rowsOf(this.all());
  }

  /** Subagents share a session id, so a binding is that of one session in one worktree. */
  ownAmong(bindings: Binding[], session: string, worktree: string): Binding | undefined {
    const readable = bindings.filter((binding) => binding.row !== null);
    const withFile = (path: string): Binding | undefined => readable.find((binding) => binding.files[0] === path);
    return withFile(this.ourPath(session, worktree)) ?? withFile(this.aopsPath(session));
  }

  /** Gives back a function that restores what was there. */
  save(record: BindingRecord): () => void {
    const path = this.ourPath(record.session, record.worktree);
    const before = this.disk.read(path);
    // `finish` writes there once the row is claimed, and a sandbox may guard the home folder.
    if (record.unfinished && this.isAopsSession(record.session)) this.disk.checkWritable(this.aopsFolder);
    writeStored(this.disk, 'binding', path, record);
    return () => (before ? this.disk.write(path, before) : this.disk.remove(path));
  }

  /** Ends a pull. academicOps' file is written too, so that its own commands see the claim. */
  finish(record: BindingRecord, replaced: Binding | undefined): void {
    const theirs = this.aopsPath(record.session);
    if (this.isAopsSession(record.session) || replaced?.files.includes(theirs)) {
      this.disk.write(theirs, `${record.row}\n`);
    }
    this.save(record);
    this.remind(record.session, record.worktree, null);
  }

  /** Ours goes last, since it alone knows the row's earlier status. */
  remove(binding: Binding): void {
    for (const file of binding.files.toReversed()) this.disk.remove(file);
  }

  noteHeard({ files: [path = ''] }: Binding, heardAt: string): void {
    const record = readStored<BindingRecord>(this.disk, 'binding', path, () => true);
    if (record && record !== 'damaged') writeStored(this.disk, 'binding', path, { ...record, heardAt }, false);
  }

  /** It lasts until that session's next `pull` or `release`. */
  remind(session: string, worktree: string, reminder: Reminder | null): void {
    const path = this.ourPath(session, worktree) + REMINDER_SUFFIX;
    if (reminder === null) this.disk.remove(path);
    else writeStored(this.disk, 'reminder', path, reminder, false);
  }

  reminder(session: string, worktree: string): Reminder | null {
    const path = this.ourPath(session, worktree) + REMINDER_SUFFIX;
    const stored = readStored<Reminder>(this.disk, 'reminder', path, ({ row }) => typeof row === 'string');
    return stored === 'damaged' ? null : stored;
  }

  /** Machines share names, so a worktree draws a word of its own at its first claim. */
  nameWorktree(): void {
    if (!this.disk.has(this.nameFile)) this.disk.write(this.nameFile, `${randomHex(16)}\n`);
  }

  get worktreeName(): string {
    return this.disk.read(this.nameFile)?.toString().trim() || hostname();
  }

  private isAopsSession(session: string): boolean {
    return session === oneLine(this.env.AOPS_SESSION_ID ?? '');
  }

  private ourPath(session: string, worktree: string): string {
    return join(this.folder, `${slug(session, 40) || 'session'}-${digest(`${session}\n${worktree}`)}.json`);
  }

  private aopsPath(session: string): string {
    const name = /^\w[\w.@:+-]{0,199}$/.test(session) ? session : `${slug(session, 40)}-${digest(session)}`;
    return join(this.aopsFolder, name + AOPS_SUFFIX);
  }

  private readOurs(path: string): Binding | null {
    const isWhole = (record: BindingRecord): boolean =>
      [record.row, record.session, record.worktree, record.since, record.previousStatus].every(
        (field) => typeof field === 'string',
      );
    const record = readStored(this.disk, 'binding', path, isWhole);
    if (record === null) return null;
    if (record === 'damaged')
      return { ...bare(path, basename(path, '.json'), null), fault: 'it is not the JSON that we wrote' };
    const sign = record.signName === undefined ? null : this.signs.of(record.signName);
    return { ...record, sign, files: [path], worktreeIsGone: !this.disk.has(join(record.worktree, '.git')) };
  }

  private readAops(path: string): Binding | null {
    const session = basename(path, AOPS_SUFFIX);
    try {
      const text = this.disk.readText(path, 'it', true);
      if (text === null) return null;
      const row = text.split(/[\r\n]/, 1)[0]?.replace(/\s/g, '');
      return row ? bare(path, session, row) : { ...bare(path, session, null), fault: 'its first line is empty' };
    } catch (error) {
      if (error instanceof SyncError) return { ...bare(path, session, null), fault: error.problem.replace(/\.$/, '') };
      throw error;
    }
  }
}

function rowsOf(bindings: Binding[]): Set<string> {
  return new Set(bindings.flatMap((binding) => binding.row ?? []));
}

/** A binding of which only the row is known, or not even that. */
function bare(path: string, session: string, row: string | null): Binding {
  const since = (statSync(path, { throwIfNoEntry: false })?.mtime ?? new Date()).toISOString();
  return { row, session, since, previousStatus: 'queued', worktree: null, worktreeIsGone: false, files: [path] };
}
