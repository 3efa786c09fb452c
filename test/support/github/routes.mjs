// The stand-in's REST calls, by their paths in GitHub's schema. Each gives a status and a body.
import { restComment, restIssue, restLabel, restUser } from './shapes.mjs';

const MISSING = [404, { message: 'Not Found' }];
const invalid = (message) => [422, { message, documentation_url: '' }];
const ISSUE = '/issues/{issue_number}';

const depthOf = (issue) => (issue ? 1 + depthOf(issue.parent) : 0);

function noRoom(hub, parent) {
  if (depthOf(parent) >= 8) return invalid('You can’t add more than 7 layers of sub-issues.');
  const isFull = parent && hub.issues.filter((each) => each.parent === parent).length >= 100;
  return isFull && invalid('Parent cannot have more than 100 sub-issues');
}

export const ROUTES = {
  'GET /issues': ({ hub, query, paged }) => {
    const isWanted = ({ state, at }) => ['all', state].includes(query.get('state')) && at >= (query.get('since') ?? '');
    const listed = hub.issues.slice(0, hub.issues.length - hub.lag).filter(({ gone }) => !gone);
    return paged(listed.filter(isWanted).reverse(), (each) => restIssue(hub, each));
  },
  'POST /issues': ({ hub, body, viewer }) => {
    if ([...body.title].length > 256 || body.labels.some((name) => name.length > 50)) return invalid('Too long');
    const labels = hub.dropsLabels ? [] : body.labels;
    const parent = hub.byId(body.parent_issue_id);
    if (noRoom(hub, parent)) return noRoom(hub, parent);
    return [201, restIssue(hub, hub.add({ title: body.title, body: body.body, labels, parent, author: viewer }))];
  },
  [`GET ${ISSUE}`]: ({ hub, issue }) => [200, restIssue(hub, issue)],
  [`PATCH ${ISSUE}`]: ({ hub, issue, body: { state, state_reason, labels, ...text } }) => {
    if (labels) hub.label(issue, labels);
    if (state) hub.setState(issue, state, state_reason);
    return [200, restIssue(hub, Object.assign(issue, text, { at: hub.now() }))];
  },
  [`GET ${ISSUE}/comments`]: ({ hub, issue, paged }) => paged(issue.comments, (each) => restComment(hub, each)),
  [`POST ${ISSUE}/comments`]: ({ hub, issue, body, viewer }) =>
    body.body.length > 65_536 ? invalid('Too long') : [201, restComment(hub, hub.comment(issue, body.body, viewer))],
  'DELETE /issues/comments/{comment_id}': ({ hub, last }) => {
    for (const issue of hub.issues) issue.comments = issue.comments.filter(({ id }) => id !== Number(last));
    return [204];
  },
  'PATCH /issues/comments/{comment_id}': ({ hub, last, body }) => {
    const comment = hub.issues.flatMap(({ comments }) => comments).find(({ id }) => id === Number(last));
    return comment ? [200, restComment(hub, Object.assign(comment, body))] : MISSING;
  },
  [`POST ${ISSUE}/assignees`]: ({ hub, issue, body }) => {
    issue.assignees = [...new Set([...issue.assignees, ...body.assignees.filter((login) => hub.roles[login])])];
    return [201, restIssue(hub, issue)];
  },
  [`DELETE ${ISSUE}/assignees`]: ({ hub, issue, body }) => {
    issue.assignees = issue.assignees.filter((login) => !body.assignees.includes(login));
    return [200, restIssue(hub, issue)];
  },
  [`POST ${ISSUE}/labels`]: ({ hub, issue, body }) => {
    hub.label(issue, [...new Set([...issue.labels, ...body.labels])]);
    return [200, issue.labels.map((name) => restLabel(hub, name))];
  },
  [`DELETE ${ISSUE}/labels/{name}`]: ({ hub, issue, last }) => {
    if (!issue.labels.includes(last)) return MISSING;
    hub.label(
      issue,
      issue.labels.filter((name) => name !== last),
    );
    return [200, issue.labels.map((name) => restLabel(hub, name))];
  },
  [`POST ${ISSUE}/sub_issues`]: ({ hub, issue, body }) => {
    const child = hub.byId(body.sub_issue_id);
    if (!child || hub.lacks.includes('subIssues')) return MISSING;
    if (child.parent === issue || (child.parent && !body.replace_parent)) return invalid('It has a parent');
    if (noRoom(hub, issue)) return noRoom(hub, issue);
    child.parent = issue;
    return [201, restIssue(hub, issue)];
  },
  [`DELETE ${ISSUE}/sub_issue`]: ({ hub, issue, body }) => {
    const child = hub.byId(body.sub_issue_id);
    if (child?.parent !== issue) return MISSING;
    child.parent = undefined;
    return [200, restIssue(hub, issue)];
  },
  [`POST ${ISSUE}/dependencies/blocked_by`]: ({ hub, issue, body }) => {
    const blocker = hub.byId(body.issue_id);
    if (!blocker || hub.lacks.includes('blockedBy')) return MISSING;
    if (issue.blockers.includes(blocker)) return invalid('It is blocked by that already');
    if (issue.blockers.length >= 50) return invalid('Too many blockers');
    issue.blockers.push(blocker);
    return [201, restIssue(hub, issue)];
  },
  [`DELETE ${ISSUE}/dependencies/blocked_by/{issue_id}`]: ({ hub, issue, last }) => {
    issue.blockers = issue.blockers.filter(({ id }) => id !== Number(last));
    return [200, restIssue(hub, issue)];
  },
  'GET /collaborators/{username}/permission': ({ hub, last }) => {
    const permission = hub.roles[last] ?? 'read';
    return [200, { permission, role_name: permission, user: { ...restUser(hub, last), role_name: permission } }];
  },
};
