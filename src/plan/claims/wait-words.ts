// Why a task is not ready, in words.
import { listOf, oneLine, plural } from '../../base/text.js';
import type { Need, Wait } from './readiness.js';

const needWords = ({ id, branch }: Need): string => (branch ? `${id} (on ${branch})` : id);

/** To follow the title of the row `id`. */
export function waitWords(wait: Wait, id: string): string {
  const relative = 'row' in wait && wait.row !== id ? wait.row : null;
  switch (wait.reason) {
    case 'held':
      return wait.holder ? `held${relative ? ` with ${relative}` : ''} by ${wait.holder}` : 'in progress';
    case 'deferred':
      return `deferred${relative ? ` with ${relative}` : ''}${wait.until ? ` until ${wait.until}` : ''}`;
    case 'stopped':
      return relative ? `below ${relative}, which is ${wait.status}` : `its status is ${wait.status}`;
    case 'unmerged':
      return 'waits for its merge';
    case 'resolved-here':
      return 'marked here, but not yet in the PKB';
    case 'after':
      return `waits for ${listOf(wait.needs.map(needWords)) || 'something outside this PKB'}`;
    case 'open-children':
      return `has ${plural(wait.open.length, 'open task')} below it`;
    case 'to-close':
      return `waits to be closed with \`pkb-sync done ${id}\``;
    case 'no-task':
      return wait.type === 'epic' ? 'an epic with no tasks' : `its type is ${oneLine(wait.type)}`;
    case 'assigned':
      return `assigned to ${listOf(wait.to)}`;
  }
}
