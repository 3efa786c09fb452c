import { join } from 'node:path';
import { attempt, SyncError } from '../base/errors.js';
import { plural, printable, shellQuote } from '../base/text.js';
import { CONFIG_FILE, type Config, DEFAULT_CONFIG, formatConfig, parseConfig } from '../config/config.js';
import { DEFAULT_TODO, defaultFile, matchesPattern, patternsOf, specPatternFor } from '../config/task-files.js';
import { labelOf } from '../pkb/import/tracker.js';
import { trackersIn } from '../pkb/import/trackers.js';
import { builtInFolder } from '../pkb/location.js';
import { planArchive } from '../plan/checkpoint/archive.js';
import type { Context } from '../run/context.js';
import { rowsToMove } from '../run/rows/rows-to-move.js';
import { wrongPkbWarnings } from '../run/rows/wrong-pkb.js';
import {
  generatedWarnings,
  isGenerated,
  keepCommand,
  keptWords,
  noTaskWarnings,
  pathOfFlag,
  withKept,
} from '../setup/adoption.js';
import { renewInstructions, writeInstructions } from '../setup/agents/instructions.js';
import { addAgentSettings } from '../setup/agents/settings.js';
import { builtInPkbSteps, missingFileSteps } from '../setup/first-files.js';
import { findFormerName } from '../setup/former-name.js';
import { findHookSite } from '../setup/hook-site.js';
import { findSpecFiles, untrackedWarnings } from '../setup/spec-tools.js';
import { unpinSteps } from '../setup/switch-pkb.js';
import { configSteps, TEAM_DEVLOG, teamConfig, teamSteps } from '../setup/team.js';
import { choiceWarnings, withRepository } from '../setup/team-remote.js';
import { testCommand } from '../setup/test-script.js';
import { FORGES } from '../setup/workflow.js';
import type { Forge } from '../setup/workflow-text.js';
import { subtree } from '../todo/parse.js';
import { summarize, type TaskSummary } from '../todo/summary.js';
import type { Colors } from '../view/colors.js';
import { MANY, title } from '../view/sync.js';
import { changeLines, listLines } from '../view/tasks.js';
import type { Command } from './command.js';
import { installWith, type SetupResult } from './install.js';

interface InitInput {
  todo?: string | undefined;
  keep?: string[] | undefined;
  devlog?: string | undefined;
  agents?: boolean | undefined;
  team?: boolean | undefined;
  remote?: string | undefined;
  ci?: Forge | undefined;
}

export interface InitResult extends SetupResult {
  todo: string;
  devlog: string;
  /** What the first checkpoint will move. Marks mean other things in some projects. */
  willArchive: TaskSummary[];
  /** Where this run took on files whose lines will move: the command that makes them stay. */
  keepCommand?: string;
  /** The project's test command, where the config has no check. */
  suggestedCheck?: string;
  /** The team's PKB, where tasks on this machine have yet to be copied there. */
  migrateTo?: string;
  /** Git has nothing to commit, as in a later clone. */
  isCommitted?: true;
  /** Other trackers whose files are here. */
  trackers?: { name: string; path: string }[];
}

export const init: Command<InitInput, InitResult> = {
  name: 'init',
  summary: 'set up this repository: config, todo.md, devlog, hooks',
  description:
    'Creates what is missing, adopts an existing TODO.md or project-docs/, and wires the hooks. Safe to repeat.',
  params: {
    todo: { type: 'text', value: 'path', help: "the task file or a glob; a spec tool's file goes under keep" },
    keep: { type: 'ids', value: 'path', help: 'a task file or a glob whose lines stay in place; may be repeated' },
    devlog: { type: 'text', value: 'path', help: 'the devlog; may hold {user}, {branch}, {month} and {entry}' },
    agents: { type: 'flag', help: "also write agents' instruction files, hooks and MCP settings" },
    team: { type: 'flag', help: 'for pull requests: tasks turn done on the merge, and branches do not conflict' },
    remote: { type: 'text', value: 'name', help: "with --team: the remote of the team's repository (default: origin)" },
    ci: {
      type: 'text',
      value: 'host',
      choices: FORGES,
      help: "with --team: whose workflow to write, where the remote's URL does not tell",
    },
  },
  access: 'writes',
  needsNoConfig: true,
  run,
  render: initLines,
  nextStep,
};

