// Reads through GraphQL, where one request gives an issue with its links and comments.
import { batched } from '../../base/batch.js';
import { mapInParallel } from '../../base/collections.js';
import { SyncError } from '../../base/errors.js';
import { printable } from '../../base/text.js';
import type { Api } from './api.js';
import type { Comment, Issue, IssueEvent } from './issue.js';
import { restIssue, restIssues, type Selection } from './rest.js';
import { splitComment } from './text.js';
import type { Writers } from './writers.js';

interface Page<T> {
  nodes: (T | null)[];
  pageInfo: { hasNextPage: boolean; endCursor: string };
}

interface Linked {
  number: number;
  state: string;
  repository: { nameWithOwner: string };
}

interface CommentNode {
  fullDatabaseId: string;
  body: string;
  createdAt: string;
  authorAssociation: string;
  viewerDidAuthor: boolean;
  author: { login: string; __typename: string } | null;
}

interface EventNode {
  __typename: string;
  id: string;
  createdAt: string;
  label?: { name: string };
  stateReason?: string | null;
}

interface IssueNode extends Linked, Pick<Issue, 'title' | 'body' | 'createdAt' | 'updatedAt'> {
  fullDatabaseId: string;
  stateReason: string | null;
  labels: Page<{ name: string }> | null;
  assignees: Page<{ login: string }>;
  parent?: Linked | null;
  subIssues?: Page<Linked>;
  blockedBy?: Page<Linked>;
  comments?: Page<CommentNode>;
  timelineItems?: Page<EventNode>;
}

interface Repository {
  viewerPermission: string | null;
  issue: IssueNode | null;
  issues: Page<IssueNode>;
  [byNumber: `i${number}`]: IssueNode | null;
}

const LINKED = 'number state repository{nameWithOwner}';
const PAGE = 'pageInfo{hasNextPage endCursor}';
const COMMENTS = `${PAGE} nodes{fullDatabaseId body createdAt authorAssociation viewerDidAuthor author{login __typename}}`;
const EVENTS = 'CLOSED_EVENT,REOPENED_EVENT,LABELED_EVENT,UNLABELED_EVENT';
const EVENT = [
  '__typename ...on Node{id} ...on ClosedEvent{createdAt stateReason} ...on ReopenedEvent{createdAt}',
  '...on LabeledEvent{createdAt label{name}} ...on UnlabeledEvent{createdAt label{name}}',
].join(' ');
const HISTORY = `comments(first:100){${COMMENTS}} timelineItems(last:100,itemTypes:[${EVENTS}]){nodes{${EVENT}}}`;

/** Issues in one request, with their comments and without. */
export const MOST_WHOLE = 50;
const MOST_BRIEF = 100;

const nodesOf = <T>(page: Page<T>): T[] => page.nodes.filter((node) => node !== null);

export class Reader {
  /** What the host has, until it says otherwise. */
  readonly has = { graphql: true, subIssues: true, blockers: true };
  /** False once GitHub has said so. It says nothing of an app's token. */
  mayWrite = true;

  constructor(
    private readonly api: Api,
    private readonly writers: Writers,
  ) {}

  private readonly whole = batched(MOST_WHOLE, (numbers: number[]) => this.numbered(numbers, true));
  private readonly brief = batched(MOST_BRIEF, (numbers: number[]) => this.numbered(numbers, false));

  /** Issues that are asked for at the same time share a request. */
  async issue(number: number): Promise<Issue | null> {
    const issue = await this.whole(number);
    return issue ? this.vetted(issue) : null;
  }

  /** Without their comments and events. A host with no GraphQL gives none. */
  async glance(numbers: number[]): Promise<Issue[]> {
    return (await Promise.all(numbers.map(this.brief))).filter((issue) => issue !== undefined);
  }

  private async numbered(numbers: number[], isWhole: boolean): Promise<Map<number, Issue>> {
    const query = (): string => numbers.map((number) => `i${number}:issue(number:${number}){...Row}`).join(' ');
    const found = await this.ask('', query, {}, () => `fragment Row on Issue{${this.fields(isWhole)}}`);
    const issues = await mapInParallel(numbers, async (number) => {
      const node = found?.[`i${number}`];
      const issue = found ? node && (await this.fromNode(node, found)) : isWhole && (await restIssue(this.api, number));
      return issue && issue.number === number ? [[number, issue] as const] : [];
    });
    return new Map(issues.flat());
  }

  async issues(selection: Selection): Promise<Issue[]> {
    const { states, since, withComments } = selection;
    const params = '$states:[IssueState!],$filter:IssueFilters,$after:String';
    const query = (): string =>
      `issues(first:${withComments ? MOST_WHOLE : MOST_BRIEF},states:$states,filterBy:$filter,after:$after){${PAGE} nodes{${this.fields(withComments)}}}`;
    const issues: Issue[] = [];
    for (let after: string | undefined, isLast = false; !isLast; ) {
      const found = await this.ask(params, query, { states, after, filter: since && { since, states } });
      if (!found) issues.push(...(await restIssues(this.api, selection)));
      else for (const node of nodesOf(found.issues)) issues.push(await this.fromNode(node, found));
      [after, isLast] = [found?.issues.pageInfo.endCursor, !found?.issues.pageInfo.hasNextPage];
    }
    return mapInParallel(issues, (issue) => this.vetted(issue));
  }

