// The part of the devlog that lies between two dates or revisions.

import { uniqueBy } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { compareText } from '../../base/text.js';
import { DAY_MS, localDate } from '../../base/time.js';
import type { Entry } from '../../devlog/entry.js';
import type { ArchivedTask } from '../../devlog/history.js';
import type { Tree } from '../../plan/files/tree.js';
import { byNamedCommit, statesIn } from '../../plan/provenance/resolutions.js';
import type { Context } from '../context.js';
import { readRevisions } from '../files/revisions.js';
import { commitNamed } from './subject.js';

/** A date is inside the span. A commit is inside it only as its end, as in git's `since..until`. */
interface Bound {
  date?: string;
  commit?: string;
}

export interface Span {
  since: Bound;
  until: Bound;
}

type Given = { [Flag in keyof Span]?: string | undefined };

function dateOf(text: string, now: Date): string | null {
  const [, count, unit] = /^(\d{1,4})([dw])$/i.exec(text.replace(/^today$/i, '0d').replace(/^yesterday$/i, '1d')) ?? [];
  if (count) return localDate(new Date(now.getTime() - Number(count) * (unit?.toLowerCase() === 'w' ? 7 : 1) * DAY_MS));
  return /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) ? text : null;
}

/** What reads as a date is one, even where a tag has that name. */
export async function spanOf(context: Context, given: Given, takesRevisions: boolean): Promise<Span> {
  const boundOf = async (flag: keyof Span): Promise<Bound> => {
    const text = given[flag];
    if (text === undefined) return {};
    const date = dateOf(text, context.now());
    if (date) return { date };
    const commit = takesRevisions ? await commitNamed(context, text) : null;
    if (commit) return { commit };
    const dates = 'Write it as YYYY-MM-DD, or as days or weeks back: 7d, 2w.';
    throw takesRevisions
      ? new SyncError(
          'usage',
          `--${flag} ${text} is not a date, nor a revision that this clone has.`,
          `${dates} For a tag, run \`git fetch --tags\`.`,
        )
      : new SyncError('usage', `--${flag} ${text} is not a date, and --all takes no revision.`, dates);
  };
  const [since, until] = [await boundOf('since'), await boundOf('until')];
  const isBackwards =
    since.commit && until.commit
      ? since.commit !== until.commit && (await context.commits.leadsTo(until.commit, since.commit))
      : (until.date ?? '9') < (since.date ?? '');
  if (isBackwards)
    throw new SyncError(
      'usage',
      `--until ${until.date ?? given.until} is before --since ${since.date ?? given.since}.`,
      'Swap them.',
    );
  return { since, until };
}

export function isWithinDates({ since, until }: Span, date: string): boolean {
  return date >= (since.date ?? '') && date <= (until.date ?? '9');
}

/** A revision goes by what it holds, never by its date: a branch that is merged after a tag may be older than the tag. */
export async function resolvedWithin(
  context: Context,
  work: Tree,
  span: Span,
  isWanted: (entry: Entry) => boolean,
): Promise<{ tree: Tree; tasks: ArchivedTask[] }> {
  const [end, start] = await Promise.all([span.until, span.since].map(({ commit }) => versionAt(context, commit)));
  const tree = end?.tree ?? work;
  // A tick that no hook saw gets its entry in a later commit.
  const late = end ? [...byNamedCommit(work)].flatMap(([sha, tasks]) => (end.history.has(sha) ? tasks : [])) : [];
  const entries = uniqueBy([...tree.history.entries, ...late.map(({ entry }) => entry)], ({ meta }) => meta.id)
    .filter((entry) => isWithinDates(span, entry.meta.date) && isWanted(entry))
    .sort((a, b) => compareText(a.meta.date, b.meta.date));
  if (!start) return { tree, tasks: tree.history.resolutions(entries) };
  const stateAtStart = statesIn([start.tree]);
  const added = entries.filter(
    ({ meta: { id, same = [], commit = '' } }) =>
      !start.history.has(commit) && ![id, ...same].some((each) => start.tree.hasEntry(each)),
  );
  return { tree, tasks: tree.history.resolutions(added).filter((archived) => stateAtStart(archived) !== 'resolved') };
}

async function versionAt(context: Context, commit?: string): Promise<{ tree: Tree; history: Set<string> } | null> {
  if (commit === undefined) return null;
  const [[tree], history] = await Promise.all([readRevisions(context, [commit]), context.commits.ancestry(commit)]);
  return { tree: tree as Tree, history };
}
