import type { CallToolResult } from '@modelcontextprotocol/client';
import { SyncError } from '../../base/errors.js';
import { checkSize, shorten, slug } from '../../base/text.js';
import type { AnyWrite, Backend, NewRow, Release, RowChange, RowList, RowPatch, RowQuery } from '../backend.js';
import { newBody, patchBody } from '../body.js';
import { storedFields } from '../fields.js';
import { MERGE_REASON } from '../history/words.js';
import { canonicalStatus, type Fields, type Row, rowOf, textField } from '../row.js';
import { checkRowFits } from '../row-size.js';
import { patchStillDue, storedWrite } from '../stored-write.js';
import { type Connection, ToolError, textOf } from './connection.js';
import { listRows, MAX_LISTED, type Page } from './list.js';
import { idsOf, objectsOf, storedBody, withoutDefaultPriority } from './replies.js';

interface Reply {
  row: Row;
  childIds: string[];
  /** The status in the server's graph, which lags when the file was edited behind its back. */
  graphStatus: string;
  hasExactBody: boolean;
  /** `update_task` stores any key, so no refusal would tell us that this server calls a priority `intent`. */
  usesIntent: boolean;
  frontMatter: Fields;
}

/** How to ask again when one generation of the server refuses what the other needs. */
type Rewording = [refusal: RegExp, reword: (args: Fields) => Fields];

/** `create_task` puts the items of a list in YAML with no quotes. */
const SAFE_UNQUOTED = /^(?!(?:true|false|null)$)[a-z][\w./:-]*\w$/i;
const MAX_SLUG_BYTES = 30;
const MAX_RELEASE_SUMMARY = 500;
/** More than the heading and the date that the server puts around a text that it appends. */
const FRAME_BYTES = 200;

