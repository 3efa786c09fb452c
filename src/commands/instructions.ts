import {
  checkInstructions,
  type InstructionsResult,
  removeInstructions,
  writeInstructions,
} from '../setup/agents/instructions.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';

interface InstructionsInput {
  action: 'write' | 'check' | 'remove';
  all?: boolean | undefined;
}

export const instructions: Command<InstructionsInput, InstructionsResult> = {
  name: 'instructions',
  summary: "write, check or remove our block in agents' instruction files",
  params: {
    action: { type: 'text', positional: 'required', choices: ['write', 'check', 'remove'] },
    all: { type: 'flag', help: 'all seven files, not only those of the tools in use' },
  },
  access: 'writes',
  mustWrite: () => 'nothing',
  needsNoConfig: true,
  run: (context, { action, all }) =>
    ({ write: writeInstructions, check: checkInstructions, remove: removeInstructions })[action](context, all),
  render({ ok, files, changes }, colors) {
    const current = files.filter(({ state }) => state === 'current').map(({ path }) => `${path} is up to date`);
    const faulty = files
      .filter(({ state }) => state !== 'current')
      .map(({ path, state }) => `${colors.red('✗')} ${path}: ${state}`);
    if (ok && files.length + changes.length === 0) return ['No file has a pkb-sync block.'];
    return [...changeLines(changes.length > 0 ? changes : current, colors), ...faulty];
  },
};
