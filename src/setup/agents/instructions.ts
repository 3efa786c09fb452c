import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { groupBy, mapInParallel } from '../../base/collections.js';
import { attempt, SyncError } from '../../base/errors.js';
import { putBlock, takeBlock } from '../../base/marked-block.js';
import { followLinks, isInside } from '../../base/paths.js';
import { withEol } from '../../base/text.js';
import type { Context } from '../../run/context.js';
import { usesChecks } from '../../run/proof/describe-proof.js';
import {
  BLOCK,
  type BlockState,
  blockState,
  formatBlock,
  instructionText,
  madeFile,
  teachesChecks,
} from './instruction-block.js';

interface AgentFile {
  name: string;
  /** Other paths that show the tool is in use. */
  signs: string[];
  /** What a new file starts with. */
  header?: string;
  /** Where it is in use, that older file is not started. It is none of `--all`'s seven. */
  replaces?: string;
}

const AGENT_FILES: AgentFile[] = [
  { name: 'AGENTS.md', signs: ['.codex'] },
  { name: 'CLAUDE.md', signs: ['.claude'] },
  { name: 'GEMINI.md', signs: ['.gemini'] },
  { name: 'AI_INSTRUCTIONS.md', signs: [] },
  { name: '.github/copilot-instructions.md', signs: ['.github/instructions'] },
  { name: '.windsurfrules', signs: ['.windsurf'] },
  {
    name: '.cursor/rules/pkb-sync.mdc',
    signs: ['.cursor', '.cursorrules'],
    header: '---\ndescription: How tasks are tracked in this repository\nalwaysApply: true\n---\n',
  },
  {
    name: '.windsurf/rules/pkb-sync.md',
    signs: ['.windsurf/rules'],
    header: '---\ntrigger: always_on\n---\n',
    replaces: '.windsurfrules',
  },
];

export interface InstructionFile {
  path: string;
  state: BlockState;
}

export interface InstructionsResult {
  ok: boolean;
  files: InstructionFile[];
  changes: string[];
  warnings: string[];
}

export function isInUse({ repo }: Context, name: string): boolean {
  const signs = AGENT_FILES.find((file) => file.name === name)?.signs ?? [];
  return [name, ...signs].some((path) => existsSync(join(repo.root, path)));
}

/** One of each set of files that are links to one another, and none that leads out of the repository. */
function distinct({ repo }: Context, files: AgentFile[]): { inside: AgentFile[]; warnings: string[] } {
  const groups = [...groupBy(files, ({ name }) => followLinks(join(repo.root, name)))];
  const outside = groups.filter(([target]) => !isInside(repo.root, target));
  return {
    inside: groups
      .filter((group) => !outside.includes(group))
      .map(([target, same]) => same.find(({ name }) => name === relative(repo.root, target)) ?? (same[0] as AgentFile)),
    warnings: outside.map(
      ([, [file]]) => `${file?.name} is a link that leads out of the repository, so it was left alone.`,
    ),
  };
}

type FileInHand = AgentFile & { text: string; importsAgents: boolean; hasChecks: boolean };

/** Each file's text, leniently: only our block is looked at. */
async function withTexts(context: Context, files: AgentFile[], mayCreate = true): Promise<FileInHand[]> {
  const found = await context.checkout.readWork(files.map(({ name }) => name));
  let isUsingChecks: Promise<boolean> | undefined;
  const findChecks = (): Promise<boolean> => (isUsingChecks ??= hasAnyCheck(context));
  return mapInParallel([...files.entries()], async ([at, file]) => {
    const text = found[at]?.toString() ?? '';
    return {
      ...file,
      text,
      importsAgents: (mayCreate || text !== '') && (await needsImport(context, file.name, text)),
      // The rule stays once it is there. Tasks with checks come and go, and each would outdate the block.
      hasChecks: teachesChecks(text) || ((mayCreate || BLOCK.test(text)) && (await findChecks())),
    };
  });
}

async function hasAnyCheck(context: Context): Promise<boolean> {
  const found = await attempt(async () => usesChecks(context, await context.files.read('work', true)));
  return found === true;
}

/** A CLAUDE.md that we make must not hide the project's own AGENTS.md from Claude Code. */
const IMPORT = '@AGENTS.md\n';

async function needsImport({ checkout }: Context, name: string, text: string): Promise<boolean> {
  if (name !== 'CLAUDE.md' || (text !== '' && !madeFile(text))) return false;
  const agents = await attempt(() => checkout.readText('AGENTS.md'));
  return typeof agents === 'string' && takeBlock(agents, BLOCK).trim() !== '';
}

function wantedText({ config }: Context, { importsAgents, hasChecks }: FileInHand): string {
  return importsAgents ? IMPORT : instructionText(config, hasChecks);
}

function stateOf(context: Context, file: FileInHand): BlockState {
  return blockState(file.text, wantedText(context, file));
}

function brokenBlock(name: string): SyncError {
  return new SyncError(
    'unreadable',
    `${name} has a pkb-sync marker without its partner.`,
    'Delete what is left of the block.',
  );
}

