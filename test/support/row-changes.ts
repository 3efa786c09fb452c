// Changes of status for the tests of a back end, which have no repository.
import { rowsBelow } from '../../src/pkb/family.js';
import { rowsInTheWay } from '../../src/plan/completion/transition.js';
import { NO_CHECKS } from '../../src/plan/proof/proof.js';
import { changeRow, checkChange, orRefuse } from '../../src/run/completion/change-row.js';

export const NOBODY = { session: 'nobody', isNamed: true, worktree: '', branch: null, bindings: [] };

const actorOf = (pkb) => ({ requirePkb: () => pkb, claimant: () => NOBODY });
const change = async (pkb, row, intent) => orRefuse(await changeRow(actorOf(pkb), row, intent));

export const via = (pkb) => ({
  async complete(row, evidence) {
    const link = { row: row.id, receipts: [], inTodo: [], archived: null };
    const stage = { isAsked: true, endsClaim: true };
    await checkChange(actorOf(pkb), row, { kind: 'tick', link, evidence: { receipt: '' }, stage, proof: NO_CHECKS });
    await pkb.writeTransition(row, { kind: 'complete', evidence });
  },
  release: async (row, release) =>
    (
      await change(pkb, row, {
        kind: 'release',
        release,
        receipt: '',
        link: null,
        stage: {},
        proof: NO_CHECKS,
        isForced: true,
      })
    ).status,
  claim: (row, session, claim = null) => change(pkb, row, { kind: 'claim', session, claim, isForced: true }),
  giveBack: (row, status) => change(pkb, row, { kind: 'give-back', status, session: null }),
  cancel: (row, by) => change(pkb, row, { kind: 'cancel', by, isForced: true }),
  reopen: async (id) => !(await change(pkb, id, { kind: 'reopen' })).hold,
  openDescendants: async (row) => rowsInTheWay(await rowsBelow(pkb, row)),
});
