import { resolve } from 'node:path';
import { SyncError } from '../base/errors.js';
import { plural, printable } from '../base/text.js';
import { type Board, DAYS_LATELY, dayBefore } from '../plan/board/board.js';
import { boardMarkdown, MOST_IN_A_TABLE, sinceInUtc } from '../plan/board/markdown.js';
import type { Steering } from '../plan/claims/steering.js';
import { progressOfFiles } from '../plan/files/file-progress.js';
import { type Depth, readBoard } from '../run/board/read-board.js';
import { sightFrom } from '../run/board/sight.js';
import type { Context } from '../run/context.js';
import { usesChecks } from '../run/proof/describe-proof.js';
import { holderOf } from '../run/rows/describe-row.js';
import { treeIfAny } from '../run/rows/find-row.js';
import { checkPageCanGo, pageAssets, writePage } from '../store/board-page.js';
import { boardLines, MOST_IN_A_LIST } from '../view/board.js';
import { type BoardLists, listsOf } from '../view/board-lists.js';
import { boardPage } from '../view/board-page.js';
import { pageDataOf, WEEKS_ON_PAGE } from '../view/page-data.js';
import { timeSince } from '../view/rows.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';
import { ALL, type Listing, openAnywhere } from './params.js';
import { STEERING } from './steering.js';

interface BoardInput extends Listing, Steering {
  markdown?: boolean | undefined;
  html?: string | undefined;
}

interface BoardResult extends BoardLists {
  markdown?: string;
  page?: { file: string; rows: number };
  warnings: string[];
}

export const board: Command<BoardInput, BoardResult> = {
  name: 'board',
  summary: 'what needs you, and the work at a glance',
  params: {
    all: ALL,
    ...STEERING,
    markdown: { type: 'flag', help: 'print it for a host or a wiki' },
    html: { type: 'text', value: 'path', help: 'write it as one page that needs no server' },
  },
  access: 'reads',
  surveysRows: true,
  tool: {
    description: 'What needs a person, then what is ready, in progress, waiting and done lately, and epics.',
    leavesOut: ['markdown', 'html'],
    takesSession: true,
  },
  needsNoConfig: true,
  prepare({ markdown, html }) {
    if (markdown && html !== undefined)
      throw new SyncError('usage', '--markdown and --html cannot be used together.', 'Run `pkb-sync board` for each.');
    if (html !== undefined && /^\s*(?:-.*)?$/.test(html))
      throw new SyncError('usage', '--html needs the name of a file.', 'Give one, as in `--html board.html`.');
    return openAnywhere();
  },
  run,
  render(result, colors, { all = false }, width) {
    const { page, markdown } = result;
    if (page) return changeLines([printable(`Wrote a board of ${plural(page.rows, 'task')} to ${page.file}`)], colors);
    return markdown ? markdown.trimEnd().split('\n') : boardLines(result, colors, { width, showsRepo: all });
  },
};

const MOST_PROOFS = 50;
/** Of finished rows, and of the others, where each read is a request. */
const MOST_REQUESTS_FOR_A_PAGE = 100;

async function run(context: Context, { all = false, markdown, html, ...steering }: BoardInput): Promise<BoardResult> {
  const { hasRowsAtHand } = context.requirePkb();
  const file = html === undefined ? null : resolve(context.cwd, html);
  if (file) checkPageCanGo(context.disk, file);
  const tree = await treeIfAny(context);
  const since = dayBefore(context.now(), file ? WEEKS_ON_PAGE * 7 : DAYS_LATELY);
  const isForAnyone = file !== null || markdown === true;
  const { warnings, pkbSeemsWrong, ...sight } = await sightFrom(context, tree, { all, steering, since, isForAnyone });
  const most = hasRowsAtHand ? Infinity : MOST_REQUESTS_FOR_A_PAGE;
  const depth: Depth = file
    ? { done: most, epics: Infinity, others: most }
    : markdown
      ? { done: MOST_IN_A_TABLE, epics: MOST_IN_A_TABLE, others: 0 }
      : {
          done: usesChecks(context, tree) ? MOST_PROOFS : 0,
          epics: context.options.isForText ? MOST_IN_A_LIST : Infinity,
          others: 0,
        };
  const sinceWords = markdown ? sinceInUtc : (moment: string | null): string => `for ${timeSince(moment)}`;
  const model = await readBoard({ ...sight, sinceWords }, depth);
  return {
    ...listsOf(model, context.invocation, (row) => holderOf(context, row)),
    ...(pkbSeemsWrong && { pkbSeemsWrong }),
    ...(tree && !tree.files.hasOneFile && { files: progressOfFiles(tree) }),
    ...(markdown && { markdown: boardMarkdown(model) }),
    ...(file && { page: makePage(context, model, file, warnings) }),
    warnings,
  };
}

function makePage(context: Context, model: Board, file: string, warnings: string[]): { file: string; rows: number } {
  const data = pageDataOf(model, context.invocation, warnings);
  writePage(context.disk, file, boardPage(data, pageAssets()));
  return { file, rows: model.cards.length };
}
