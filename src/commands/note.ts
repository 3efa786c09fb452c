import { SyncError } from '../base/errors.js';
import { printable, withEol } from '../base/text.js';
import { noteText } from '../pkb/history/write.js';
import { changeLines } from '../view/tasks.js';
import type { Command } from './command.js';
import { ROW } from './params.js';

export const note: Command<{ task: string; text: string }, { pkbId: string; title: string; note: string }> = {
  name: 'note',
  summary: 'append a dated note to a task',
  params: { task: ROW, text: { type: 'words', positional: 'required' } },
  access: 'writes',
  startsWithWrite: true,
  mustWrite: () => 'nothing',
  tool: { effect: 'adds', description: 'Append a dated note to a task, for whoever works on it next.' },
  needsNoConfig: true,
  async run(context, { task: id, text }) {
    const words = printable(withEol(text, '\n')).trim();
    if (words === '') throw new SyncError('usage', 'The note is empty.', 'Give its text, in quotes.');
    const pkb = context.requirePkb();
    return pkb.withRow(id, async (row) => {
      await pkb.note(row, noteText(words));
      return { pkbId: id, title: row.title, note: words };
    });
  },
  render: ({ pkbId, title }, colors) => changeLines([`Added a note to ${pkbId}: ${title}`], colors),
};
