import { mapInParallel } from '../../base/collections.js';
import { idsNamedIn, type StatedOrder, statedOrder } from '../../plan/import/stated-order.js';
import type { Task, Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';

/** A note may also name a row of the PKB, by its id. */
export async function orderOfFile(
  context: Context,
  todo: Todo,
  isSpecKit: boolean,
  archived: () => Task[] = () => [],
): Promise<StatedOrder> {
  const found = await mapInParallel(idsNamedIn(todo), (id) => context.requirePkb().get(id));
  return statedOrder(todo, { isSpecKit, archived, rows: new Set(found.flatMap((row) => row?.id ?? [])) });
}
