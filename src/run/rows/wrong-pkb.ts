import { mapInParallel } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { builtInFolder } from '../../pkb/location.js';
import type { Pkb } from '../../pkb/pkb.js';
import type { Tree } from '../../plan/files/tree.js';
import type { Context } from '../context.js';

const SAMPLE = 20;

export function sampleOfLinks(tree: Tree): string[] {
  const open = [...tree.linked.keys()];
  const archived = open.length < SAMPLE ? tree.rowsIn(tree.history.recent(SAMPLE)).reverse() : [];
  return [...new Set([...open, ...archived])].slice(0, SAMPLE);
}

/** A warning, where most links name rows that this PKB lacks. Those that a listing has `seen` are not looked up. */
export async function wrongPkbWarnings(
  { config, choice }: Context,
  pkb: Pkb | null,
  tree: Tree,
  seen: { id: string }[] = [],
): Promise<string[]> {
  const ids = sampleOfLinks(tree);
  if (!pkb || ids.length === 0) return [];
  const unseen = new Set(ids);
  for (const { id } of seen) unseen.delete(id);
  if (unseen.size * 2 <= ids.length) return [];
  const rows = await mapInParallel([...unseen], (id) => attempt(() => pkb.get(id)));
  const missing = [...unseen].filter((id, at) => rows[at] === null && !pkb.whyMissing(id)).length;
  if (missing * 2 <= ids.length) return [];
  const next =
    config.pkb && choice?.location !== config.pkb
      ? `This repository shares ${config.pkb}, but your own setting comes first. Run \`pkb-sync migrate ${config.pkb}\` to join it.`
      : `To share one, run \`pkb-sync migrate ${config.pkb ?? 'git:origin'}\` on the machine that has the tasks, and push. Or name the right one with \`pkb-sync install --pkb <location>\`.`;
  return [
    `${pkb.label} lacks ${missing} of the ${ids.length} linked tasks that were looked up, so it is probably the wrong PKB. ${next}`,
  ];
}

/** The same for a listing, which may run where there is no task file. */
export async function wrongPkbInListing(
  context: Context,
  tree: Tree | null,
  seen: { id: string }[],
): Promise<string[]> {
  return tree ? wrongPkbWarnings(context, context.pkb, tree, seen) : [];
}

/** Set in CI, Claude Code on the web, Codex's cloud, Codespaces and Gitpod. */
const THROWAWAY = [
  'CI',
  'GITHUB_ACTIONS',
  'CLAUDE_CODE_REMOTE',
  'CODEX_PROXY_CERT',
  'CODESPACES',
  'GITPOD_WORKSPACE_ID',
];

export function throwawayWarnings({ choice, env }: Context): string[] {
  const sign = THROWAWAY.find((name) => !/^(?:|0|false)$/i.test(env[name] ?? ''));
  if (!sign || choice?.location !== builtInFolder()) return [];
  return [
    `This looks like CI or a cloud agent (${sign} is set), and its built-in PKB will be lost with it. Run \`pkb-sync migrate git:origin\` to keep the tasks on the remote.`,
  ];
}
