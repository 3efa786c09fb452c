import { expect, test } from 'vitest';
import { formatConfig, parseConfig } from '../../src/config/config.js';
import { findTeam, siblingUrl } from '../../src/git/team.js';
import { locationHere } from '../../src/pkb/shared.js';

const TEAM = 'github.com/acme/api';
const https = (path) => `https://github.com/${path}.git`;
const remotesOf = (urls) => new Map<string, string>(Object.entries(urls));

test.each([
  ['any name', { hub: 'git@github.com:Acme/API.git' }, 'hub'],
  ['a fork', { origin: https('me/api'), upstream: https('acme/api') }, 'upstream'],
  ['a team that is a fork', { origin: https('acme/api'), upstream: https('first/api') }, 'origin'],
  ['a mirror beside it', { origin: 'https://mirror.test/acme/api', hub: https('acme/api') }, 'hub'],
  ['an ssh alias', { origin: 'work:acme/api.git' }, 'origin'],
  ['a token', { origin: 'https://x:s3cret@github.com/acme/api/' }, 'origin'],
  ['a proxy', { origin: 'http://proxy@127.0.0.1:4000/git/acme/api' }, 'origin'],
  ['only a fork', { origin: https('me/api') }, 'missing upstream'],
  ['a fork in a subgroup', { origin: https('forks/acme/api') }, 'missing upstream'],
  ['a fork at the former name', { origin: https('old/api') }, 'missing upstream'],
  ['a fork of a team that is a fork', { origin: https('me/api'), upstream: https('first/api') }, 'missing team'],
  ['a folder', { origin: '/acme/api' }, 'missing upstream'],
  ['no remote', {}, 'missing upstream'],
])("the team's remote, with %s", (_, urls, expected) => {
  const { remote, isMissing } = findTeam([TEAM, 'github.com/old/api'], remotesOf(urls));
  expect(isMissing ? `missing ${remote}` : remote).toBe(expected);
});

test.each([
  ['dev.azure.com/org/project/_git/api', 'git@ssh.dev.azure.com:v3/org/project/api'],
  ['code.test/scm/team/api', 'ssh://git@code.test:7999/team/api.git'],
])('%s is also %s', (name, origin) => {
  expect(findTeam([name], remotesOf({ origin })).isMissing).toBe(false);
});

test.each([
  ['a rename that the config lacks', [TEAM], false],
  ['a branch with no name in its config', undefined, false],
  ['a config that has moved on', ['github.com/next/api', TEAM], true],
])("a clone's own record, under %s", (_, names, isMissing) => {
  const team = findTeam(names, remotesOf({ hub: https('acme/shop') }), `${TEAM} github.com/acme/shop`);
  expect([team.isMissing, team.remote]).toEqual([isMissing, isMissing ? 'upstream' : 'hub']);
});

test.each([
  ['git@work:me/api.git', 'git@work:acme/api.git'],
  ['ssh://git@host.test:2222/me/api', 'ssh://git@host.test:2222/acme/api'],
  ['https://me@host.test/me/me.git/', 'https://me@host.test/acme/api.git/'],
])("the team is looked for on the clone's own host: %s", (url, expected) => {
  expect(siblingUrl(url, TEAM)).toBe(expected);
});

test.each([
  ['git:origin#tasks', 'git:hub#tasks'],
  ['git:origins', 'git:origins'],
  ['github:Acme/api', 'github:acme/shop'],
  ['github:other/api', 'github:other/api'],
])('in a renamed repository, %s is %s', (location, expected) => {
  const remotes = remotesOf({ origin: https('me/shop'), hub: https('acme/shop') });
  expect(locationHere(location, remotes, findTeam([TEAM], remotes, `${TEAM} github.com/acme/shop`))).toBe(expected);
});

test('`repository` takes a pasted URL, and a list', () => {
  const config = parseConfig(`repository: [${https('acme/api')}, git.test/~me/api]\n`);
  expect(parseConfig(formatConfig(config)).repository).toEqual([TEAM, 'git.test/~me/api']);
});

test.each(['api', '[]', 'h/../x', 'h/-x', 'h/a?b', 'h/a b', 'u:p@h/a', '/acme/api', '{ a: b }'])(
  '`repository: %s` is refused',
  (value) => expect(() => parseConfig(`repository: ${value}\n`)).toThrow('is not a host and a path'),
);