/** `pkb mcp` of `nicsuzor/mem`, in both of its generations. */
export class McpBackend implements Backend {
  readonly limits = { needsParent: true };
  private readonly replies = new Map<string, Reply>();
  private refreshed: Promise<unknown> | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly localLocks: string,
  ) {}

  async get(id: string): Promise<Row | null> {
    let reply = await this.fetch(id);
    if (this.connection.mayBeStale && (!reply || reply.graphStatus !== reply.row.status)) {
      await this.refresh();
      reply = await this.fetch(id);
    }
    if (reply) this.replies.set(id, reply);
    return reply?.row ?? null;
  }

  async childIds(row: Row): Promise<string[]> {
    return this.replies.get(row.id)?.childIds ?? [];
  }

  list(query: RowQuery): Promise<RowList> {
    const fetch = async (id: string): Promise<Row | null> => (await this.fetch(id))?.row ?? null;
    return listRows({ page: (filter) => this.page(filter), fetch }, query);
  }

  async create(draft: NewRow): Promise<Row> {
    const { id, title, type, parent, priority, tags = [], dependsOn = [], assignees = [] } = draft;
    if (!parent && type === 'task') {
      const next = 'Give --parent <id>, set a default with `git config pkb-sync.parent <id>`, or add it with --epic.';
      throw new SyncError('usage', 'The PKB server needs a parent for each new task.', next);
    }
    checkRoom({ id, body: '' }, newBody(draft));
    const isSafe = [...tags, ...dependsOn, assignees.join(', ') || 'nobody'].every((item) => SAFE_UNQUOTED.test(item));
    // The safe tags go with the row in any case: one of them may say that a copy is unfinished.
    const first = isSafe ? { tags, dependsOn, assignees } : { tags: tags.filter((tag) => SAFE_UNQUOTED.test(tag)) };
    const lists = Object.entries(storedFields(first)).filter(([, items]) => items);
    const result = await this.call(
      'create_task',
      { id, title, type, status: 'queued', parent, priority, body: newBody(draft), ...Object.fromEntries(lists) },
      'write',
      [
        [/unknown.*priority/i, (args) => ({ ...args, priority: undefined, intent: priority })],
        [/slug/i, (args) => ({ ...args, slug: slug(title.replace(/[^\x20-\x7e]/g, ''), MAX_SLUG_BYTES) || 'task' })],
        [/type.*epic|epic.*type/i, (args) => ({ ...args, type: 'task' })],
      ],
    );
    const { row } = this.readReply(result);
    if (isSafe) return row;
    await this.patch(row, { tags, dependsOn, assignees });
    return { ...row, tags, dependsOn, assignees };
  }

  /** Each kind goes to the server's own tool, which keeps its graph and its checks. */
  async write(row: Row, write: AnyWrite): Promise<string | undefined> {
    if (write.kind === 'release') return this.release(row, write.release);
    if (write.kind === 'complete') await this.complete(row, write.evidence);
    else if (write.kind === 'patch') await this.patch(row, write.patch);
    else if (write.kind === 'note') await this.note(row, write.text);
    else {
      // No tool does both, short of replacing the whole body.
      if (write.remark) checkRoom(row, write.remark);
      await this.update(row, write.change);
      if (write.remark) await this.note(row, write.remark);
    }
    return undefined;
  }

  private async complete(row: Row, evidence: string): Promise<void> {
    checkRoom(row, evidence);
    await this.call('complete_task', { id: row.id, completion_evidence: evidence }, 'write');
  }

  /** Claims go through here too: `claim_task` refuses epics. */
  private async update(row: Row, change: RowChange): Promise<void> {
    const { status, supersededBy } = change;
    // The server drops a status that it thinks unchanged, and `superseded_by` with no status means done.
    const statusCounts = this.replies.get(row.id)?.graphStatus !== status;
    const updates = storedFields({ ...change, supersededBy: statusCounts ? supersededBy : undefined });
    const standIn = { merge_ready: 'review', blocked: 'paused' }[status] ?? status;
    await this.call('update_task', { id: row.id, updates }, 'write', [
      [/invalid status/i, (args) => ({ ...args, updates: { ...updates, status: standIn } })],
    ]);
  }

  private async patch(seen: Row, wanted: RowPatch): Promise<void> {
    const { id } = seen;
    // The server drops a priority or a parent that it thinks unchanged.
    if (wanted.priority !== undefined || wanted.parent !== undefined) await this.refresh();
    // The body is replaced whole, so it is read at the last moment.
    const reply = await this.fetch(id);
    if (!reply) throw new SyncError('refused', `${id} is gone from the PKB.`, 'Check the server.');
    const { row, hasExactBody, usesIntent, frontMatter } = reply;
    const patch = patchStillDue(wanted, seen, row);
    if (!patch) return;
    if (!hasExactBody && patch.goal !== undefined) {
      const problem = `The PKB server did not send the text of ${id} as it is stored, so a new goal could damage it.`;
      throw new SyncError('refused', problem, "Change the goal in the task's file.");
    }
    const updates: Fields = storedWrite({ kind: 'patch', patch }).fields;
    if (usesIntent && patch.priority !== undefined)
      Object.assign(updates, { intent: patch.priority, priority: 'priority' in frontMatter ? null : undefined });
    const body = patchBody(row.body, row.title, patch);
    checkRowFits(Buffer.byteLength(body), id);
    if (hasExactBody && body !== row.body) updates.body = body.trimEnd();
    if (Object.values(updates).every((value) => value === undefined)) return;
    await this.call('update_task', { id, updates }, 'write');
    if (patch.parent === undefined) return;
    // The replies that we keep still name the old children.
    for (const parent of [row.parent, patch.parent]) if (parent && this.replies.has(parent)) await this.get(parent);
  }

  private async note(row: Row, text: string): Promise<void> {
    checkRoom(row, text);
    await this.call('append', { id: row.id, content: text }, 'write');
  }

  private async release(row: Row, release: Release): Promise<string> {
    // The server may write the evidence twice: as the summary, and as evidence.
    checkRoom(row, [release.evidence, release.evidence, release.reason, release.prUrl, release.branch].join('\n'));
    let status: string = release.status;
    const payload = {
      id: row.id,
      status,
      summary: release.evidence,
      completion_evidence: release.evidence,
      release_summary: shorten(release.summary, MAX_RELEASE_SUMMARY),
      session_id: release.sessionId,
      branch: release.branch,
      pr_url: release.prUrl,
      reason: release.reason,
      follow_up_tasks: release.followUps.length > 0 ? release.followUps : undefined,
    };
    const asReview = (args: Fields): Fields => {
      if (status === 'merge_ready') status = 'review';
      return { ...args, status, reason: release.reason ?? MERGE_REASON };
    };
    await this.call('release_task', payload, 'write', [
      [/invalid status|merge_ready/i, asReview],
      // The evidence names them too, so they are not lost.
      [/^(?!.*unresolved).*follow_up_tasks/i, (args) => ({ ...args, follow_up_tasks: undefined })],
    ]);
    return status;
  }

  /** The server has no lock, so ours hold only among the worktrees of one clone. */
  lockFolder(): string {
    return this.localLocks;
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  private async refresh(): Promise<void> {
    if (this.connection.mayBeStale)
      this.refreshed ??= this.connection.call('refresh_graph', {}, 'read').catch(() => {});
    await this.refreshed;
  }

  private async page(filter: Fields): Promise<Page> {
    await this.refresh();
    const result = await this.call('list_tasks', { ...filter, format: 'json', limit: MAX_LISTED }, 'read');
    if (/^No .*tasks/.test(textOf(result))) return { tasks: [], total: 0 };
    const reply = this.json(result);
    const tasks = objectsOf(reply.items ?? reply.tasks);
    return { tasks, total: typeof reply.total === 'number' ? reply.total : tasks.length };
  }

  private async fetch(id: string): Promise<Reply | null> {
    try {
      const reply = this.readReply(await this.connection.call('get_task', { id }, 'read'));
      // The server also matches titles and file names, and answers a missing subtask with its parent.
      return reply.row.id === id ? reply : null;
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      // The last is its answer for an id that other rows refer to and no file has.
      if (/(?:task|document|node) not found|not found on disk|Is a directory/i.test(error.message)) return null;
      throw new SyncError(
        'unreadable',
        `The PKB cannot read ${id}: ${sentence(error.message)}`,
        "Correct the task's file.",
      );
    }
  }

  private readReply(result: CallToolResult): Reply {
    const reply = this.json(result);
    if (typeof reply.id !== 'string') throw this.connection.malformed('a task with no id');
    const { body, isExact } = storedBody(reply);
    const frontMatter = { ...(reply.frontmatter as Fields) };
    checkSize(Buffer.byteLength(body), `The task ${reply.id}`);
    const graphStatus = canonicalStatus(textField(reply, 'status'));
    return {
      row: rowOf(reply.id, { ...withoutDefaultPriority(reply), ...frontMatter }, body),
      childIds: idsOf([...objectsOf(reply.children), ...objectsOf(reply.subtasks)]),
      graphStatus,
      hasExactBody: isExact,
      usesIntent: 'intent' in reply || !('priority' in reply),
      frontMatter,
    };
  }

  private json(result: CallToolResult): Fields {
    try {
      return { ...(result.structuredContent ?? JSON.parse(textOf(result))) };
    } catch {
      throw this.connection.malformed('not JSON');
    }
  }

  private async call(
    tool: string,
    args: Fields,
    access: 'read' | 'write',
    rewordings: Rewording[] = [],
  ): Promise<CallToolResult> {
    try {
      return await this.connection.call(tool, args, access);
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      const match = rewordings.find(([refusal]) => refusal.test(error.message));
      if (match) {
        const others = rewordings.filter((other) => other !== match);
        return this.call(tool, match[1](args), access, others);
      }
      const kind = error.message.includes('Refusing to update') ? 'unreadable' : 'refused';
      throw new SyncError(kind, `The PKB refused ${tool}: ${sentence(error.message)}`, 'Correct that, then try again.');
    }
  }
}

function checkRoom({ id, body }: Pick<Row, 'id' | 'body'>, added: string): void {
  checkRowFits(Buffer.byteLength(body) + Buffer.byteLength(added) + FRAME_BYTES, id);
}

function sentence(text: string): string {
  return text.replace(/\.?$/, '.');
}
