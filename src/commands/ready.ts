import type { Steering } from '../plan/claims/steering.js';
import { queueOf, readyIn } from '../run/claims/ready.js';
import { type RowSummary, summarizeRow } from '../run/rows/describe-row.js';
import { treeIfAny } from '../run/rows/find-row.js';
import { movedRows } from '../run/rows/moved-rows.js';
import { Repositories } from '../run/rows/repository.js';
import { wrongPkbInListing } from '../run/rows/wrong-pkb.js';
import { rowLines } from '../view/rows.js';
import type { Command } from './command.js';
import { ALL, type Listing, openAnywhere } from './params.js';
import { STEERING } from './steering.js';

export interface RowsResult {
  rows: RowSummary[];
  warnings: string[];
}

export const ready: Command<Listing & Steering, RowsResult> = {
  name: 'ready',
  summary: 'what can be started, in the order in which pull takes it',
  params: { all: ALL, ...STEERING },
  access: 'reads',
  surveysRows: true,
  tool: { description: 'The tasks that can be started, in the order in which pull takes them.', takesSession: true },
  needsNoConfig: true,
  prepare: openAnywhere,
  async run(context, { all, ...steering }) {
    const tree = await treeIfAny(context);
    const queue = await queueOf(context, tree, await Repositories.seenFrom(context, all), steering);
    const rows = [...readyIn(queue)];
    const moved = await movedRows(context, all);
    return {
      rows: moved.without(rows).map(summarizeRow),
      warnings: [...queue.warnings, ...moved.warnings(), ...(await wrongPkbInListing(context, tree, rows))],
    };
  },
  render: ({ rows }, colors, { all = false }) =>
    rows.length > 0
      ? rowLines(rows, colors, { status: false, repo: all })
      : [
          `Nothing is ready${all ? '' : ' in this repository'}. \`pkb-sync board --all\` shows what waits, and \`pkb-sync add <title>\` makes a task.`,
        ],
};
