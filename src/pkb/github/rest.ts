// Issues as the REST API gives them: in replies to writes, and on a host with no GraphQL.
import { mapInParallel } from '../../base/collections.js';
import type { Api } from './api.js';
import type { Author, Issue, IssueEvent } from './issue.js';

interface Authored {
  id: number;
  body?: string | null;
  user: { login: string; type: string } | null;
  author_association?: string;
  created_at: string;
}

export interface RestIssue extends Authored {
  number: number;
  title: string;
  state: string;
  state_reason?: string | null;
  updated_at: string;
  labels: (string | { name: string })[];
  assignees?: { login: string }[] | null;
  repository_url: string;
  pull_request?: object;
}

interface RestEvent {
  event: string;
  node_id: string;
  created_at: string;
  label?: { name: string };
  state_reason?: string | null;
}

export interface Selection {
  states: ('OPEN' | 'CLOSED')[];
  since?: string | undefined;
  withComments: boolean;
}

export function authorOf({ user, author_association }: Authored): Author {
  return { login: user?.login ?? null, isBot: user?.type === 'Bot', association: author_association ?? 'NONE' };
}

export const namesOf = (labels: RestIssue['labels']): string[] =>
  labels.map((label) => (typeof label === 'string' ? label : label.name));

export function fromRest(issue: RestIssue): Issue {
  return {
    number: issue.number,
    databaseId: issue.id,
    title: issue.title,
    body: issue.body ?? '',
    closedAs: issue.state === 'open' ? null : (issue.state_reason ?? 'completed'),
    wasReopened: issue.state === 'open' && issue.state_reason === 'reopened',
    createdAt: issue.created_at,
    updatedAt: issue.updated_at,
    labels: namesOf(issue.labels),
    assignees: (issue.assignees ?? []).map(({ login }) => login),
    comments: [],
    events: [],
  };
}

async function withHistory(api: Api, issue: Issue): Promise<Issue> {
  const comments = await api.all<Authored>(`/issues/${issue.number}/comments`);
  const events = await api.all<RestEvent>(`/issues/${issue.number}/events`);
  return {
    ...issue,
    comments: comments.map((each) => ({
      id: String(each.id),
      body: each.body ?? '',
      createdAt: each.created_at,
      author: authorOf(each),
    })),
    events: events
      .filter(({ event }) => /^(?:closed|reopened|(?:un)?labeled)$/.test(event))
      .map((each) => ({
        id: each.node_id,
        kind: each.event as IssueEvent['kind'],
        detail: each.label?.name ?? each.state_reason ?? null,
        at: each.created_at,
      })),
  };
}

export async function restIssue(api: Api, number: number): Promise<Issue | null> {
  const issue = await api.read<RestIssue>(`/issues/${number}`, [404, 410]);
  // A hidden repository gives 404 too, and a transferred issue answers from its new one.
  const home = issue?.repository_url === api.url ? api.url : (await api.read<{ url: string }>(''))?.url;
  return issue && !issue.pull_request && issue.repository_url === home ? withHistory(api, fromRest(issue)) : null;
}

export async function restIssues(api: Api, { states, since, withComments }: Selection): Promise<Issue[]> {
  const state = states.length > 1 ? 'all' : states.join().toLowerCase();
  const all = await api.all<RestIssue>(`/issues?state=${state}${since ? `&since=${encodeURIComponent(since)}` : ''}`);
  const issues = all.filter((each) => !each.pull_request).map(fromRest);
  return withComments ? mapInParallel(issues, (issue) => withHistory(api, issue)) : issues;
}
