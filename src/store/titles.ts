import { join } from 'node:path';
import type { Disk } from '../base/disk.js';
import { digest } from '../base/ids.js';
import { readStored, writeStored } from '../base/stored.js';
import type { TitleHistory } from '../plan/rows/title-changes.js';

const MOST_KEPT = 10;
const isList = (value: unknown): boolean => Array.isArray(value) && value.every((each) => typeof each === 'string');

/** The only writer of what this clone knows of titles. A file for each row needs no lock, and losing one loses no text. */
export class TitleStore {
  private readonly dueFile: string;
  /** hooks/post-commit looks for it. */
  private readonly signal: string;

  constructor(
    private readonly disk: Disk,
    private readonly folder: string,
    worktreeState: string,
  ) {
    this.dueFile = join(worktreeState, 'titles-due.json');
    this.signal = join(worktreeState, 'reworded');
  }

  read(row: string): TitleHistory {
    const path = this.pathOf(row);
    // Most rows have no file, and a failed read costs several times a look.
    const found =
      this.disk.has(path) &&
      readStored<TitleHistory>(this.disk, 'titles', path, ({ agreed, was }) => [agreed, was].every(isList));
    return found && found !== 'damaged' ? { agreed: found.agreed, was: found.was } : { agreed: [], was: [] };
  }

  /** The last is the one that both have now. */
  agree(row: string, ...wordings: string[]): void {
    const { agreed, was } = this.read(row);
    if (agreed.at(-1) === wordings.at(-1) && was.length === 0) return;
    this.save(row, { agreed: [...new Set([...agreed, ...wordings].reverse())].reverse(), was: [] });
  }

  /** Notes the lines that a commit is about to reword or to link, for post-commit to compare with their rows. */
  expect(changes: { row: string; was: string | null }[]): void {
    if (changes.length === 0) return;
    for (const { row, was } of changes) {
      const history = this.read(row);
      if (was !== null) this.save(row, { ...history, was: [...new Set([...history.was, was])] });
    }
    this.setDue([...this.due(), ...changes.map(({ row }) => row)]);
    this.disk.write(this.signal, '');
  }

  due(): string[] {
    const found = readStored<{ rows: string[] }>(this.disk, 'titles', this.dueFile, ({ rows }) => isList(rows));
    return found && found !== 'damaged' ? found.rows : [];
  }

  /** What is left waits for the next commit that starts Node anyway, so that an outage slows no other. */
  setDue(rows: string[]): void {
    this.disk.remove(this.signal);
    if (rows.length > 0) writeStored(this.disk, 'titles', this.dueFile, { rows: [...new Set(rows)] }, false);
    else this.disk.remove(this.dueFile);
  }

  private save(row: string, { agreed, was }: TitleHistory): void {
    const kept = { row, agreed: agreed.slice(-MOST_KEPT), was: was.slice(-MOST_KEPT) };
    writeStored(this.disk, 'titles', this.pathOf(row), kept, false);
  }

  private pathOf(row: string): string {
    return join(this.folder, `${digest(row)}.json`);
  }
}
