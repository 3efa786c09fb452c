import { eolOf } from '../base/text.js';
import { parseRemote } from '../git/remote.js';
import type { Context } from '../run/context.js';
import { MANAGERS, type Manager, managerOf } from './package-managers.js';
import type { Step } from './step.js';

export const WORKFLOW = '.github/workflows/pkb-sync.yml';

type Commands = Pick<Manager, 'install' | 'run'>;

const NO_MANAGER: Commands = {
  install: "echo 'Install pkb-sync in this step, as you do on your own machine.' && exit 1",
  run: 'pkb-sync',
};

/** A workflow that someone has edited is the team's own, and stays as it is. */
export async function workflowSteps(context: Context): Promise<Step[]> {
  const { checkout, config, env } = context;
  const old = await checkout.readText(WORKFLOW);
  const hosts = [...(await context.settings.remotes()).values()].map((url) => parseRemote(url)?.host);
  const isOnGitHub = hosts.some((host) => host && (/(?:^|\.)(?:github|ghe)\.com$/.test(host) || host === env.GH_HOST));
  if (old === null ? !isOnGitHub : !(await isUnedited(context, old))) return [];
  const text = (await workflowFor(context, config.pkb)).replaceAll('\n', eolOf(old ?? ''));
  const change = `${old === null ? 'Wrote' : 'Renewed'} ${WORKFLOW}, which checks pull requests and marks tasks done on a merge`;
  return text === old ? [] : [{ problem: null, change, apply: () => checkout.writeWork(WORKFLOW, text) }];
}

/** Each back end needs its own rights and token. Only a workflow that is still as we wrote it is written anew. */
export async function workflowSwitchSteps(context: Context, pkb: string): Promise<Step[]> {
  const old = await context.checkout.readText(WORKFLOW);
  const [before, after] = [await workflowFor(context, context.config.pkb), await workflowFor(context, pkb)];
  if (old === null || old.replaceAll('\r\n', '\n') === after || before === after) return [];
  if (await isUnedited(context, old)) {
    const apply = (): Promise<void> => context.checkout.writeWork(WORKFLOW, after.replaceAll('\n', eolOf(old)));
    return [{ problem: null, change: `Gave ${WORKFLOW} access to ${pkb}. Commit that`, apply }];
  }
  const needs = pkb.startsWith('git:') ? '`contents: write`' : '`issues: write`, and GITHUB_TOKEN in its `env`';
  return [{ problem: null, change: `Kept your own ${WORKFLOW}. To reach ${pkb}, it needs ${needs}`, apply() {} }];
}

/** The project may have had another package manager then. Version 0.2.0 wrote only the first job. */
async function isUnedited({ config, trunk }: Context, old: string): Promise<boolean> {
  const [name, text] = [await trunk.name(), old.replaceAll('\r\n', '\n')];
  return [...MANAGERS, NO_MANAGER].some((commands) => {
    const first = withTasksJob(name, commands, config.pkb);
    return text === first || text === first + verifyJob(commands);
  });
}

async function workflowFor(context: Context, pkb?: string): Promise<string> {
  const commands = managerOf(context) ?? NO_MANAGER;
  return withTasksJob(await context.trunk.name(), commands, pkb) + verifyJob(commands);
}

function withTasksJob(trunk: string, { install, run }: Commands, pkb = ''): string {
  const [isGit, isGitHub] = [pkb.startsWith('git:'), pkb.startsWith('github:')];
  const secrets = isGitHub ? ['GITHUB_TOKEN'] : isGit ? [] : ['PKB_MCP_URL', 'PKB_MCP_TOKEN'];
  // On the steps that need them, so that no install script sees the secrets.
  const env = ['', 'env:', ...secrets.map((name) => `  ${name}: \${{ secrets.${name} }}`)].join('\n        ');
  const note = '# Without the secret PKB_MCP_URL, only the files are checked, and rows close when someone pulls.\n';
  return `${pkb ? '' : note}name: pkb-sync
on:
  pull_request:
  push:
    branches: [${JSON.stringify(trunk)}]
permissions:
  contents: ${isGit ? 'write' : 'read'}${isGitHub ? '\n  issues: write' : ''}
jobs:
  tasks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: ${install}
      - name: Check the pull request
        if: github.event_name == 'pull_request'
        run: ${run} check --base "origin/$GITHUB_BASE_REF"${secrets.length > 0 ? env : ''}
      - name: Close the rows whose ticks were merged
        if: github.event_name == 'push'
        run: ${run} sync${secrets.length > 0 ? env : ''}
`;
}

function verifyJob({ install, run }: Commands): string {
  return `  # A check is the pull request's own code, so this job holds no secret and cannot write.
  verify:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: ${install}
      - name: Run the checks of the ticked tasks
        run: ${run} verify --base "origin/$GITHUB_BASE_REF"
`;
}
