import { SyncError } from '../base/errors.js';
import { oneLine, printable } from '../base/text.js';
import { isSteered, type Steering } from '../plan/claims/steering.js';
import { waitWords } from '../plan/claims/wait-words.js';
import type { Queue } from '../run/claims/ready.js';
import { quietWords } from '../view/quiet.js';

/** `wait`: work will come free. `person`: all that is left waits for one. */
export type Outlook = 'wait' | 'person' | 'finished';

const MOST_NAMED = 5;

const ADVICE: Record<Outlook, [problem: string, next: string]> = {
  wait: [
    'Work will come free',
    'Run `pkb-sync pull` again later. Merge a branch that is named, to start what waits for it.',
  ],
  person: ['What is left waits for a person', 'Stop here. `pkb-sync board` shows it all.'],
  finished: [
    'All is finished',
    '`pkb-sync add <title>` makes a task, and `pkb-sync ready --all` shows what others have.',
  ],
};

/** The end of a bare `pull` that found nothing. It tells a loop whether to stop. */
export class NothingReady extends SyncError {
  /** For the JSON, beside the error. */
  readonly details: { outlook: Outlook; waiting: { id: string; title: string; reason: string; why: string }[] };

  constructor({ placed, rule }: Queue, steering: Steering) {
    const waiting = placed.flatMap((row) => {
      const wait = rule.waitOf(row);
      return wait ? { id: row.id, title: row.title, wait } : [];
    });
    const left = waiting.filter(({ wait }) => wait.reason !== 'open-children');
    const moving = left.filter(({ id }) => rule.movesByItself(id));
    // A row that is ready now came free while this pull looked.
    const isLeft = left.some(({ wait }) => wait.reason !== 'to-close');
    const outlook = waiting.length < placed.length || moving.length > 0 ? 'wait' : isLeft ? 'person' : 'finished';
    const all = [...new Set([...moving, ...left])].map(({ id, title, wait }) => {
      const quiet = wait.reason === 'held' && rule.quietOf(wait.row);
      return { id, title, reason: wait.reason, why: waitWords(wait, id) + (quiet ? `, ${quietWords(quiet)}` : '') };
    });
    const lines = all.slice(0, MOST_NAMED).map(({ id, title, why }) => printable(oneLine(`${id} ${title}: ${why}`)));
    if (all.length > MOST_NAMED) lines.push(`and ${all.length - MOST_NAMED} more`);
    const [problem, next] = ADVICE[outlook];
    const scope = isSteered(steering) ? 'among the tasks that you asked for' : 'in this repository';
    super('refused', `Nothing is ready ${scope}. ${problem}.${lines.map((line) => `\n  ${line}`).join('')}\n`, next);
    this.details = { outlook, waiting: all };
  }
}