async function run(bare: Context, input: InitInput): Promise<InitResult> {
  if (input.team && input.devlog !== undefined && !input.devlog.includes('{entry}')) {
    throw new SyncError(
      'usage',
      `With --team, --devlog ${input.devlog} needs {entry}, so that no two branches write one file.`,
      `Add it, or leave the flag out for ${TEAM_DEVLOG}.`,
    );
  }
  if ((input.remote ?? input.ci) !== undefined && !input.team)
    throw new SyncError(
      'usage',
      `--${input.ci ? 'ci' : 'remote'} is for a team's set-up.`,
      'Add --team, or leave it out.',
    );
  const specFiles = await findSpecFiles(bare);
  const todo = input.todo === undefined ? undefined : pathOfFlag(bare, 'todo', input.todo);
  const kept = (input.keep ?? []).map((path) => pathOfFlag(bare, 'keep', path));
  const named = todo === undefined ? null : specPatternFor(todo);
  const specs = [...(named ? [named] : []), ...(bare.hasConfig ? [] : specFiles)];
  const keeps = [...new Set([...kept, ...specs.map(({ pattern }) => pattern)])].filter(
    (pattern) => !(bare.hasConfig && bare.config.patterns.keep.includes(pattern)),
  );
  const unkept = chooseConfig(bare, named ? { ...input, todo: undefined } : input, bare.hasConfig ? bare.config : null);
  const chosen = withKept(unkept, keeps);
  const former = await findFormerName(bare);
  const config = input.team
    ? await teamConfig(bare, await withRepository(bare, chosen, input.remote, former?.name))
    : chosen;
  const context = bare.under(config).at(bare.hasConfig && keeps.length === 0 ? bare.file : defaultFile(config));
  const tree = await context.files.read('work');
  const moving = tree.todos.filter(({ isKept }) => !isKept);
  const plans = moving.map((each) => planArchive(each, { waits: (task) => tree.isKept(task) }));
  const archived = plans.flatMap((plan) => plan.archived);
  const adopted = bare.hasConfig ? [] : config.patterns.todo;
  // A file that the user names is often a plan, whose ticks are still to come.
  const losing = moving.filter(({ tasks }, at) => (todo === undefined || named ? plans[at]?.archived : tasks)?.length);
  const mayKeep = adopted.filter((pattern) => losing.some(({ name }) => matchesPattern(pattern, name)));
  const isCreated = (name: string): boolean =>
    name === context.file && moving.some((each) => each.name === name && each.text === '');
  const warnings = [
    ...new Set([
      ...generatedWarnings(moving, !bare.hasConfig),
      ...plans.flatMap((plan) => plan.warnings),
      ...tree.names.flatMap((name) => tree.faultOf(name)?.message ?? []),
      ...noTaskWarnings(tree, [...adopted, ...kept, ...(todo === undefined ? [] : [todo])], isCreated),
      ...untrackedWarnings(context, specFiles),
      ...(chosen.repository || input.remote ? [] : await choiceWarnings(context)),
    ]),
  ];
  const own = context.choice?.location ?? null;
  // Rows that exist stay where their links find them until they are copied.
  const toCopy =
    input.team && config.pkb && own === builtInFolder()
      ? (await rowsToMove(context, context.requirePkb(), tree)).rows.length
      : 0;
  const joins =
    config.pkb &&
    toCopy === 0 &&
    (own === null || (input.team && own === builtInFolder() && bare.options.pkb === undefined));
  const given = joins ? (config.pkb as string) : own;
  const steps = [
    ...(await missingFileSteps(context)),
    ...(given === null ? builtInPkbSteps() : []),
    ...(former ? [former.step] : []),
    ...(input.team
      ? await teamSteps(context, input.ci)
      : bare.hasConfig && keeps.length > 0
        ? configSteps(context, (await bare.checkout.readText(CONFIG_FILE)) ?? '')
        : []),
    ...keeps.map((pattern) => ({ problem: null, change: keptWords(pattern), apply() {} })),
    ...(joins ? unpinSteps(context, given as string) : []),
  ];
  const result = await installWith(context, await findHookSite(context, true), given ?? builtInFolder(), steps);
  if ((await context.files.ignoredAmong([context.files.todoPath])).length > 0)
    warnings.push(`git ignores ${context.file}, so no commit will archive its tasks. Take it out of .gitignore.`);
  if (toCopy > 0)
    warnings.push(
      `${plural(toCopy, 'task')} of this repository ${toCopy > 1 ? 'are' : 'is'} only on this machine, so this clone stays with its built-in PKB until you migrate.`,
    );
  else {
    const pkb = given === own ? context.pkb : null;
    warnings.push(...(await wrongPkbWarnings(context, pkb ?? context.openPkb(given ?? builtInFolder()), tree)));
  }
  const isChanged = !bare.hasConfig || formatConfig(bare.config) !== formatConfig(config);
  const agents = input.agents
    ? await setUpAgents(context)
    : isChanged
      ? await renewInstructions(context)
      : { changes: [], warnings: [] };
  const suggestedCheck = config.verify === undefined && testCommand(context);
  const trackers = await attempt(() => trackersIn(context.repo.root, context.disk));
  const isCommitted = bare.hasConfig && !context.disk.dryRun && (await isClean(context));
  return {
    pkb: result.pkb,
    changes: [...result.changes, ...agents.changes],
    warnings: [...warnings, ...result.warnings, ...agents.warnings],
    todo: patternsOf(config)[0] ?? context.file,
    devlog: config.devlog,
    willArchive: archived.flatMap(subtree).map(summarize),
    ...(mayKeep.length > 0 && { keepCommand: keepCommand(context, mayKeep) }),
    ...(toCopy > 0 && config.pkb && { migrateTo: config.pkb }),
    ...(suggestedCheck && { suggestedCheck }),
    ...(isCommitted && { isCommitted }),
    ...(Array.isArray(trackers) &&
      trackers.length > 0 && {
        trackers: trackers.map(({ name, path }) => ({ name, path: labelOf(context.cwd, path) })),
      }),
  };
}

