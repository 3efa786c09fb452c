import { existsSync, rmdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { groupBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { putBlock, takeBlock } from '../base/marked-block.js';
import { followLinks, isInside } from '../base/paths.js';
import { withEol } from '../base/text.js';
import type { Clone } from '../sync/clone.js';
import { invocation } from '../sync/invocation.js';
import { readFile, type Workspace, writeFile } from '../sync/workspace.js';
import { BLOCK, type BlockState, blockState, formatBlock, instructionText, madeFile } from './instruction-block.js';

interface AgentFile {
  name: string;
  /** Other paths that show the tool is in use. */
  signs: string[];
  /** What a new file starts with. */
  header?: string;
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

const COMMANDS = ['npx pkb-sync', 'pkb-sync'];

export function isInUse({ repo }: Clone, name: string): boolean {
  const signs = AGENT_FILES.find((file) => file.name === name)?.signs ?? [];
  return [name, ...signs].some((path) => existsSync(join(repo.root, path)));
}

/** One of each set of files that are links to one another, and none that leads out of the repository. */
function distinct({ repo }: Clone, files: AgentFile[]): { inside: AgentFile[]; warnings: string[] } {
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

function stateOf(workspace: Workspace, name: string): BlockState {
  // Teammates may have installed the tool in different ways.
  const current = COMMANDS.map((command) => instructionText(workspace.config.todo, command));
  return blockState(workspace.disk.read(join(workspace.repo.root, name))?.toString() ?? '', current);
}

function brokenBlock(name: string): SyncError {
  return new SyncError(
    'unreadable',
    `${name} has a pkb-sync marker without its partner.`,
    'Delete what is left of the block.',
  );
}

export function writeInstructions(workspace: Workspace, all = false): InstructionsResult {
  const inUse = AGENT_FILES.filter(({ name }) => all || isInUse(workspace, name));
  const { inside, warnings } = distinct(workspace, inUse.length > 0 ? inUse : AGENT_FILES.slice(0, 1));
  const command = COMMANDS.find((each) => each === invocation(workspace.repo.root)) ?? 'pkb-sync';
  const writes = inside.flatMap(({ name, header = '' }) => {
    const state = stateOf(workspace, name);
    if (state === 'broken') throw brokenBlock(name);
    if (state === 'current') return [];
    const old = readFile(workspace, name);
    const block = formatBlock(instructionText(workspace.config.todo, command), old === null || madeFile(old));
    return [
      {
        name,
        text: putBlock(old ?? header, BLOCK, block),
        change: `${state === 'missing' ? 'Wrote' : 'Rewrote'} our block in ${name}`,
      },
    ];
  });
  for (const { name, text } of writes) writeFile(workspace, name, text);
  return {
    ok: true,
    files: inside.map(({ name }) => ({ path: name, state: 'current' })),
    changes: writes.map(({ change }) => change),
    warnings,
  };
}

/** The block is opt-in, so a file without one is a fault only under `all`. */
export function checkInstructions(workspace: Workspace, all = false): InstructionsResult {
  const files = distinct(workspace, AGENT_FILES)
    .inside.map(({ name }) => ({ path: name, state: stateOf(workspace, name) }))
    .filter(({ state }) => all || state !== 'missing');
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

export function removeInstructions(clone: Clone): InstructionsResult {
  const changes = distinct(clone, AGENT_FILES).inside.flatMap(({ name, header = '' }) => {
    const state = blockState(clone.disk.read(join(clone.repo.root, name))?.toString() ?? '', []);
    if (state === 'broken') throw brokenBlock(name);
    if (state === 'missing') return [];
    const old = readFile(clone, name) ?? '';
    const text = takeBlock(old, BLOCK);
    if (madeFile(old) && withEol(text, '\n') === header) removeWithEmptyFolders(clone, name);
    else writeFile(clone, name, text);
    return `Removed our block from ${name}`;
  });
  return { ok: true, files: [], changes, warnings: [] };
}

/** An empty `.cursor` folder would pass for a sign of that tool. */
export function removeWithEmptyFolders({ disk, repo }: Clone, name: string): void {
  const path = followLinks(join(repo.root, name));
  disk.remove(path);
  for (let folder = dirname(path); !disk.dryRun && disk.list(folder).length === 0; folder = dirname(folder))
    rmdirSync(folder);
}
