// The stand-in's issues, in the shapes of the two APIs.
const urls = (names, url) => Object.fromEntries(names.split(' ').map((name) => [`${name}_url`, url]));

function association(hub, login) {
  return hub.roles[login] ? 'COLLABORATOR' : 'NONE';
}

export function restUser(hub, login) {
  const links =
    'avatar events followers following gists html organizations received_events repos starred subscriptions';
  const { url } = hub;
  return { ...urls(links, url), login, id: 1, node_id: 'U', gravatar_id: '', site_admin: false, type: 'User', url };
}

export function restLabel({ url }, name) {
  const empty = { description: null, archived_at: null, archived_by: null };
  return { id: 1, node_id: 'L', url, name, color: 'ededed', default: false, ...empty };
}

export function restComment(hub, { id, body, author, at }) {
  return {
    ...urls('html issue', hub.url),
    id,
    node_id: `N${id}`,
    url: hub.url,
    body,
    user: restUser(hub, author),
    author_association: association(hub, author),
    created_at: at,
    updated_at: at,
  };
}

export function restIssue(hub, issue) {
  const { issue_url, ...common } = restComment(hub, issue);
  return {
    ...common,
    ...urls('comments events labels', hub.url),
    repository_url: `${hub.url}/repos/${hub.name}`,
    number: issue.number,
    title: issue.title,
    state: issue.state,
    state_reason: issue.reason,
    labels: issue.labels.map((name) => restLabel(hub, name)),
    comments: issue.comments.length,
    locked: false,
    assignee: null,
    assignees: issue.assignees.map((login) => restUser(hub, login)),
    milestone: null,
    closed_at: issue.state === 'open' ? null : issue.at,
    ...(issue.isPull && { pull_request: { ...urls('diff html patch', hub.url), url: hub.url } }),
  };
}

function page(items, shape) {
  return ({ first, last, after }) => {
    if (!((first ?? last) <= 100)) throw new Error('A page holds 1 to 100 items.');
    const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
    const end = start + (first ?? last);
    const pageInfo = { hasNextPage: end < items.length, endCursor: String(end) };
    return { nodes: items.slice(start, end).map(shape), pageInfo };
  };
}

const notFound = (what) => Object.assign(new Error(`Could not resolve to ${what}.`), { type: 'NOT_FOUND' });

export function graphRoot(hub, viewer) {
  const node = (issue) => ({
    number: issue.number,
    fullDatabaseId: String(issue.id),
    title: issue.title,
    body: issue.body ?? '',
    state: issue.state.toUpperCase(),
    stateReason: issue.reason?.toUpperCase(),
    createdAt: '2020-01-01T00:00:00Z',
    updatedAt: issue.at,
    assignees: page(issue.assignees, (login) => ({ login })),
    repository: { nameWithOwner: issue.repository ?? hub.name },
    labels: page(issue.labels, (name) => ({ name })),
    parent: () => issue.parent && node(issue.parent),
    subIssues: (args) =>
      page(
        hub.issues.filter(({ parent }) => parent === issue),
        node,
      )(args),
    blockedBy: page(issue.blockers, node),
    timelineItems: page(issue.events, (event) => event),
    comments: page(issue.comments, ({ id, body, at, author }) => ({
      fullDatabaseId: String(id),
      body,
      createdAt: at,
      author: { __typename: author === 'github-actions' ? 'Bot' : 'User', login: author },
      authorAssociation: association(hub, author),
      viewerDidAuthor: author === viewer,
    })),
  });
  const repository = {
    viewerPermission: (hub.roles[viewer] ?? 'read').toUpperCase(),
    issue({ number }) {
      const issue = hub.issue(number);
      if (!issue || issue.isPull || issue.gone) throw notFound(`an Issue with the number of ${number}`);
      return node(issue);
    },
    issues({ states, filterBy, ...args }) {
      const isWanted = ({ isPull, gone, state, at }) =>
        !isPull && !gone && states.includes(state.toUpperCase()) && at >= (filterBy?.since ?? '');
      return page(hub.issues.filter(isWanted), node)(args);
    },
  };
  return {
    viewer: { login: viewer },
    repository({ owner, name }) {
      if (![hub.name, hub.oldName].includes(`${owner}/${name}`)) throw notFound('a Repository');
      return repository;
    },
  };
}
