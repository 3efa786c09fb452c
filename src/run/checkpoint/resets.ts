// The resets in HEAD's reflog that may have discarded devlog entries outside a sparse cone.
import type { HeadMove } from '../../git/refs.js';
import type { Context } from '../context.js';

export interface Reset {
  /** The commit that HEAD left, and the one that it went to. */
  undone: string;
  target: string;
  /** The first commit since that changed a task file, and the one that HEAD was at before it. */
  next?: { commit: string; before: string } | undefined;
  /** Whether HEAD has switched to another commit since. */
  hasSwitched: boolean;
  /** A commit has logged tasks since, and so restored what was missing, unless a stash hid that. */
  isPast: boolean;
  /** `git stash` may have put the task files back for the commits that followed. */
  mayBeStashed: boolean;
}

/** Oldest first, without those that hooks/post-index-change saw. */
export async function unsettledResets({ refs, fileLog, resetNotes, files }: Context): Promise<Reset[]> {
  const [reflog, seen] = [await refs.headMoves(), resetNotes.seen()];
  const isReset = ({ action, to }: HeadMove, before: HeadMove | undefined): boolean =>
    action === 'reset' && before !== undefined && to !== before.to;
  const isDoubtful = (move: HeadMove, before: HeadMove | undefined): boolean =>
    isReset(move, before) && !seen.has(`mixed ${before?.stamp}`);
  // A hard reset discards whatever earlier ones left uncommitted.
  const lastHard = reflog.findIndex(
    (move, at) => isReset(move, reflog[at + 1]) && seen.has(`hard ${reflog[at + 1]?.stamp}`),
  );
  const all = reflog.slice(0, lastHard < 0 ? undefined : lastHard + 1).reverse();
  const first = all.findIndex((move, at) => isDoubtful(move, all[at - 1]));
  if (first < 0) return [];

  const moves = all.slice(first - 1);
  const toOf = (at: number): string => (moves[at] as HeadMove).to;
  const commitsChanging = async (paths: string[], from: number): Promise<number[]> => {
    const ids = await fileLog.idsAt(
      moves.slice(from).map(({ to }) => to),
      paths,
    );
    return ids.flatMap((id, at) =>
      at > 0 && id !== ids[at - 1] && moves[from + at]?.action === 'commit' ? from + at : [],
    );
  };
  // `git stash` resets to HEAD.
  const stashes = moves.flatMap(({ action, to }, at) => (action === 'reset' && to === moves[at - 1]?.to ? at : []));
  const lastSwitch = moves.findLastIndex(({ action, to }, at) => action === 'checkout' && to !== moves[at - 1]?.to);
  const logs = await commitsChanging(files.devlogPlaces, 0);
  const lastLog = logs.at(-1) ?? 0;
  const resets = moves.flatMap((move, at) => (isDoubtful(move, moves[at - 1]) ? at : []));
  const taskFiles = resets.some((at) => at > lastLog) ? (await files.read('head', true)).names : [];
  const edits = await commitsChanging(
    taskFiles.map((name) => files.locateOr(name)),
    lastLog,
  );
  const isStashedBefore = (at: number, end: number): boolean => stashes.some((each) => each > at && each < end);

  return resets.flatMap((at): Reset[] => {
    const [log, edit] = [logs, edits].map((list) => list.find((each) => each > at));
    if (log !== undefined && !isStashedBefore(at, log)) return [];
    const hasNext = log === undefined && edit !== undefined;
    return [
      {
        undone: toOf(at - 1),
        target: toOf(at),
        next: hasNext ? { commit: toOf(edit), before: toOf(edit - 1) } : undefined,
        hasSwitched: lastSwitch > at,
        isPast: log !== undefined,
        mayBeStashed: isStashedBefore(at, log ?? edit ?? 0),
      },
    ];
  });
}
