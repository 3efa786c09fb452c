// The writes to an issue. Each can be made again after a failure.
import { attempt, SyncError } from '../../base/errors.js';
import { digest, randomHex } from '../../base/ids.js';
import { isClosed } from '../row.js';
import type { Api } from './api.js';
import { historyOf, type Marker } from './history.js';
import { type Issue, idOf, lastEventOf, numberOf } from './issue.js';
import { labelsOf, spentLabels, statusLabels, statusOf, without } from './labels.js';
import { isFull, isNoRoom, MORE_CHILDREN, moreChildrenSince } from './overflow.js';
import type { Reader } from './reader.js';
import { fromRest, namesOf, type RestIssue } from './rest.js';
import { bodyText, commentText, piecesOf, splitBody, splitComment, unquiet } from './text.js';

export type Change = Pick<Marker, 'fields' | 'isAside'> & { status: string; text: string };

export class Editor {
  constructor(
    private readonly api: Api,
    private readonly reader: Reader,
  ) {}

  async existing(id: string): Promise<Issue> {
    const number = numberOf(id);
    const issue = number && (await this.reader.issue(number));
    if (issue) return issue;
    throw new SyncError('refused', `${this.api.label} has no issue ${id}.`, 'Check the id.');
  }

  async write<T = RestIssue>(method: string, path: string, body?: object): Promise<T> {
    if (!this.reader.mayWrite) throw this.noAccess(`The token has no write access to ${this.api.label}.`);
    return this.api.write(method, `/issues${path}`, body);
  }

  /** The comment goes first, so that no issue is closed without its evidence. */
  async change(found: Issue, { text, ...change }: Change): Promise<void> {
    // A label that is on already would leave no event, and so would stay spent.
    const stale = change.status === 'merge_ready' ? spentLabels(found) : [];
    await this.relabel(found, stale, []);
    const issue = stale.length > 0 ? await this.existing(idOf(found.number)) : found;
    const { lastChange, halfMade } = historyOf(issue);
    if (halfMade?.status !== change.status || halfMade.text !== text) {
      const event = statusOf(issue) === change.status ? undefined : lastEventOf(issue);
      await this.comment(issue, { ...change, after: lastChange?.key ?? '', event, voids: halfMade?.key }, text);
    }
    await this.setStatus(issue, change.status);
  }

  /** The first comment wins. The label goes before it, so that nobody sees a claim on a row that looks free. */
  async claim(issue: Issue, { text, ...change }: Change): Promise<void> {
    const before = historyOf(issue);
    const marker = { ...change, isClaim: true, after: before.lastChange?.key ?? '', voids: before.halfMade?.key };
    await this.relabel(issue, labelsOf(issue.labels, 'status'), statusLabels(change.status));
    const key = await attempt(() => this.comment(issue, marker, text));
    if (key instanceof SyncError && key.kind === 'unreachable') throw key;

    const id = idOf(issue.number);
    const now = await this.existing(id);
    const { entries, lastChange } = historyOf(now);
    if (now.closedAs === null && entries.some((entry) => entry.key === key)) return;
    const winner = lastChange?.key === key || lastChange?.key === before.lastChange?.key ? undefined : lastChange;
    const own = typeof key === 'string' && now.comments.find(({ body }) => body.includes(key));
    // It counts for nothing, so this only tidies up.
    await attempt(async () => {
      const status = now.closedAs === null ? (winner?.status ?? statusOf(issue)) : statusOf(now);
      await this.relabel(now, labelsOf(now.labels, 'status'), statusLabels(status));
      if (own) await this.write('DELETE', `/comments/${own.id}`);
    });
    if (key instanceof SyncError) throw key;
    if (!winner && now.closedAs === null) throw this.noAccess(`Our claim of ${id} does not count.`);
    const { claimed_by: by, claimed_on: branch } = winner?.fields ?? {};
    const what = winner?.isClaim ? 'claimed' : 'changed';
    const who = `${by || 'somebody else'}${branch ? ` on ${branch}` : ''}`;
    throw new SyncError('refused', `${id} was ${what} by ${who} just now.`, 'Pull another task.');
  }

  async note(issue: Issue, text: string): Promise<void> {
    // The same words again are a retry.
    if (historyOf(issue).entries.at(-1)?.text !== text) await this.comment(issue, {}, text);
  }

  /** Edits the claim's own comment, which notifies nobody. Whatever came after that comment still overrules it. */
  async renewClaim(issue: Issue, fields: Marker['fields']): Promise<void> {
    const claim = historyOf(issue).entries.findLast((entry) => entry.fields?.claimed_at);
    if (!claim) return;
    const { data, text } = splitComment(claim.comment.body);
    const body = commentText({ ...data, fields: { ...claim.fields, ...fields } }, unquiet(text));
    await this.write('PATCH', `/comments/${claim.comment.id}`, { body });
  }