/** Only a hint depends on it, so a failure here must not fail a set-up that is made. */
async function isClean({ refs, repo }: Context): Promise<boolean> {
  const state = await attempt(() => refs.stateOfWorktree(repo.root));
  return !(state instanceof SyncError) && state.changed.length === 0;
}

async function setUpAgents(context: Context): Promise<Omit<SetupResult, 'pkb'>> {
  const { changes, warnings } = await writeInstructions(context);
  const settings = await addAgentSettings(context);
  return { changes: [...changes, ...settings.changes], warnings: [...warnings, ...settings.warnings] };
}

function chooseConfig(context: Context, input: InitInput, existing: Config | null): Config {
  const chosen = existing ? { todo: context.file, devlog: existing.devlog } : adoptedPaths(context);
  for (const key of ['todo', 'devlog'] as const) {
    const flag = input[key];
    if (flag === undefined) continue;
    const path = pathOfFlag(context, key, flag);
    if (existing && chosen[key] !== path && !(key === 'todo' && patternsOf(existing).includes(path))) {
      throw new SyncError(
        'usage',
        `${CONFIG_FILE} already sets ${key} to ${chosen[key]}.`,
        `Change it there, then run \`pkb-sync init\` again.${key === 'todo' ? ` To add a file whose lines stay, run \`${keepCommand(context, [path])}\`.` : ''}`,
      );
    }
    chosen[key] = path;
  }
  return existing ?? parseConfig(formatConfig({ patterns: { todo: [chosen.todo], keep: [] }, devlog: chosen.devlog }));
}

/** Files that the repository has already, in any letter case: synlynk's unless it generates them, else those at the root. */
function adoptedPaths({ disk, repo }: Context): Record<'todo' | 'devlog', string> {
  const find = (folder: string, name: string): string | undefined => {
    const names = disk.list(join(repo.root, folder));
    const found = names.includes(name) ? name : names.find((each) => each.toLowerCase() === name);
    return found && folder + found;
  };
  const synlynk = find('project-docs/', 'todo.md');
  if (!synlynk || isGenerated(disk.read(join(repo.root, synlynk))?.toString() ?? ''))
    return { todo: find('', 'todo.md') ?? DEFAULT_TODO, devlog: find('', 'devlog.md') ?? DEFAULT_CONFIG.devlog };
  const single = find('project-docs/', 'devlogs') ? undefined : find('project-docs/', 'devlog.md');
  return { todo: synlynk, devlog: single ?? 'project-docs/devlogs/{user}.md' };
}

function initLines(result: InitResult, colors: Colors): string[] {
  const { changes, todo, devlog, willArchive } = result;
  const lines = changes.length > 0 ? changeLines(changes, colors) : ['Everything is set up already.'];
  if (willArchive.length > 0) {
    const shown = willArchive.slice(0, MANY).map((task) => ({ ...task, title: title(task.title) }));
    lines.push(
      '',
      printable(
        `The next commit that changes ${todo} will move ${plural(willArchive.length, 'resolved task')} to ${devlog}:`,
      ),
    );
    lines.push(...listLines(shown, colors).map((line) => `  ${line}`));
    if (willArchive.length > MANY) lines.push(`  and ${willArchive.length - MANY} more`);
    lines.push('Here [~] means superseded, [>] absorbed and [-] deferred. Change any that you meant otherwise.');
  }
  if (result.keepCommand) {
    const lead = willArchive.length > 0 ? '' : `A commit moves the tasks that it ticks out of ${todo}. `;
    lines.push(
      '',
      printable(`${lead}If the lines must stay where they are, run \`${result.keepCommand}\` before you commit.`),
    );
  }
  if (changes.length > 0 && result.suggestedCheck)
    lines.push(
      '',
      `To count a tick only once your tests pass, add \`verify: ${result.suggestedCheck}\` to ${CONFIG_FILE}.`,
    );
  for (const { name, path } of changes.length > 0 ? (result.trackers ?? []) : [])
    lines.push('', printable(`To bring in your tasks from ${name}, run \`pkb-sync import ${shellQuote(path)}\`.`));
  return lines;
}

function nextStep({ changes, todo, migrateTo, isCommitted }: InitResult): string | null {
  if (migrateTo)
    return printable(
      `Next: run \`pkb-sync migrate ${shellQuote(migrateTo)}\` to share your tasks. Then commit the new and changed files, and push.`,
    );
  if (changes.length === 0) return null;
  const first = isCommitted ? '' : 'commit the new and changed files. Then ';
  return printable(`Next: ${first}tick a task in ${todo}, and commit that.`);
}
