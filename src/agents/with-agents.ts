// The commands that also look after agents' files. `commands/` cannot, since it may not import from here.
import { type InitOptions, type InitResult, init } from '../commands/init.js';
import { type StatusResult, status } from '../commands/status.js';
import { uninstall } from '../commands/uninstall.js';
import { DEFAULT_CONFIG } from '../config/config.js';
import { type CloneOptions, withClone } from '../sync/clone.js';
import { withWorkspace, workspaceOf } from '../sync/workspace.js';
import { addClaudeHooks, removeClaudeHooks } from './claude-settings.js';
import {
  checkInstructions,
  type InstructionsResult,
  isInUse,
  removeInstructions,
  writeInstructions,
} from './instructions.js';

export async function initWithAgents(options: InitOptions & { agents?: boolean | undefined }): Promise<InitResult> {
  const result = await init(options);
  if (!options.agents) return result;
  return withClone(options, async (clone) => {
    // After a dry run there is no config on disk to read.
    const written = writeInstructions({ ...clone, config: { ...DEFAULT_CONFIG, todo: result.todo } });
    const hooks = isInUse(clone, 'CLAUDE.md') ? addClaudeHooks(clone) : [];
    return {
      ...result,
      changes: [...result.changes, ...written.changes, ...hooks],
      warnings: [...result.warnings, ...written.warnings],
    };
  });
}

export async function uninstallWithAgents(options: CloneOptions): ReturnType<typeof uninstall> {
  const result = await uninstall(options);
  return {
    ...result,
    changes: [...result.changes, ...(await withClone(options, async (clone) => removeClaudeHooks(clone)))],
  };
}

export async function statusWithAgents(options: CloneOptions): Promise<StatusResult> {
  const result = await status(options);
  const { warnings } = await withWorkspace(options, async (workspace) => checkInstructions(workspace));
  return { ...result, notes: [...result.notes, ...warnings] };
}

export function instructions(
  action: 'write' | 'check' | 'remove',
  options: CloneOptions & { all?: boolean | undefined },
): Promise<InstructionsResult> {
  return withClone(options, async (clone) => {
    if (action === 'remove') return removeInstructions(clone);
    return (action === 'write' ? writeInstructions : checkInstructions)(workspaceOf(clone), options.all);
  });
}
