import { join } from 'node:path';
import { eolOf } from '../base/text.js';
import { parseRemote } from '../git/remote.js';
import type { Context } from '../run/context.js';
import { MANAGERS, managerOf } from './package-managers.js';
import type { Step } from './step.js';
import { type Commands, DIALECTS, type Forge, firstWorkflowText, workflowText } from './workflow-text.js';

export const FORGES = Object.keys(DIALECTS) as Forge[];

/** A host runs only the first of its folders that exists, so a new one would turn the team's other workflows off. */
const FOLDERS: Record<Forge, string[]> = {
  github: ['.github/workflows'],
  gitea: ['.gitea/workflows', '.github/workflows'],
  forgejo: ['.forgejo/workflows', '.gitea/workflows', '.github/workflows'],
};
const FILE = 'pkb-sync.yml';

const NO_MANAGER: Commands = {
  install: "echo 'Install pkb-sync in this step, as you do on your own machine.' && exit 1",
  run: 'pkb-sync',
};

interface Found {
  path: string;
  text: string;
  /** Whom we wrote it for. Undefined once someone has edited it. */
  forge: Forge | undefined;
}

export async function findWorkflow(context: Context): Promise<Pick<Found, 'path' | 'text'> | null> {
  for (const path of FOLDERS.forgejo.map((folder) => `${folder}/${FILE}`)) {
    const text = await context.checkout.readText(path);
    if (text !== null) return { path, text };
  }
  return null;
}

/** The project may have had another package manager when it was written. */
async function readWorkflow(context: Context): Promise<Found | null> {
  const found = await findWorkflow(context);
  if (!found) return null;
  const [trunk, text] = [await context.trunk.name(), found.text.replaceAll('\r\n', '\n')];
  const isFor = (forge: Forge): boolean =>
    [...MANAGERS, NO_MANAGER].some((commands) => {
      const workflow = { dialect: DIALECTS[forge], trunk, commands, pkb: context.config.pkb };
      return text === workflowText(workflow) || (forge === 'github' && text === firstWorkflowText(workflow));
    });
  return { ...found, forge: FORGES.find(isFor) };
}

/** A host's name or the repository's folders tell. No host is asked. */
function forgeOf({ disk, env, repo }: Context, host: string): Forge | undefined {
  const has = (folder: string): boolean => disk.has(join(repo.root, folder));
  if (/(?:^|\.)(?:github|ghe)\.com$|^github(?:\.com)?-/.test(host) || host === env.GH_HOST) return 'github';
  if (/^codeberg\.org$|\bforgejo\b/.test(host) || has('.forgejo')) return 'forgejo';
  return /\bgitea\b/.test(host) || has('.gitea') ? 'gitea' : undefined;
}

/** A workflow that someone has edited is the team's own, and stays as it is. */
export async function workflowSteps(context: Context, named?: Forge): Promise<Step[]> {
  const { checkout, config, disk, repo } = context;
  const old = await readWorkflow(context);
  if (old && !old.forge) return [];
  const remotes = await context.settings.remotes();
  const urls = [remotes.get((await context.trunk.choice()).remote ?? '') ?? '', ...remotes.values()];
  const host = urls.map((url) => parseRemote(url)?.host).find(Boolean);
  const forge = named ?? old?.forge ?? (host ? forgeOf(context, host) : undefined);
  if (!forge) return host ? otherCiSteps(context, host) : [];
  const folders = FOLDERS[forge];
  const path = `${folders.find((folder) => disk.has(join(repo.root, folder))) ?? folders[0]}/${FILE}`;
  const text = (await workflowFor(context, forge, config.pkb)).replaceAll('\n', eolOf(old?.text ?? ''));
  const isRenewal = old?.path === path;
  const change = `${isRenewal ? 'Renewed' : 'Wrote'} ${path}, which checks pull requests and marks tasks done on a merge`;
  return isRenewal && text === old.text ? [] : [{ problem: null, change, apply: () => checkout.writeWork(path, text) }];
}

async function otherCiSteps({ checkout }: Context, host: string): Promise<Step[]> {
  const gitlab = await checkout.readText('.gitlab-ci.yml');
  if (gitlab?.includes('pkb-sync')) return [];
  const problem = `No CI job was written for ${host}, so a merged task turns done only when a teammate pulls.`;
  const advice =
    gitlab !== null || /\bgitlab\b/.test(host)
      ? "Copy GitLab's job from docs/teams.md in the pkb-sync package."
      : `On Gitea, run \`pkb-sync init --team --ci gitea\`; --ci also takes forgejo and github. For other hosts, see docs/teams.md in the pkb-sync package.`;
  return [{ problem, advice, change: '', apply() {} }];
}

/** Each back end needs its own rights and token. Only a workflow that is still as we wrote it is written anew. */
export async function workflowSwitchSteps(context: Context, pkb: string): Promise<Step[]> {
  const old = await readWorkflow(context);
  if (!old) return [];
  const textFor = (location?: string): Promise<string> => workflowFor(context, old.forge ?? 'github', location);
  const after = await textFor(pkb);
  if (old.text.replaceAll('\r\n', '\n') === after || (await textFor(context.config.pkb)) === after) return [];
  if (old.forge) {
    const apply = (): Promise<void> => context.checkout.writeWork(old.path, after.replaceAll('\n', eolOf(old.text)));
    return [{ problem: null, change: `Gave ${old.path} access to ${pkb}. Commit that`, apply }];
  }
  const needs = pkb.startsWith('git:') ? '`contents: write`' : '`issues: write`, and GITHUB_TOKEN in its `env`';
  return [{ problem: null, change: `Kept your own ${old.path}. To reach ${pkb}, it needs ${needs}`, apply() {} }];
}

async function workflowFor(context: Context, forge: Forge, pkb?: string): Promise<string> {
  const commands = managerOf(context) ?? NO_MANAGER;
  return workflowText({ dialect: DIALECTS[forge], trunk: await context.trunk.name(), commands, pkb });
}
