import { attempt, SyncError } from '../../base/errors.js';
import type { PlannedRow } from '../../pkb/backend.js';
import { isSteered, isWanted, type Steering } from '../../plan/claims/steering.js';
import type { Context } from '../context.js';

/** The user's git name and email, and the account in a store that has its own. That costs a request, so only if it matters. */
export async function namesOfUser(context: Context, rows: PlannedRow[]): Promise<string[]> {
  const login = rows.some(({ assignees }) => assignees.length > 0) ? await context.requirePkb().login() : null;
  const email = context.env.GIT_AUTHOR_EMAIL || context.repo.settings.get('user.email');
  return [context.author, email, login].flatMap((name) => name || []);
}

/** The rows of any listing that `--tag` and `--mine` keep. */
export async function steered(context: Context, rows: PlannedRow[], steering: Steering): Promise<PlannedRow[]> {
  if (!isSteered(steering)) return rows;
  const known = new Map<string, PlannedRow | undefined>(rows.map((row) => [row.id, row]));
  const read = async (id: string): Promise<PlannedRow | undefined> => {
    const row = known.has(id) ? known.get(id) : await attempt(() => context.requirePkb().get(id));
    if (row instanceof SyncError && row.kind === 'unreachable') throw row;
    return known.set(id, row && !(row instanceof SyncError) ? row : undefined).get(id);
  };
  const lineages: PlannedRow[][] = [];
  for (const first of rows) {
    const line: PlannedRow[] = [];
    for (
      let row: PlannedRow | undefined = first;
      row && !line.includes(row);
      row = row.parent ? await read(row.parent) : undefined
    )
      line.push(row);
    lineages.push(line);
  }
  const me = await namesOfUser(context, lineages.flat());
  return rows.filter((_, at) => isWanted(lineages[at] ?? [], steering, me));
}
