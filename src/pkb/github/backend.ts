import { join } from 'node:path';
import { mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { shorten } from '../../base/text.js';
import { DAY_MS } from '../../base/time.js';
import type { AnyWrite, Backend, ListedRow, NewRow, RowChange, RowList, RowPatch, RowQuery } from '../backend.js';
import { newIntro, patchBody } from '../body.js';
import { NOTE_HEADING } from '../history/words.js';
import { matches } from '../query.js';
import { type Fields, isClosed, type Row } from '../row.js';
import { patchStillDue, storedWrite } from '../stored-write.js';
import { Api, type ApiOptions } from './api.js';
import { Drafts } from './drafts.js';
import { Editor } from './editor.js';
import { whyGone } from './gone.js';
import { rowFrom } from './history.js';
import { type Issue, idOf, numberOf } from './issue.js';
import { fitsLabel, isHandOffLabel, labelsOf, statusOf } from './labels.js';
import { isFull, isNoRoom, MOST_BLOCKERS, moreChildrenSince } from './overflow.js';
import { MOST_WHOLE, Reader } from './reader.js';
import { bodyText, checkFits, issueTitle, LONGEST_TEXT, quiet, splitBody, splitComment } from './text.js';
import { Writers } from './writers.js';

export interface GitHubOptions extends ApiOptions {
  /** Ours, in the git directory: for locks, and for answers that save requests. */
  stateFolder: string;
}

/** A row carries what it was read from, so that a claim is judged against what its caller saw. */
const SOURCE = Symbol('source');
type SourcedRow = Row & { [SOURCE]?: { issue: Issue; writes: number } };

const LONGEST_SUMMARY = 4000;

/** A PKB in the issues of one repository. */
export class GitHubBackend implements Backend {
  readonly readsAtOnce = MOST_WHOLE;
  readonly limits = { longestText: LONGEST_TEXT };
  private readonly api: Api;
  private readonly reader: Reader;
  private readonly editor: Editor;
  private readonly drafts: Drafts;
  /** By id, for each issue that was not found. */
  private readonly gone = new Map<string, string | null>();
  /** The ids that a glance did not find. */
  private readonly absent = new Set<string>();
  /** In a run that only shows rows, what was read. */
  private shown: Map<string, Promise<Row | null>> | undefined;

  /** `location` is `github:<owner>/<repo>`. */
  constructor(
    location: string,
    private readonly options: GitHubOptions,
  ) {
    this.api = new Api(location.replace(/^github:\s*/i, ''), options);
    const writers = new Writers(this.api, options.stateFolder);
    this.reader = new Reader(this.api, writers);
    this.editor = new Editor(this.api, this.reader);
    this.drafts = new Drafts(this.api, writers, options.stateFolder);
  }

  get(id: string): Promise<Row | null> {
    const row = this.shown?.get(id) ?? this.read(id);
    this.shown?.set(id, row);
    return row;
  }

  private async read(id: string): Promise<Row | null> {
    const number = numberOf(id);
    const issue = number && !(this.shown && this.absent.has(id)) && (await this.reader.issue(number));
    if (issue) return this.rowOf(issue);
    if (number && !this.gone.has(id)) this.gone.set(id, await whyGone(this.api, number));
    return null;
  }

  async ping(): Promise<void> {
    await this.reader.issue(1);
  }

  whyMissing(id: string): string | undefined {
    return this.gone.get(id) ?? undefined;
  }

  warnings(): string[] {
    return [...this.gone.values()].filter((why) => why !== null);
  }

  /** There is no copy to fall back on, but such a run need read no row twice. */
  acceptOldCopy(): void {
    this.shown ??= new Map();
  }

  async glance(ids: string[]): Promise<Map<string, ListedRow>> {
    const issues = await this.reader.glance([...new Set(ids)].flatMap((id) => numberOf(id) ?? []));
    for (const id of this.reader.has.graphql ? ids : []) this.absent.add(id);
    for (const { number } of issues) this.absent.delete(idOf(number));
    return new Map(issues.filter((issue) => !mayBeSpent(issue)).map((issue) => [idOf(issue.number), rowFrom(issue)]));
  }

  async childIds(row: Row): Promise<string[]> {
    const parent = await this.current(row);
    const [linked, since] = [parent.children?.map(idOf), moreChildrenSince(parent) ?? undefined];
    if (linked && !since) return linked;
    const all = await this.reader.issues({ states: ['OPEN', 'CLOSED'], since, withComments: false });
    const named = all.sort(byAge).flatMap((issue) => (rowFrom(issue).parent === row.id ? idOf(issue.number) : []));
    return [...new Set([...(linked ?? []), ...named])];
  }

  async list(query: RowQuery): Promise<RowList> {
    const { statuses = ['queued', 'done'], words = [], since } = query;
    const states = [...new Set(statuses.map((status) => (isClosed({ status }) ? 'CLOSED' : 'OPEN')))];
    // A day early, since the date is on the user's calendar.
    const from = since && new Date(Date.parse(since) - DAY_MS).toISOString().replace(/\.\d+/, '');
    const issues =
      states.length > 0 ? await this.reader.issues({ states, since: from, withComments: words.length > 0 }) : [];
    // Only its comments tell until when a row is deferred.
    const isInDoubt = (issue: Issue): boolean =>
      mayBeSpent(issue) || (query.isForPlanning === true && statusOf(issue) === 'paused');
    const rows = await mapInParallel(issues.sort(byAge), async (issue) =>
      rowFrom((words.length === 0 && isInDoubt(issue) && (await this.reader.issue(issue.number))) || issue),
    );
    return { rows: rows.filter((row) => row.type !== 'subtask' && matches(row, query)), warnings: [] };
  }

  async login(): Promise<string | null> {
    return (await this.api.query<{ viewer: { login: string } }>('{viewer{login}}', {}))?.data?.viewer.login ?? null;
  }

  async create(row: NewRow): Promise<Row> {
    checkFits(row.description ?? '', 'description');
    const { parent, blockers } = await this.linked(row);
    // Only a read tells whether the token may write. Without that right, GitHub would make the issue and drop its labels.
    if (!parent && this.api.writes.length === 0) await this.ping();
    const labels = [
      ...(row.type === 'epic' ? ['type:epic'] : []),
      ...(row.priority === undefined ? [] : [`priority:${row.priority}`]),
      ...(row.tags ?? []).filter(fitsLabel),
    ];
    const earlier = await this.drafts.find(row.id);
    const issue = (earlier && (await this.reader.issue(earlier))) || (await this.open(row, labels, parent));
    // A comment of ours comes only after it was made whole. Its labels and links have been people's own since.
    if (issue.comments.some(({ body }) => splitComment(body).data)) return this.rowOf(issue);
    // An earlier attempt may have stopped anywhere, and GitHub drops in silence what it will not take.
    const writes = this.api.writes.length;
    await this.editor.relabel(issue, [], labels);
    if (issue.blockers) await this.editor.block(issue, blockers);
    const isUnplaced = parent && rowFrom(issue).parent === null;
    if (isUnplaced || row.assignees?.length)
      await this.edit(issue, { parent: isUnplaced ? row.parent : undefined, assignees: row.assignees });
    return this.rowOf(writes === this.api.writes.length ? issue : await this.editor.existing(idOf(issue.number)));
  }

  async write(row: SourcedRow, write: AnyWrite): Promise<undefined> {
    if (write.kind === 'patch') return void (await this.patch(row, write.patch));
    const { fields: stored, section } = storedWrite(write, false);
    const { status, ...fields } = stored as Fields & { status: string };
    if (write.kind === 'note') {
      if (write.text.startsWith(NOTE_HEADING)) checkFits(write.text.slice(NOTE_HEADING.length).trim(), 'note');
      return void (await this.editor.note(await this.current(row), write.text));
    }
    if (write.kind === 'release') {
      checkFits(write.release.summary, 'summary');
      // The comment's text has it whole.
      if (write.release.summary.length > LONGEST_SUMMARY)
        fields.release_summary = shorten(write.release.summary, LONGEST_SUMMARY);
    }
    const { sessionId, claim, supersededBy } = write.kind === 'update' ? write.change : ({} as Partial<RowChange>);
    const isClaim = status === 'in_progress' && sessionId;
    const aside = isClaim
      ? `Claimed${claim?.by ? ` by ${claim.by}` : ''}${claim?.branch ? ` on ${claim.branch}` : ''}.`
      : `Now ${status}${supersededBy ? `, in favour of ${supersededBy}` : ''}.`;
    const change = {
      status,
      ...(write.kind !== 'complete' && { fields }),
      ...(section === undefined && { isAside: true }),
      text: section ?? aside,
    };
    if (isClaim) await this.editor.claim(row[SOURCE]?.issue ?? (await this.current(row)), change);
    else await this.editor.change(await this.current(row), change);
  }

  private async patch(row: Row, wanted: RowPatch): Promise<void> {
    const issue = await this.current(row);
    const patch = patchStillDue(wanted, row, rowFrom(issue));
    if (patch?.claimSeen)
      await this.editor.renewClaim(issue, storedWrite({ kind: 'patch', patch: { claimSeen: patch.claimSeen } }).fields);
    if (patch) await this.edit(issue, patch);
  }

  private async edit(issue: Issue, patch: RowPatch): Promise<void> {
    const { title, goal, priority, tags, dependsOn, assignees } = patch;
    const { parent, blockers } = await this.linked(patch);
    const isSubIssue = parent !== null && issue.parent !== undefined && (await this.editor.setParent(issue, parent));
    const overflows = parent !== null && issue.parent !== undefined && !isSubIssue;
    if (overflows) await this.editor.expectMoreChildren(parent);
    if (dependsOn && issue.blockers) {
      // Adding comes first where there is room, so that the row never looks ready in between.
      const mustMakeRoom = issue.blockers.length + blockers.length > MOST_BLOCKERS;
      if (mustMakeRoom) await this.editor.unblock(issue, blockers);
      await this.editor.block(issue, blockers);
      if (!mustMakeRoom) await this.editor.unblock(issue, blockers);
    }
    if (priority !== undefined)
      await this.editor.relabel(issue, labelsOf(issue.labels, 'priority'), [`priority:${priority}`]);
    const tagged = labelsOf(issue.labels, 'tag');
    const wanted = tags?.filter((tag) => fitsLabel(tag) || tagged.includes(tag));
    if (wanted) await this.editor.relabel(issue, tagged, wanted);
    const { data, text } = splitBody(issue.body);
    const hidden = {
      ...data,
      ...this.hidden({ ...patch, tags: tags?.filter((tag) => !tagged.includes(tag)) }, isSubIssue),
    };
    if (assignees) hidden.assignee = (await this.editor.assign(issue, assignees)).join(', ') || undefined;
    if (title !== undefined || goal !== undefined || JSON.stringify(hidden) !== JSON.stringify(data ?? {})) {
      const body = bodyText(hidden, patchBody(text, '', { goal: goal && quiet(goal) }));
      await this.editor.write('PATCH', `/${issue.number}`, { title: title && issueTitle(title), body });
    }
    if (overflows) await this.editor.leaveParent(issue);
  }

  lockFolder(): string {
    // A write is near, and it decides from the row as it is now.
    this.shown = undefined;
    return join(this.options.stateFolder, 'locks');
  }

  async close(): Promise<void> {}

  private rowOf(issue: Issue): SourcedRow {
    return { ...rowFrom(issue), [SOURCE]: { issue, writes: this.api.writes.length } };
  }

  /** The row's issue, read again only if we have written since. */
  private async current({ id, [SOURCE]: source }: SourcedRow): Promise<Issue> {
    return source?.writes === this.api.writes.length ? source.issue : this.editor.existing(id);
  }

  private async linked({ parent, dependsOn = [] }: RowPatch): Promise<{ parent: Issue | null; blockers: Issue[] }> {
    return {
      parent: parent ? await this.editor.existing(parent) : null,
      blockers: await mapInParallel([...new Set(dependsOn)].slice(0, MOST_BLOCKERS), (id) => this.editor.existing(id)),
    };
  }

  /** What this host has no place for, and so goes in the body's marker. Undefined removes a key. */
  private hidden({ title, parent, tags, dependsOn }: RowPatch, isSubIssue: boolean): Fields {
    const room = this.reader.has.blockers ? MOST_BLOCKERS : 0;
    const some = (items: string[]): string[] | undefined => (items.length > 0 ? items : undefined);
    return {
      ...(title && { title }),
      ...(parent && { parent: isSubIssue ? undefined : parent }),
      ...(tags && { tags: some(tags.filter((tag) => !fitsLabel(tag))) }),
      ...(dependsOn && { depends_on: some([...new Set(dependsOn)].slice(room)) }),
    };
  }

  private async open(
    row: NewRow,
    labels: string[],
    parent: Issue | null,
    hasRoom = !parent || !isFull(parent),
  ): Promise<Issue> {
    if (parent && !hasRoom) await this.editor.expectMoreChildren(parent);
    const isSubIssue = hasRoom && this.reader.has.subIssues;
    const reply = await attempt(() =>
      this.editor.write('POST', '', {
        title: issueTitle(row.title),
        body: bodyText({ draft: row.id, project: row.project, ...this.hidden(row, isSubIssue) }, quiet(newIntro(row))),
        labels,
        parent_issue_id: isSubIssue ? parent?.databaseId : undefined,
      }),
    );
    if (!(reply instanceof SyncError)) {
      this.drafts.add(row.id, reply.number);
      return this.editor.existing(idOf(reply.number));
    }
    this.drafts.doubt();
    // GitHub does not say whether it keeps an issue whose parent it refuses.
    const lacksRoom = hasRoom && isNoRoom(reply);
    const made = reply.kind === 'unreachable' || lacksRoom ? await this.drafts.find(row.id) : undefined;
    if (made !== undefined) return this.editor.existing(idOf(made));
    if (lacksRoom) return this.open(row, labels, parent, false);
    throw reply;
  }
}

const byAge = (a: Issue, b: Issue): number => a.number - b.number;

/** Only its events tell whether its hand-off still stands. */
const mayBeSpent = (issue: Issue): boolean => issue.wasReopened && issue.labels.some(isHandOffLabel);
