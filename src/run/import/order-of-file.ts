import { groupBy, mapInParallel } from '../../base/collections.js';
import { idsNamedIn, keyOf, type StatedOrder, statedOrder } from '../../plan/import/stated-order.js';
import type { Task, Todo } from '../../todo/parse.js';
import type { Context } from '../context.js';
import { openFirst } from '../rows/find-row.js';
import { Repositories } from '../rows/repository.js';

/** A note may also name a row of the PKB, by its id or its whole title. */
export async function orderOfFile(
  context: Context,
  todo: Todo,
  isSpecKit: boolean,
  archived: () => Task[] = () => [],
): Promise<StatedOrder> {
  const found = await mapInParallel(idsNamedIn(todo), (id) => context.requirePkb().get(id));
  const options = { isSpecKit, archived, rows: new Set(found.flatMap((row) => row?.id ?? [])) };
  const order = statedOrder(todo, options);
  if (!order.faults.some(({ isUnknown }) => isUnknown)) return order;
  return statedOrder(todo, { ...options, titled: await idsByTitle(context) });
}

/** Among this repository's rows and the unassigned ones. */
async function idsByTitle(context: Context): Promise<Map<string, string[]>> {
  const { rows } = await context.requirePkb().list({});
  const own = await (await Repositories.seenFrom(context)).inSight(rows);
  const groups = [...groupBy(own, ({ title }) => keyOf(title))];
  return new Map(groups.map(([key, same]) => [key, openFirst(same).map(({ id }) => id)]));
}
