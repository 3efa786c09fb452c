import { mapInParallel } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { randomHex } from '../base/ids.js';
import type { Pkb } from '../pkb/pkb.js';
import type { Row } from '../pkb/row.js';
import { echoVerdict, evidenceText } from '../plan/echo.js';
import { listOf, nameOf } from '../plan/finding.js';
import { type EchoRecord, hasFailed, isSettled, type Ledger, type Outcome } from '../plan/ledger.js';
import { isTicked, type Link, openTasksBelow, type Tree } from '../plan/tree.js';
import type { Clone } from './clone.js';

export interface EchoReport {
  pkbId: string;
  title: string;
  outcome: Outcome;
  detail?: string | undefined;
}

/** Where the ticks were read. */
export interface Origin {
  /** Null for the work tree. */
  commit: string | null;
  branch: string | null;
  note?: string | undefined;
}

export function newReceipt(): string {
  return randomHex(12);
}

export function recordOf(
  ledger: Ledger,
  link: Pick<Link, 'row' | 'receipt'>,
  title: string,
  branch: string | null,
): EchoRecord {
  return ledger.recordFor(link) ?? ledger.add({ row: link.row, receipt: link.receipt ?? newReceipt(), title, branch });
}

/** Notes each tick as waiting, before the PKB is contacted. */
export async function recordEchoes(clone: Clone, links: Link[], { commit, branch }: Origin): Promise<void> {
  if (!clone.pkb || !links.some(isTicked)) return;
  const known = clone.ledger.read();
  const isNews = (link: Link): boolean => {
    const record = known.recordFor(link);
    return (
      !record ||
      record.dormant === true ||
      (commit !== null && (!record.commit || (!record.spent && link.archived !== null)))
    );
  };
  const news = links.filter((link) => isTicked(link) && isNews(link));
  if (news.length === 0) return;
  await clone.ledger.update((ledger) => {
    for (const link of news) {
      const record = recordOf(ledger, link, link.task.title, branch);
      delete record.dormant;
      if (commit !== null && !record.commit) Object.assign(record, { commit, branch });
      if (commit !== null && link.archived) record.spent = true;
    }
  });
}

type Result = Pick<EchoReport, 'outcome' | 'detail'>;
const PROGRESS_EVERY_MS = 2000;

/** Completes the rows of the ticks that are not settled, leaves first, and reports on each. */
export async function sendEchoes(clone: Clone, links: Link[], origin: Origin): Promise<EchoReport[]> {
  const { pkb } = clone;
  if (!pkb || links.length === 0) return [];
  const before = clone.ledger.read();
  const owed = new Map(
    links.filter((link) => isTicked(link) && !before.isSettled(link)).map((link) => [link.row, link]),
  );
  if (owed.size === 0) return [];

  const boundRows = clone.bindings.boundRows();
  const receiptOf = (link: Link): string | null => before.recordFor(link)?.receipt ?? link.receipt;
  const rows = new Map(
    await mapInParallel([...owed.keys()], async (id) => [id, await attempt(() => pkb.get(id))] as const),
  );
  const results = new Map<string, Result>();
  let reportedAt = Date.now();

  const send = async (link: Link): Promise<Result> => {
    const first = rows.get(link.row);
    if (first instanceof SyncError) throw first;
    if (!first) return { outcome: 'no-row' };
    const receipt = receiptOf(link);
    const verdict = echoVerdict(first, link, receipt, boundRows.has(link.row));
    if (verdict) return { outcome: verdict };
    for (const child of await pkb.openDescendants(first)) await visit(owed.get(child.id));
    return pkb.withRow(link.row, (row) =>
      complete(pkb, row, link, {
        // A pull may have bound the row since we first looked.
        verdict: echoVerdict(row, link, receipt, boundRows.has(link.row)),
        evidence: evidenceText({
          ...origin,
          commit: before.recordFor(link)?.commit ?? origin.commit,
          title: link.task.title,
          receipt: receipt ?? newReceipt(),
        }),
      }),
    );
  };
  const visit = async (link: Link | undefined): Promise<void> => {
    if (!link || results.has(link.row)) return;
    results.set(link.row, { outcome: 'unsent' });
    const result = await attempt(() => send(link));
    results.set(
      link.row,
      result instanceof SyncError ? failure(result, boundRows.has(link.row), before.recordFor(link)) : result,
    );
    if (Date.now() - reportedAt < PROGRESS_EVERY_MS) return;
    reportedAt = Date.now();
    clone.options.onProgress?.(`Echoed ${results.size} of ${owed.size}`);
  };
  // Writes go one at a time: a later server makes a git commit for each.
  for (const link of owed.values()) await visit(link);

  const reports = [...owed.values()].map((link) => ({ link, ...(results.get(link.row) as Result) }));
  await saveOutcomes(clone, before, reports, origin);
  return reports.map(({ link, outcome, detail }) => ({ pkbId: link.row, title: link.task.title, outcome, detail }));
}

async function complete(
  pkb: Pkb,
  row: Row,
  link: Link,
  plan: { verdict: Outcome | null; evidence: string },
): Promise<Result> {
  if (plan.verdict) return { outcome: plan.verdict };
  const inPkb = (await pkb.openDescendants(row)).map((child) => child.id);
  const open = new Set([...openTasksBelow(link).map((task) => task.pkbId ?? nameOf(null, task.title)), ...inPkb]);
  if (open.size > 0) return { outcome: 'open-children', detail: listOf([...open]) };
  await pkb.complete(row, plan.evidence);
  return { outcome: 'completed' };
}

function failure(error: SyncError, hasBinding: boolean, record: EchoRecord | undefined): Result {
  // An outage does not unbind a row, and a bound row never blocks a push.
  if (hasBinding || record?.outcome === 'bound') return { outcome: 'bound' };
  return { outcome: error.kind === 'usage' ? 'no-row' : error.kind, detail: error.message };
}

async function saveOutcomes(
  clone: Clone,
  before: Ledger,
  reports: (Result & { link: Link })[],
  origin: Origin,
): Promise<void> {
  const changed = reports.filter(({ link, outcome, detail }) => {
    const record = before.recordFor(link);
    // An old entry that nobody here asked to echo starts waiting only once its row is known to be ours.
    if (!record) return outcome !== 'no-row' && !hasFailed(outcome);
    return record.outcome !== outcome || record.detail !== detail;
  });
  if (changed.length === 0) return;
  await clone.ledger.update((ledger) => {
    for (const { link, outcome, detail } of changed) {
      const isOld = !ledger.recordFor(link);
      const record = recordOf(ledger, link, link.task.title, isOld ? null : origin.branch);
      if (isOld) record.spent = true;
      ledger.setOutcome(record, outcome, isSettled(outcome) ? undefined : detail);
    }
  });
}

export async function echo(clone: Clone, links: Link[], origin: Origin): Promise<EchoReport[]> {
  await recordEchoes(clone, links, origin);
  return sendEchoes(clone, links, origin);
}

/** Old entries, a teammate's among them, are not recorded first: an outage must not make them this clone's debt. */
export async function echoAllOwed(clone: Clone, tree: Tree, note?: string, except?: string): Promise<EchoReport[]> {
  const origin = { commit: null, branch: clone.repo.branch, note };
  const links = tree.allLinks().filter((link) => link.row !== except);
  const inTodo = links.filter((link) => !link.archived);
  await recordEchoes(clone, inTodo, origin);
  return sendEchoes(clone, links, origin);
}
