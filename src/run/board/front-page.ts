// The board on the PKB's branch. It is for every reader, so it is made from the rows alone.

import { DAY_MS, localDate } from '../../base/time.js';
import type { PlannedRow } from '../../pkb/backend.js';
import type { FrontPage } from '../../pkb/git/front-page.js';
import { matches } from '../../pkb/query.js';
import { isClosed } from '../../pkb/row.js';
import { DAYS_LATELY, dayBefore } from '../../plan/board/board.js';
import type { Entry } from '../../plan/board/card.js';
import { boardMarkdown, MOST_IN_A_TABLE, sinceInUtc } from '../../plan/board/markdown.js';
import { quietOf } from '../../plan/claims/quiet.js';
import { factsOfRowsAlone, Readiness } from '../../plan/claims/readiness.js';
import { assigneesOf } from '../../plan/claims/steering.js';
import { taggedRepos } from '../../plan/rows/repository.js';
import { readBoard, type Sight } from './read-board.js';

export function frontPage(quietAfterMs: () => number | undefined): FrontPage {
  return async (pkb, paths) => {
    const now = new Date();
    const { rows } = await pkb.list({ isForPlanning: true });
    const facts = factsOfRowsAlone(rows, localDate(now));
    const rule = new Readiness(facts);
    // Most rows have only their epic's tags.
    const repos = new Map<PlannedRow, string | null>();
    const repoOf = (lineage: PlannedRow[]): string | null => {
      const tagged = lineage.filter(({ tags }) => tags.length > 0);
      const [nearest] = tagged;
      if (nearest && !repos.has(nearest)) repos.set(nearest, tagged.flatMap(taggedRepos)[0] ?? null);
      return (nearest && repos.get(nearest)) ?? null;
    };
    const entryOf = (listed: PlannedRow): Entry => {
      const lineage = rule.lineage(listed.id);
      return {
        listed,
        repo: repoOf(lineage),
        priority: rule.priorityOf(listed),
        assignees: assigneesOf(lineage),
        wait: isClosed(listed) ? null : rule.waitOf(listed, true),
      };
    };
    const lately = { statuses: ['done'], since: dayBefore(now, DAYS_LATELY) };
    // Working out a row's day is slow, and most closed rows are old.
    const isLongAgo = ({ modified }: PlannedRow): boolean =>
      now.getTime() - Date.parse(modified ?? '') > (DAYS_LATELY + 2) * DAY_MS;
    const sight: Sight = {
      pkb,
      now,
      open: rule.inOrder(facts.open).map(entryOf),
      done: facts.others.filter((row) => !isLongAgo(row) && matches(row, lately)).map(entryOf),
      findings: [],
      quietOf: (row) => quietOf(row, [], now, quietAfterMs()),
      sinceWords: sinceInUtc,
    };
    return boardMarkdown(await readBoard(sight, { done: MOST_IN_A_TABLE, epics: MOST_IN_A_TABLE, others: 0 }), paths);
  };
}
