import { parseDocument } from 'yaml';
import { CONFIG_FILE, type Config, DEFAULT_CONFIG, devlogsOf, formatConfig, parseConfig } from '../config/config.js';
import { withKeys } from '../config/edit.js';
import { builtInFolder } from '../pkb/location.js';
import type { Fields } from '../pkb/row.js';
import type { Context } from '../run/context.js';
import { editTodo } from '../run/files/edit-files.js';
import { withClosingLine, withSpacedTasks } from '../todo/insert.js';
import type { Todo } from '../todo/parse.js';
import { manifestSteps } from './manifest.js';
import type { Step } from './step.js';
import { isShareable } from './team-remote.js';
import { workflowSteps } from './workflow.js';
import type { Forge } from './workflow-text.js';

export const TEAM_DEVLOG = 'devlog/{month}/{entry}.md';

/** The config for work that goes through pull requests. A devlog that has a file for each checkpoint stays. */
export async function teamConfig(context: Context, config: Config): Promise<Config> {
  const { repo, files, trunk } = context.under(config);
  const devlog = config.devlog.includes('{entry}') ? config.devlog : TEAM_DEVLOG;
  const hasEntries = [...(await files.read('work')).files.devlogs.keys()].length > 0 || context.hasConfig;
  const oldDevlogs = hasEntries ? devlogsOf(config).filter((path) => path !== devlog) : [];
  // CI's checkout does not know the remote's default branch.
  const name = (await trunk.trees()).length > 0 ? await trunk.name() : (config.trunk ?? repo.branch ?? 'main');
  const isBuiltIn =
    (context.choice?.location ?? builtInFolder()) === builtInFolder() && context.options.pkb === undefined;
  const named = context.options.pkb;
  const shares = !config.pkb && isBuiltIn && (await isShareable(context.under(config), 'git:origin'));
  return {
    ...config,
    ...(shares && { pkb: 'git:origin' }),
    ...(named && (await isShareable(context.under(config), named)) && { pkb: named }),
    devlog,
    done: 'merge',
    ...(oldDevlogs.length > 0 && { oldDevlogs }),
    ...(name !== 'main' && { trunk: name }),
  };
}

export function configSteps({ checkout, config }: Context, old: string): Step[] {
  const [had, wanted] = [parseConfig(old), config].map((each): Fields => parseDocument(formatConfig(each)).toJS());
  const changed = Object.entries(wanted ?? {}).filter(([key, value]) => String(value) !== String(had?.[key]));
  if (changed.length === 0) return [];
  const result = withKeys(old, changed);
  const change = `Set ${changed.map(([key, value]) => `${key}: ${Array.isArray(value) ? `[${value.join(', ')}]` : value}`).join(', ')} in ${CONFIG_FILE}`;
  return [{ problem: null, change, apply: () => checkout.writeWork(CONFIG_FILE, result) }];
}

/** Runs under the team's config, after the steps that create what is missing. */
export async function teamSteps(context: Context, forge?: Forge): Promise<Step[]> {
  const { checkout, config, files } = context;
  const steps = configSteps(
    context,
    (await checkout.readText(CONFIG_FILE)) ?? formatConfig({ ...DEFAULT_CONFIG, patterns: config.patterns }),
  );
  const tree = await files.read('work');
  for (const todo of tree.todos.filter(({ isKept, name }) => !isKept && !tree.faultOf(name))) {
    const edits: [(todo: Todo) => Todo, string][] = [
      [withSpacedTasks, `Put blank lines between the tasks of ${todo.name}, so that neighbouring ticks merge`],
      [withClosingLine, `Ended ${todo.name} with a comment, so that a new task merges with a tick of the last one`],
    ];
    for (const [edit, change] of edits.filter(([each]) => each(todo).text !== todo.text))
      steps.push({ problem: null, change, apply: async () => void (await editTodo(context.at(todo.name), edit)) });
  }
  return [...steps, ...(await manifestSteps(context)), ...(await workflowSteps(context, forge))];
}
