import { groupBy, mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { builtInFolder } from '../pkb/location.js';
import { taggedRepos } from '../plan/rows/repository.js';
import type { Context } from '../run/context.js';
import { NAMES_SETTING, ownNames, rememberName } from '../run/rows/repository.js';
import { sampleOfLinks } from '../run/rows/wrong-pkb.js';
import type { Step } from './step.js';

export interface FormerName {
  name: string;
  step: Step;
}

/** A clone made after a rename has only its links to tell by. One link may be to a task of another repository. */
export async function findFormerName(context: Context): Promise<FormerName | null> {
  if (!context.hasConfig || context.config.repository) return null;
  const ids = sampleOfLinks(await context.files.read('work'));
  if (ids.length < 2) return null;
  const [pkb, own] = [context.pkb ?? context.openPkb(builtInFolder()), await ownNames(context)];
  const rows = await mapInParallel(ids, (id) => attempt(() => pkb.get(id)));
  const names = rows.flatMap((row) => (row && !(row instanceof SyncError) ? taggedRepos(row) : []));
  const most = [...groupBy(names, (name) => name)].find(([, each]) => each.length * 2 > ids.length);
  if (!most || own.includes(most[0])) return null;
  const [name] = most;
  const change = `Took ${name} for an earlier name of this repository, since most of its links are to tasks of that name (git config ${NAMES_SETTING})`;
  return { name, step: { problem: null, change, apply: () => rememberName(context, name) } };
}
