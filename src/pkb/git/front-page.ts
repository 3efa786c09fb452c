import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { debug } from '../../base/debug.js';
import { messageOf } from '../../base/errors.js';
import { Patience } from '../../base/time.js';
import type { FolderBackend } from '../folder/backend.js';
import { FRONT_PAGE, FRONT_PAGE_LINE, isFrontPage } from '../folder/front-page.js';
import { Pkb } from '../pkb.js';
import type { WorkTree } from './work-tree.js';

/** Gives the markdown of a board of these rows. `paths` has each row's file. */
export type FrontPage = (rows: Pkb, paths: Map<string, string>) => Promise<string>;

/** Writes it among a commit's files. No fault in it may cost the write that it goes with. */
export async function renewFrontPage(tree: WorkTree, rows: FolderBackend, render: FrontPage): Promise<void> {
  try {
    if (!isOurs(tree)) return;
    const pkb = new Pkb(rows, { label: FRONT_PAGE, patience: new Patience(), dryRun: true });
    tree.disk.write(join(tree.files, FRONT_PAGE), `${FRONT_PAGE_LINE}\n\n${await render(pkb, await rows.paths())}`);
  } catch (error) {
    debug(`${FRONT_PAGE} was not renewed: ${messageOf(error)}`);
  }
}

/** A branch that holds more than tasks, such as somebody's notes or another README, gets none. */
function isOurs({ files, disk, removedLinks }: WorkTree): boolean {
  const path = join(files, FRONT_PAGE);
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found) return found.isFile() && isFrontPage(disk.readText(path) ?? '');
  return [...disk.list(files), ...removedLinks].every((name) => /^(?:\.|tasks(?:\/|$))/.test(name));
}
