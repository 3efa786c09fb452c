import { applyEdits, modify } from 'jsonc-parser';
import { parseDocument } from 'yaml';
import { messageOf, SyncError } from '../base/errors.js';
import { eolOf, splitBom } from '../base/text.js';
import { CONFIG_FILE, type Config, DEFAULT_CONFIG, devlogsOf, formatConfig, parseConfig } from '../config/config.js';
import { withKeys } from '../config/edit.js';
import { builtInFolder } from '../pkb/location.js';
import type { Fields } from '../pkb/row.js';
import { isOwnRemote } from '../pkb/shared.js';
import type { Context } from '../run/context.js';
import { editTodo } from '../run/files/edit-files.js';
import { withClosingLine, withSpacedTasks } from '../todo/insert.js';
import type { Todo } from '../todo/parse.js';
import type { Step } from './step.js';
import { workflowSteps } from './workflow.js';

export const TEAM_DEVLOG = 'devlog/{month}/{entry}.md';

const MANIFEST = 'package.json';
/** `npm install --omit=dev` has no such program, and a build image may have no git. `exit 0` works in cmd.exe too. */
const PREPARE = 'pkb-sync install || exit 0';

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
  const shares = !config.pkb && isBuiltIn && (await context.settings.remotes()).has('origin');
  return {
    ...config,
    ...(shares && { pkb: 'git:origin' }),
    ...(named && isOwnRemote(named, await context.settings.remotes(), context.env) && { pkb: named }),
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
  const change = `Set ${changed.map(([key, value]) => `${key}: ${value}`).join(', ')} in ${CONFIG_FILE}`;
  return [{ problem: null, change, apply: () => checkout.writeWork(CONFIG_FILE, result) }];
}

/** Runs under the team's config, after the steps that create what is missing. */
export async function teamSteps(context: Context): Promise<Step[]> {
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
  return [
    ...steps,
    ...(await prepareSteps(
      context,
      withPrepare,
      'Extended the prepare script, so that `npm install` sets a teammate up',
    )),
    ...(await dependencySteps(context)),
    ...(await workflowSteps(context)),
  ];
}

/** Ours goes last, since another hook manager may write the hooks anew. Nothing can follow `;`, `&` or a comment. */
function withPrepare(script = ''): string {
  if (script.includes('pkb-sync install')) return script;
  if (script.trim() === '') return PREPARE;
  return /[;&\n]\s*$|(?:^|\s)#/.test(script) ? `(${PREPARE}) && ${script}` : `${script} && (${PREPARE})`;
}

/** The prepare script says nothing when the program is missing, so this is the time to say it. */
async function dependencySteps({ checkout }: Context): Promise<Step[]> {
  const manifest = await checkout.readText(MANIFEST);
  if (manifest !== null && /"pkb-sync"\s*:/.test(manifest)) return [];
  const [problem, advice] =
    manifest === null
      ? [
          `There is no ${MANIFEST} at the root, so nothing installs the program for teammates or CI.`,
          'Install it there yourself, and have each teammate run `pkb-sync install`.',
        ]
      : [`${MANIFEST} does not list pkb-sync, so teammates and CI will not get it.`, 'Add it to the devDependencies.'];
  return [{ problem, advice, change: '', apply() {} }];
}

/** Or the next `npm install` would wire the hooks again. */
export function prepareRemovalSteps(context: Context): Promise<Step[]> {
  const without = (script?: string): string | undefined =>
    script === PREPARE ? undefined : script?.replace(` && (${PREPARE})`, '').replace(`(${PREPARE}) && `, '');
  return prepareSteps(context, without, 'Took pkb-sync out of the prepare script');
}

async function prepareSteps(
  { checkout }: Context,
  edit: (script?: string) => string | undefined,
  change: string,
): Promise<Step[]> {
  const [bom, text] = splitBom((await checkout.readText(MANIFEST)) ?? '');
  if (text === '') return [];
  let scripts: Record<string, string>;
  try {
    scripts = JSON.parse(text).scripts ?? {};
  } catch (error) {
    if (edit() === undefined) return [];
    throw new SyncError(
      'unreadable',
      `${MANIFEST} cannot be read: ${messageOf(error)}.`,
      'Correct it, then try again.',
    );
  }
  const script = edit(scripts.prepare);
  if (script === scripts.prepare) return [];
  const path = script === undefined && Object.keys(scripts).length === 1 ? ['scripts'] : ['scripts', 'prepare'];
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: eolOf(text) };
  const result = bom + applyEdits(text, modify(text, path, script, { formattingOptions }));
  return [{ problem: null, change, apply: () => checkout.writeWork(MANIFEST, result) }];
}