/** A block that is there is always renewed. */
async function filesToWrite(context: Context, all: boolean): Promise<AgentFile[]> {
  const found = await withTexts(context, distinct(context, AGENT_FILES).inside);
  const withBlock = found.filter(({ text }) => BLOCK.test(text)).map(({ name }) => name);
  const inUse = AGENT_FILES.filter(({ name }) => isInUse(context, name));
  const isWanted = (file: AgentFile): boolean =>
    all ? !file.replaces : inUse.includes(file) && !inUse.some(({ replaces }) => replaces === file.name);
  return AGENT_FILES.filter((file) => withBlock.includes(file.name) || isWanted(file));
}

export async function writeInstructions(context: Context, all = false): Promise<InstructionsResult> {
  const inUse = await filesToWrite(context, all);
  const { inside, warnings } = distinct(context, inUse.length > 0 ? inUse : AGENT_FILES.slice(0, 1));
  const changes = await writeBlocks(context, await withTexts(context, inside));
  return { ok: true, files: inside.map(({ name }) => ({ path: name, state: 'current' })), changes, warnings };
}

/** After a change to the config. It starts no block, and only warns of one that someone has edited. */
export async function renewInstructions(context: Context): Promise<InstructionsResult> {
  const found = await withTexts(context, distinct(context, AGENT_FILES).inside, false);
  const outdated = found.filter((file) => stateOf(context, file) === 'outdated');
  const changes = await writeBlocks(context, outdated);
  return { ...(await checkInstructions(context)), changes };
}

/** Writes nothing unless every file can be read. Gives back the changes. */
async function writeBlocks(context: Context, files: FileInHand[]): Promise<string[]> {
  const writes: { name: string; text: string; change: string }[] = [];
  for (const file of files) {
    const { name, header = '' } = file;
    const state = stateOf(context, file);
    if (state === 'broken') throw brokenBlock(name);
    if (state === 'current') continue;
    const old = await context.checkout.readText(name);
    const block = formatBlock(wantedText(context, file), old === null || madeFile(old));
    const change = `${state === 'missing' ? 'Wrote' : 'Rewrote'} our block in ${name}`;
    writes.push({ name, text: putBlock(old ?? header, BLOCK, block), change });
  }
  for (const { name, text } of writes) await context.checkout.writeWork(name, text);
  return writes.map(({ change }) => change);
}

/** The block is opt-in, so a file without one is a fault only under `all`. */
export async function checkInstructions(context: Context, all = false): Promise<InstructionsResult> {
  const files = (await withTexts(context, distinct(context, AGENT_FILES).inside, false))
    .filter((file) => (all && !file.replaces) || stateOf(context, file) !== 'missing')
    .map((file) => ({ path: file.name, state: stateOf(context, file) }));
  const words = {
    outdated: 'is out of date',
    edited: 'was edited',
    missing: 'is missing',
    broken: 'has lost a marker',
  };
  const warnings = files.flatMap(({ path, state }) =>
    state === 'current'
      ? []
      : `The pkb-sync block in ${path} ${words[state]}. Run \`pkb-sync instructions write${all ? ' --all' : ''}\`.`,
  );
  return { ok: warnings.length === 0, files, changes: [], warnings };
}

export async function removeInstructions(context: Context): Promise<InstructionsResult> {
  const changes: string[] = [];
  for (const file of await withTexts(context, distinct(context, AGENT_FILES).inside)) {
    const state = blockState(file.text, '');
    if (state === 'broken') throw brokenBlock(file.name);
    if (state !== 'missing') changes.push(await removeBlock(context, file));
  }
  return { ok: true, files: [], changes, warnings: [] };
}

/** For `uninstall`. A block that holds someone's own words stays, and no file stops the rest. */
export async function removeUneditedInstructions(
  context: Context,
): Promise<Pick<InstructionsResult, 'changes' | 'warnings'>> {
  const [changes, warnings] = [[] as string[], [] as string[]];
  for (const file of await withTexts(context, distinct(context, AGENT_FILES).inside)) {
    const state = blockState(file.text, '');
    if (state === 'broken') warnings.push(brokenBlock(file.name).message);
    else if (state === 'edited')
      warnings.push(
        `The pkb-sync block in ${file.name} was edited, so it stays. To delete it, run \`pkb-sync instructions remove\`.`,
      );
    else if (state !== 'missing') {
      const change = await attempt(() => removeBlock(context, file));
      if (change instanceof SyncError) warnings.push(change.message);
      else changes.push(change);
    }
  }
  return { changes, warnings };
}

async function removeBlock({ checkout }: Context, { name, header = '' }: AgentFile): Promise<string> {
  const old = (await checkout.readText(name)) ?? '';
  const text = takeBlock(old, BLOCK);
  await (madeFile(old) && withEol(text, '\n') === header ? checkout.removeWork(name) : checkout.writeWork(name, text));
  return `Removed our block from ${name}`;
}
