// What to do before and after an agent's shell runs git without its hooks.

import { type GitCall, pushedRevisions } from '../plan/checkpoint/git-calls.js';
import { pathspecOf } from '../plan/drift/fixes.js';
import { catchUpWithCommits, catchUpWithPush, catchUpWithTrunk, gateCall } from '../run/checkpoint/unhooked.js';
import type { Context } from '../run/context.js';
import { commitLines, landingLines, pushLines } from '../view/hooks.js';
import { colorsFor, STDOUT } from './output.js';

export interface News {
  /** For the agent. */
  lines?: string[];
  /** For the agent and the person. */
  warnings?: string[];
  /** The command must not run, or the agent not stop, and `lines` say why. */
  isDenied?: boolean;
}

const CHANGES_A_TIP = /^(?:commit|merge|pull|rebase|cherry-pick|revert|reset|am|checkout|switch|tag)$/;

/** Where the branch, or its remote's, was before each. */
const BEFORE = new Map([
  ['merge', 'ORIG_HEAD'],
  ['pull', 'ORIG_HEAD'],
  ['rebase', 'ORIG_HEAD'],
  ['push', '@{upstream}@{1}'],
]);

export const needsGate = (call: GitCall): boolean => call.verb === 'push' && pushedRevisions(call).length > 0;

export const needsCatchingUp = (call: GitCall): boolean =>
  call.verb === 'push' ? needsGate(call) : call.verb === 'commit' || BEFORE.has(call.verb);

/** `all` holds the line's every call in this folder, and `calls` those that run no hook. */
export async function beforeShell(context: Context, calls: GitCall[], all: GitCall[]): Promise<News> {
  const news = { lines: [] as string[], warnings: [] as string[] };
  for (const push of calls) {
    const earlier = all.slice(0, all.indexOf(push)).find(({ verb }) => CHANGES_A_TIP.test(verb));
    if (earlier) {
      const why = `pkb-sync: git runs no hook for this push, so it is checked beforehand, and \`git ${earlier.verb}\` would change what it sends.`;
      return { isDenied: true, lines: [why, 'Nothing was run. Run the rest first, then the push by itself.'] };
    }
    const verdict = await gateCall(context, push);
    news.lines.push(...pushLines(verdict, colorsFor(STDOUT)));
    news.warnings.push(...verdict.notes);
    if (!verdict.ok)
      return { ...news, isDenied: true, lines: [...news.lines, 'Nothing was run. Run the fix apart from the push.'] };
  }
  return news;
}

export async function afterShell(context: Context, calls: GitCall[]): Promise<News> {
  const parts: [lines: string[], warnings: string[]][] = [];
  const commits = calls.filter(({ verb }) => verb === 'commit').length;
  if (commits > 0) {
    const report = await catchUpWithCommits(context, commits);
    parts.push(commitLines(report, colorsFor(STDOUT)));
    if (report.archived.length > 0)
      parts.push([
        [
          await commitAdvice(
            context,
            report.archived.map(({ devlog }) => devlog),
          ),
        ],
        [],
      ]);
  }
  for (const push of calls.filter(needsGate))
    parts.push(commitLines(await catchUpWithPush(context, push), colorsFor(STDOUT)));
  for (const before of new Set(calls.flatMap(({ verb }) => BEFORE.get(verb) ?? [])))
    parts.push(landingLines(await catchUpWithTrunk(context, before), colorsFor(STDOUT)));
  return { lines: parts.flatMap(([lines]) => lines), warnings: parts.flatMap(([, warnings]) => warnings) };
}

/** It names the files, since `git commit -a` would miss a new devlog. */
async function commitAdvice({ files }: Context, devlogs: string[]): Promise<string> {
  const changed = (await files.read('work', true)).changedSince(await files.read('head', true));
  const ignored = await files.ignoredAmong(devlogs);
  const paths = [...new Set([...changed.map((name) => files.locateOr(name)), ...devlogs])]
    .filter((path) => !ignored.includes(path))
    .map(pathspecOf)
    .join(' ');
  const command = paths && ` Commit that: git add -- ${paths} && git commit -m 'Archive resolved tasks' -- ${paths}`;
  return `pkb-sync: git ran no hook, so this was archived after the commit.${command}`;
}
