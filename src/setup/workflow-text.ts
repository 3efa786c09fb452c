import type { Manager } from './package-managers.js';

export type Commands = Pick<Manager, 'install' | 'run'>;

/** How one host's Actions differ from another's. */
export interface Dialect {
  runner: string;
  /** Of actions/checkout and actions/setup-node. */
  version: string;
  node: string;
  hasMergeQueue: boolean;
  hasPermissions: boolean;
}

/** Their runners are the team's own, and not all of them can start an action that needs Node 24. */
const SELF_HOSTED = { version: 'v4', node: '24', hasMergeQueue: false };

export const DIALECTS: Record<'github' | 'gitea' | 'forgejo', Dialect> = {
  github: {
    runner: 'ubuntu-latest',
    version: 'v7',
    // A job that can write must not restore a cache.
    node: '24\n          package-manager-cache: false',
    hasMergeQueue: true,
    hasPermissions: true,
  },
  gitea: { ...SELF_HOSTED, runner: 'ubuntu-latest', hasPermissions: true },
  forgejo: { ...SELF_HOSTED, runner: 'docker', hasPermissions: false },
};

export type Forge = keyof typeof DIALECTS;

export interface Workflow {
  dialect: Dialect;
  trunk: string;
  commands: Commands;
  pkb: string | undefined;
}

export function workflowText(workflow: Workflow): string {
  return (
    withTasksJob(workflow) + (workflow.pkb?.startsWith('git:') ? landedChecks(workflow) : '') + verifyJob(workflow)
  );
}

/** What version 0.2.0 wrote, by which an unedited one is known. */
export function firstWorkflowText(workflow: Workflow): string {
  return withTasksJob({ ...workflow, dialect: { ...DIALECTS.gitea, node: '22' } });
}

/** A merge queue has no base branch, only the commit that it builds on. */
function onChange({ hasMergeQueue }: Dialect): { when: string; base: string } {
  return hasMergeQueue
    ? { when: "github.event_name != 'push'", base: `"\${QUEUE_BASE:-origin/$GITHUB_BASE_REF}"` }
    : { when: "github.event_name == 'pull_request'", base: '"origin/$GITHUB_BASE_REF"' };
}

function setUp({ dialect: { version, node }, commands }: Workflow, keepsToken: boolean): string {
  return `    steps:
      - uses: actions/checkout@${version}
        with:
          fetch-depth: 0${keepsToken ? '' : '\n          persist-credentials: false'}
      - uses: actions/setup-node@${version}
        with:
          node-version: ${node}
      - run: ${commands.install}`;
}

function withTasksJob(workflow: Workflow): string {
  const { dialect, trunk, commands, pkb = '' } = workflow;
  const [isGit, isGitHub, { when, base }] = [pkb.startsWith('git:'), pkb.startsWith('github:'), onChange(dialect)];
  const secrets = isGitHub ? ['GITHUB_TOKEN'] : isGit ? [] : ['PKB_MCP_URL', 'PKB_MCP_TOKEN'];
  // On the steps that need them, so that no install script sees the secrets.
  const lines = ['', 'env:', ...secrets.map((name) => `  ${name}: \${{ secrets.${name} }}`)];
  const env = secrets.length > 0 ? lines.join('\n        ') : '';
  const note = '# Without the secret PKB_MCP_URL, only the files are checked, and rows close when someone pulls.\n';
  const queue = `  merge_group:\nenv:\n  QUEUE_BASE: \${{ github.event.merge_group.base_sha }}\n`;
  const permissions = `permissions:\n  contents: ${isGit ? 'write' : 'read'}${isGitHub ? '\n  issues: write' : ''}\n`;
  return `${pkb ? '' : note}name: pkb-sync
on:
  pull_request:
  push:
    branches: [${JSON.stringify(trunk)}]
${dialect.hasMergeQueue ? queue : ''}${dialect.hasPermissions ? permissions : ''}jobs:
  tasks:
    runs-on: ${dialect.runner}
${setUp(workflow, true)}
      - name: Check the pull request
        if: ${when}
        run: ${commands.run} check --base ${base}${env}
      - name: Close the rows whose ticks were merged
        if: github.event_name == 'push'
        run: ${commands.run} sync${env}
`;
}

/** The pass of a contributor who may not write to the PKB never gets there, so the trunk has to prove that tick. */
function landedChecks({ commands }: Workflow): string {
  return `      - name: Run the checks that a merged task still waits for
        if: github.event_name == 'push'
        run: ${commands.run} verify
`;
}

function verifyJob(workflow: Workflow): string {
  const { dialect, commands } = workflow;
  const { when, base } = onChange(dialect);
  return `  # A check is the pull request's own code, so this job is given no secret, and its checkout keeps no token.
  verify:
    if: ${when}
    runs-on: ${dialect.runner}
${dialect.hasPermissions ? '    permissions:\n      contents: read\n' : ''}${setUp(workflow, false)}
      - name: Run the checks of the ticked tasks
        run: ${commands.run} verify --base ${base}
`;
}
