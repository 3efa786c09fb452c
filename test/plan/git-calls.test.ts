import { expect, test } from 'vitest';
import { gitCalls, pushedRevisions } from '../../src/plan/checkpoint/git-calls.js';
import { sessionId } from '../../src/plan/claims/holders.js';

const brief = ({ verb, folder, skipsHooks, isOff }) =>
  [verb, folder !== '.' && `in ${folder}`, skipsHooks && 'unhooked', isOff && 'off'].filter(Boolean).join(' ');

test.each([
  ['git add -A && git commit -m x; git push 2>&1 | tail', ['add', 'commit', 'push']],
  ['echo git push; grep "git push" a # git push', []],
  ["git commit -m 'then; git push --no-verify'", ['commit']],
  ['git commit -m "$(cat <<\'EOF\'\nSay "a\ngit push\nEOF\n)" && git status', ['commit', 'status']],
  ['git commit -F - <<EOF\ngit push\nEOF\ngit log', ['commit', 'log']],
  ['git stash push', ['stash']],
  ['cd "a b" && git -C c push', ['push in a b/c']],
  ['(cd /a && git commit); /usr/bin/git --no-pager push', ['commit in /a', 'push']],
  ['git commit -anm x && git push \\\n --no-verify', ['commit unhooked', 'push unhooked']],
  ['git -c core.hooksPath=/dev/null push; git push', ['push unhooked', 'push']],
  ['export HUSKY=0; bash -lc "git push"', ['push unhooked']],
  ['PKB_SYNC=0 git push; git push', ['push off', 'push']],
])('the git commands in %j', (line, calls) => expect(gitCalls(line).map(brief)).toEqual(calls));

test.each([
  ['', ['HEAD']],
  ['-u origin 2>&1', ['HEAD']],
  ['-o ci.skip origin +a:b c >log', ['a', 'c']],
  ['origin "$(git branch --show-current)"', ['HEAD']],
  ['origin :gone', []],
  ['origin --delete gone', []],
  ['-n', []],
  ['--all', 'all'],
])('git push %s sends %j', (args, sent) => expect(pushedRevisions(gitCalls(`git push ${args}`)[0])).toEqual(sent));

test.each(['CODEX_THREAD_ID', 'COPILOT_AGENT_SESSION_ID', 'CURSOR_CONVERSATION_ID'])('%s names the session', (name) =>
  expect(sessionId(undefined, { [name]: 's-1' }, 'host', '/app')).toBe('s-1'),
);
