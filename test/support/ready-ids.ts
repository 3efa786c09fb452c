import { queueOf, readyIn } from '../../src/run/claims/ready.js';
import { NOBODY } from './row-changes.js';

/** What the one rule makes of a back end's rows, with no repository. */
export async function readyIds(pkb, today = '2026-03-05') {
  const context = {
    requirePkb: () => pkb,
    claimant: () => NOBODY,
    bindings: { boundRows: () => [] },
    ledger: { read: () => null },
    repo: { settings: new Map() },
    env: {},
    today,
  };
  const rows = [...readyIn(await queueOf(context, null, { inSight: async (all) => all.map((row) => ({ ...row })) }))];
  return rows.map(({ id }) => id);
}
