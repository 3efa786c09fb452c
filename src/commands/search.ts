import { SyncError } from '../base/errors.js';
import { holdsWords } from '../pkb/query.js';
import { canonicalStatus, isClosed, STATUSES } from '../pkb/row.js';
import type { Steering } from '../plan/claims/steering.js';
import { steered } from '../run/claims/steering.js';
import { summarizeRow } from '../run/rows/describe-row.js';
import { treeIfAny } from '../run/rows/find-row.js';
import { movedRows } from '../run/rows/moved-rows.js';
import { Repositories } from '../run/rows/repository.js';
import { wrongPkbInListing } from '../run/rows/wrong-pkb.js';
import { rowLines } from '../view/rows.js';
import type { Command } from './command.js';
import { ALL, type Listing, openAnywhere } from './params.js';
import type { RowsResult } from './ready.js';
import { STEERING } from './steering.js';

interface SearchInput extends Listing, Steering {
  words: string;
  status?: string | undefined;
}

export const search: Command<SearchInput, RowsResult> = {
  name: 'search',
  summary: 'find the tasks whose title or body holds every word',
  params: {
    words: { type: 'words', positional: 'required', help: 'in any order and letter case, with or without accents' },
    all: ALL,
    ...STEERING,
    status: { type: 'text', value: 'status', suggestions: STATUSES, help: 'only tasks with this status' },
  },
  access: 'reads',
  tool: { description: 'Find the tasks whose title or body holds every word, in any letter case.' },
  needsNoConfig: true,
  prepare: openAnywhere,
  async run(context, input) {
    const words = input.words.normalize().toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length === 0) throw new SyncError('usage', 'There is no word to search for.', 'Give at least one.');
    const status = input.status === undefined ? undefined : canonicalStatus(input.status);
    if (status !== undefined && !STATUSES.includes(status))
      throw new SyncError('usage', `"${input.status}" is no status.`, `Give one of: ${STATUSES.join(', ')}.`);
    const { rows, warnings } = await context
      .requirePkb()
      .list({ words, statuses: status === undefined ? undefined : [status] });
    const moved = await movedRows(context, input.all);
    const wanted = await steered(context, rows, input);
    const found = moved.without(await (await Repositories.seenFrom(context, input.all)).inSight(wanted));
    const inTitle = (title: string): number => words.filter((word) => holdsWords(title, [word])).length;
    found.sort(
      (a, b) =>
        Number(isClosed(a)) - Number(isClosed(b)) ||
        inTitle(b.title) - inTitle(a.title) ||
        a.priority - b.priority ||
        (a.id < b.id ? -1 : 1),
    );
    const doubts = await wrongPkbInListing(context, await treeIfAny(context), rows);
    return { rows: found.map(summarizeRow), warnings: [...warnings, ...moved.warnings(), ...doubts] };
  },
  render: ({ rows }, colors, { all = false }) =>
    rows.length > 0
      ? rowLines(rows, colors, { status: true, repo: all })
      : [
          all
            ? 'No task holds those words.'
            : "None of this repository's tasks holds those words. Add --all to search every repository's.",
        ],
};
