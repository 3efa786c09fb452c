// The only writer of a row's status: lock, read, decide, write.
import { debug } from '../../base/debug.js';
import type { RowWrite } from '../../pkb/backend.js';
import { rowsBelow } from '../../pkb/family.js';
import type { Row } from '../../pkb/row.js';
import type { Hold, Intent } from '../../plan/completion/intent.js';
import { refusalOf } from '../../plan/completion/refusal.js';
import { NEEDS_CHILDREN, type Transition, transition } from '../../plan/completion/transition.js';
import type { Context } from '../context.js';

export type Actor = Pick<Context, 'requirePkb' | 'claimant'>;

export interface Changed {
  /** As it was found. */
  row: Row;
  /** As it was left. */
  status: string;
  intent: Intent;
  /** Null when the intent was carried out. */
  hold: Hold | null;
}

const describe = ({ kind }: Intent, { id, status }: Row): string => `${kind} on ${id}, which is ${status}`;

export function debugHold(intent: Intent, row: Row, hold: Hold): void {
  debug(`${describe(intent, row)}: not written (${Object.values(hold).join(': ')})`);
}

/** What `changeRow` would do with this row. It writes nothing. */
export async function foresee(actor: Actor, row: Row, intent: Intent): Promise<Transition> {
  const claimant = actor.claimant();
  const answer = transition(intent, row, { claimant });
  if (answer !== NEEDS_CHILDREN) return answer;
  return transition(intent, row, { claimant, below: await rowsBelow(actor.requirePkb(), row) }) as Transition;
}

/** Takes an id, or a row that the caller holds in `Pkb.withRow`. An intent that depends on the row is given as a function. */
export async function changeRow(
  actor: Actor,
  subject: string | Row,
  wish: Intent | ((row: Row) => Promise<Intent>),
): Promise<Changed> {
  const pkb = actor.requirePkb();
  if (typeof subject === 'string') return pkb.withRow(subject, (row) => changeRow(actor, row, wish));
  const intent = typeof wish === 'function' ? await wish(subject) : wish;
  const result = await foresee(actor, subject, intent);
  if (result.hold) {
    debugHold(intent, subject, result.hold);
    if (result.write) await pkb.writeTransition(subject, result.write);
    return { row: subject, status: subject.status, intent, hold: result.hold };
  }
  const status = await pkb.writeTransition(subject, result.write as RowWrite);
  debug(`${describe(intent, subject)}: written (${result.write?.kind}), and now ${status}`);
  return { row: subject, status, intent, hold: null };
}

/** For a command: a hold that it cannot pass over is its error. */
export function orRefuse(changed: Changed): Changed {
  const refusal = changed.hold && refusalOf(changed.hold, changed.row, changed.intent);
  if (refusal) throw refusal;
  return changed;
}

/** Throws what `orRefuse(changeRow(…))` would, for a command that has other things to change first. */
export async function checkChange(actor: Actor, row: Row, intent: Intent): Promise<void> {
  const result = await foresee(actor, row, intent);
  if (result.hold) orRefuse({ row, status: row.status, intent, hold: result.hold });
}