  private fields(isWhole: boolean): string {
    return [
      `${LINKED} fullDatabaseId title body stateReason createdAt updatedAt`,
      'labels(first:100){nodes{name}} assignees(first:10){nodes{login}}',
      this.has.subIssues ? `parent{${LINKED}}` : '',
      this.has.subIssues && isWhole ? `subIssues(first:100){nodes{${LINKED}}}` : '',
      this.has.blockers ? `blockedBy(first:50){nodes{${LINKED}}}` : '',
      isWhole ? HISTORY : '',
    ].join(' ');
  }

  /** Null on a host with no GraphQL. */
  private async ask(
    params: string,
    fields: () => string,
    variables: object,
    fragment = (): string => '',
  ): Promise<Repository | null> {
    if (!this.has.graphql) return null;
    const text = (): string =>
      `query($owner:String!,$name:String!,${params}){repository(owner:$owner,name:$name){viewerPermission ${fields()}}}${fragment()}`;
    const query = text();
    const answer = await this.api.query<{ repository: Repository | null }>(query, variables);
    if (!answer) {
      Object.assign(this.has, { graphql: false, subIssues: false, blockers: false });
      return null;
    }
    const { data, errors = [] } = answer;
    // One unknown field fails the whole query.
    const unknown = errors.map(({ message }) => /^Field '(\w+)' doesn't exist/.exec(message)?.[1]);
    if (unknown.includes('parent') || unknown.includes('subIssues')) this.has.subIssues = false;
    if (unknown.includes('blockedBy')) this.has.blockers = false;
    if (text() !== query) return this.ask(params, fields, variables, fragment);

    // A link to an issue that the token cannot see is left out.
    const fault = errors.find(
      ({ type, path }) =>
        type !== 'NOT_FOUND' && !(type === 'FORBIDDEN' && /parent|(?:subIssues|blockedBy),nodes/.test(String(path))),
    );
    if (fault) {
      const problem = `${this.api.label} answered: ${printable(fault.message).replace(/\.$/, '')}.`;
      throw new SyncError('unreachable', problem, 'Check that the token may read issues, then try again.');
    }
    if (!data?.repository) throw this.api.noRepository();
    this.mayWrite = !/^(?:READ|TRIAGE)$/.test(data.repository.viewerPermission ?? '');
    return data.repository;
  }

  private async fromNode(node: IssueNode, { viewerPermission }: Repository): Promise<Issue> {
    const local = (other: Linked): number | null =>
      other.repository.nameWithOwner === node.repository.nameWithOwner ? other.number : null;
    const comments = await this.allComments(node);
    const viewer = comments.find((each) => each.viewerDidAuthor)?.author;
    if (viewer && /^(?:ADMIN|MAINTAIN|WRITE)$/.test(viewerPermission ?? '')) this.writers.add(viewer.login);
    return {
      number: node.number,
      databaseId: Number(node.fullDatabaseId),
      title: node.title,
      body: node.body,
      closedAs: node.state === 'OPEN' ? null : (node.stateReason ?? 'completed').toLowerCase(),
      wasReopened: node.stateReason === 'REOPENED',
      createdAt: node.createdAt,
      updatedAt: node.updatedAt,
      assignees: nodesOf(node.assignees).map(({ login }) => login),
      labels: node.labels ? nodesOf(node.labels).map(({ name }) => name) : [],
      parent: node.parent && local(node.parent),
      children: node.subIssues && nodesOf(node.subIssues).flatMap((child) => local(child) ?? []),
      blockers:
        node.blockedBy &&
        nodesOf(node.blockedBy).map((each) => ({ number: local(each), isOpen: each.state === 'OPEN' })),
      comments: comments.map(({ fullDatabaseId, body, createdAt, author, authorAssociation }) => ({
        id: fullDatabaseId,
        body,
        createdAt,
        author: { login: author?.login ?? null, isBot: author?.__typename === 'Bot', association: authorAssociation },
      })),
      events: (node.timelineItems ? nodesOf(node.timelineItems) : []).map((each) => ({
        id: each.id,
        kind: each.__typename.replace(/Event$/, '').toLowerCase() as IssueEvent['kind'],
        detail: each.label?.name ?? each.stateReason?.toLowerCase() ?? null,
        at: each.createdAt,
      })),
    };
  }

  private async allComments({ number, comments }: IssueNode): Promise<CommentNode[]> {
    const all: CommentNode[] = [];
    const query = (): string => `issue(number:$number){comments(first:100,after:$after){${COMMENTS}}}`;
    for (let page = comments; page; ) {
      all.push(...nodesOf(page));
      if (!page.pageInfo.hasNextPage) break;
      page = (await this.ask('$number:Int!,$after:String', query, { number, after: page.pageInfo.endCursor }))?.issue
        ?.comments;
    }
    return all;
  }

  /** Without the comments that only pose as ours. */
  private async vetted(issue: Issue): Promise<Issue> {
    const comments: Comment[] = [];
    for (const comment of issue.comments)
      if (!splitComment(comment.body).data || (await this.writers.has(comment.author))) comments.push(comment);
    return { ...issue, comments };
  }
}
