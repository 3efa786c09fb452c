// Why a ticked line is there: because of work, or because a commit that tidied it away was reverted.
// It follows one line, where revert-chains.ts follows commits, so it also sees a revert that names no commit.

/** What a commit did to one task's ticked line. */
export interface LineMove<Step> {
  step: Step;
  did: 'tick' | 'open' | 'delete';
}

/**
 * Null unless the line's last move goes back, through reverts, to one that deleted it. `work` is the tick from before
 * that. `moves` come newest first.
 */
export async function revertedTidying<Step>(
  moves: LineMove<Step>[],
  reverts: (step: Step, earlier: Step) => Promise<boolean>,
): Promise<{ work: Step | undefined } | null> {
  const originOf = async (at: number): Promise<number> => {
    const [move, earlier] = [moves[at], moves[at + 1]];
    return move && earlier && (await reverts(move.step, earlier.step)) ? originOf(at + 1) : at;
  };
  let at = await originOf(0);
  if (at === 0 || moves[at]?.did !== 'delete') return null;
  while (moves[at] && moves[at]?.did !== 'tick') at = await originOf(at + 1);
  return { work: moves[at]?.step };
}
