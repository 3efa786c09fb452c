import { digest } from '../../base/ids.js';
import type { Config } from '../../config/config.js';
import { LEGEND } from '../../todo/states.js';

export const BLOCK: RegExp =
  /<!-- pkb-sync:begin ([^\n]*?) ?-->[^\S\n]*\n([\s\S]*?)<!-- pkb-sync:end -->[^\S\n]*(?:\n|$)/;
const MADE_FILE = 'made-file';

const code = (text: string): string => `\`${text}\``;

const CHECKS_RULE =
  'A `verify:` note under a task, or in the config, is a check. A tick counts only if that passed on the code you commit.';

export function teachesChecks(fileText: string): boolean {
  return /git\s+pkb-sync\s+verify/.test(BLOCK.exec(fileText)?.[2] ?? '');
}

/** It says nothing of when to branch or push: that is the project's to say. */
export function instructionText({ patterns, done }: Config, hasChecks: boolean): string {
  const files = patterns.todo.map(code);
  const kept = patterns.keep.map(code);
  const steps = [
    '`git pkb-sync context` shows what is open. `git pkb-sync pull [id]` claims a task and writes its lines.',
    'Do the work, and tick each task that is done: `[x]`.',
    ...(hasChecks ? ['Run `git pkb-sync verify` in a shell. If it fails, mend the code, never the check.'] : []),
    done === 'merge'
      ? 'Commit the tick with the work. That logs the task in the devlog and updates the PKB. If its line stays, leave it.'
      : 'Commit the tick with the work. That moves the task to the devlog and updates the PKB.',
    '`git pkb-sync release --summary <text> [--pr <url>]` hands the ticked task off.',
    'If you cannot finish, leave it unticked (`git pkb-sync reopen <id>` takes back a committed tick), commit what you have, and run `git pkb-sync release --status partial --reason <why>`, or `--status blocked` if you need help.',
  ];
  const rules = [
    `Marks: ${code(LEGEND)}`,
    "Change a task's mark, never delete it. `[x]` means that the work is done. For work that was replaced use `[~]`, and for work that another task took in `[>]`.",
    ...(kept.length > 0 ? [`In ${kept.join(', ')} use only \`[x]\`. Those lines stay where they are.`] : []),
    `\`- [ ] PKB task_1a2b3c4d — Title\` links a line to its task in the PKB. Never invent an id: \`git pkb-sync add <title>\` makes one.`,
    ...(hasChecks ? [CHECKS_RULE] : []),
    ...(done === 'merge'
      ? ['A task turns done when its branch is merged. For a follow-up, use `git pkb-sync add --no-line <title>`.']
      : []),
    'A blocked push prints its fixes. Run one, then push again.',
    'If git does not know `git pkb-sync`, ask the user to run `pkb-sync install`. Never fetch a package of that name.',
  ];
  return `## Tasks

Tasks are in ${[...files, ...kept].join(', ')}. pkb-sync keeps them, the devlog and the PKB (the task store) in agreement.

${steps.map((step, at) => `${at + 1}. ${step}\n`).join('')}
${rules.map((rule) => `- ${rule}\n`).join('')}`;
}

/** Formatters and editors change white space, which is no edit. */
function hashOf(text: string): string {
  return digest(text.replace(/\s+/g, ' ').trim()).slice(0, 12);
}

export function formatBlock(text: string, madeFile: boolean): string {
  return `<!-- pkb-sync:begin hash=${hashOf(text)}${madeFile ? ` ${MADE_FILE}` : ''} -->\n\n${text}\n<!-- pkb-sync:end -->\n`;
}

export function madeFile(fileText: string): boolean {
  return BLOCK.exec(fileText)?.[1]?.includes(MADE_FILE) ?? false;
}

export type BlockState = 'current' | 'outdated' | 'edited' | 'missing' | 'broken';

export function blockState(fileText: string, current: string): BlockState {
  const markers = fileText.match(/<!-- pkb-sync:(?:begin|end)/g)?.length ?? 0;
  const [, attributes = '', body] = BLOCK.exec(fileText) ?? [];
  if (markers === 0) return 'missing';
  if (body === undefined || markers !== 2) return 'broken';
  if (!attributes.includes(`hash=${hashOf(body)}`)) return 'edited';
  return hashOf(current) === hashOf(body) ? 'current' : 'outdated';
}