  /** Gives the names that GitHub did not take: it drops in silence all but the logins of people with access. */
  async assign(issue: Issue, names: string[]): Promise<string[]> {
    const path = `/${issue.number}/assignees`;
    const [gone, missing] = [without(issue.assignees, names), without(names, issue.assignees)];
    if (gone.length > 0) await this.write('DELETE', path, { assignees: gone });
    const assignees = missing.filter((name) => /^[\w-]+$/.test(name));
    if (assignees.length === 0) return missing;
    return without(missing, fromRest(await this.write('POST', path, { assignees })).assignees);
  }

  /** One by one, since a whole set would undo what somebody else has just done. */
  async relabel(issue: Issue, old: string[], wanted: string[]): Promise<void> {
    const labels = without(wanted, issue.labels);
    if (labels.length > 0)
      this.checkKept(labels, namesOf(await this.write('POST', `/${issue.number}/labels`, { labels })));
    for (const label of without(old, wanted))
      await this.write('DELETE', `/${issue.number}/labels/${encodeURIComponent(label)}`);
  }

  /** False where GitHub has no room for it there. */
  async setParent(issue: Issue, parent: Issue): Promise<boolean> {
    if (issue.parent === parent.number) return true;
    if (isFull(parent)) return false;
    const link = { sub_issue_id: issue.databaseId, replace_parent: true };
    const reply = await attempt(() => this.write('POST', `/${parent.number}/sub_issues`, link));
    if (reply instanceof SyncError && !isNoRoom(reply)) throw reply;
    return !(reply instanceof SyncError);
  }

  async leaveParent({ parent, databaseId }: Issue): Promise<void> {
    if (parent) await this.write('DELETE', `/${parent}/sub_issue`, { sub_issue_id: databaseId });
  }

  /** Comes before the first child that only its own marker ties to this parent, so that none is ever overlooked. */
  async expectMoreChildren(parent: Issue): Promise<void> {
    if (moreChildrenSince(parent)) return;
    const { data, text } = splitBody(parent.body);
    const body = bodyText({ ...data, [MORE_CHILDREN]: parent.updatedAt }, text);
    await this.write('PATCH', `/${parent.number}`, { body });
  }

  async block(issue: Issue, blockers: Issue[]): Promise<void> {
    for (const { number, databaseId } of blockers) {
      if (issue.blockers?.some((each) => each.number === number)) continue;
      await this.write('POST', `/${issue.number}/dependencies/blocked_by`, { issue_id: databaseId });
    }
  }

  async unblock(issue: Issue, kept: Issue[]): Promise<void> {
    for (const { number } of issue.blockers ?? []) {
      if (number === null || kept.some((each) => each.number === number)) continue;
      const { databaseId } = await this.existing(idOf(number));
      await this.write('DELETE', `/${issue.number}/dependencies/blocked_by/${databaseId}`);
    }
  }

  private async comment(issue: Issue, marker: Omit<Marker, 'key'>, text: string): Promise<string> {
    const start = piecesOf(text);
    const last = start.pop() as string;
    // Named by their text, so that a second try sends none again.
    const pieces = start.map((piece) => digest(piece));
    for (const [at, key] of pieces.entries())
      if (pieces.indexOf(key) === at && !issue.comments.some(({ body }) => splitComment(body).data?.key === key))
        await this.post(issue, { key, isAside: true }, start[at] as string);
    return this.post(issue, { key: randomHex(12), ...marker, ...(pieces.length > 0 && { pieces }) }, last);
  }

  private async post(issue: Issue, marker: Marker, text: string): Promise<string> {
    const { key } = marker;
    const body = commentText(marker, text);
    const reply = await attempt(() => this.write('POST', `/${issue.number}/comments`, { body }));
    if (!(reply instanceof SyncError)) return key;
    const now = reply.kind === 'unreachable' ? await this.reader.issue(issue.number) : null;
    if (now?.comments.some((each) => each.body.includes(key))) return key;
    throw reply;
  }

  /** In one request, so that it cannot be left half made. */
  private async setStatus(issue: Issue, status: string): Promise<void> {
    const [old, wanted] = [labelsOf(issue.labels, 'status'), statusLabels(status)];
    const labels = old.join() === wanted.join() ? undefined : [...without(issue.labels, old), ...wanted];
    const state = isClosed({ status })
      ? { state: 'closed', state_reason: status === 'done' ? 'completed' : 'not_planned' }
      : issue.closedAs !== null && { state: 'open' };
    if (!labels && !state) return;
    const reply = fromRest(await this.write('PATCH', `/${issue.number}`, { ...state, labels }));
    this.checkKept(wanted, reply.labels);
    const now = statusOf(reply);
    if (now === status) return;
    const id = idOf(issue.number);
    throw new SyncError('refused', `${id} is ${now} on GitHub, and did not become ${status}.`, `Look at ${id} there.`);
  }

  private checkKept(wanted: string[], labels: string[]): void {
    const dropped = without(wanted, labels);
    if (dropped.length > 0) throw this.noAccess(`GitHub dropped the label ${dropped.join(', ')}.`);
  }

  private noAccess(problem: string): SyncError {
    return new SyncError('refused', problem, `Use the token of somebody who can push to ${this.api.repository}.`);
  }
}
