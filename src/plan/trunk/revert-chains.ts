// What reverts, and reverts of those, leave of the commits in a history.
import { groupBy } from '../../base/collections.js';
import { quotedAsReverted, withoutNumber } from './reverts.js';

interface CommitNode {
  sha: string;
  parents: string[];
  subject: string;
}

export interface Revert {
  commit: string;
  targets: string[];
}

export interface Outcome {
  /** By commit: the revert that undid it, and the last of the chain, which is another after two more reverts. */
  undone: Map<string, Record<'first' | 'last', string>>;
  /** Commits whose reverts were undone in turn. */
  restored: Set<string>;
}

/** The `nodes` come newest first, with no parent before its child. */
export class RevertChains {
  private readonly places: Map<string, number>;
  private readonly titled: Map<string, CommitNode[]>;

  constructor(private readonly nodes: CommitNode[]) {
    this.places = new Map(nodes.map(({ sha }, at) => [sha, at]));
    this.titled = groupBy(nodes, ({ subject }) => withoutNumber(subject));
  }

  node(commit: string): CommitNode | undefined {
    return this.nodes[this.places.get(commit) ?? -1];
  }

  /** False also where either is not here. */
  isOlder(commit: string, than: string): boolean {
    return (this.places.get(commit) ?? -1) > (this.places.get(than) ?? Infinity);
  }

  /** The older commits with the title that a revert quotes, newest first. */
  quotedBy(revert: string): string[] {
    const title = quotedAsReverted(this.node(revert)?.subject ?? '');
    return (this.titled.get(title ?? '\n') ?? []).flatMap(({ sha }) => (this.isOlder(sha, revert) ? sha : []));
  }

  /** `reverts` come newest first. */
  outcome(reverts: Revert[]): Outcome {
    const undone: Outcome['undone'] = new Map();
    const restoredBy = new Map<string, string>();
    for (const { commit, targets } of reverts) {
      const lifted = undone.get(commit);
      for (const each of targets.flatMap((target) => this.broughtBy(target)))
        if (lifted) restoredBy.set(each, restoredBy.get(each) ?? lifted.last);
        else if (!undone.has(each)) undone.set(each, { first: commit, last: restoredBy.get(commit) ?? commit });
    }
    return { undone, restored: new Set([...restoredBy.keys()].filter((commit) => !undone.has(commit))) };
  }

  /** The commit, and all that it merged. */
  private broughtBy(commit: string): string[] {
    const [first = '', ...others] = this.node(commit)?.parents ?? [];
    const [had, pending, found] = [new Set([first]), new Set(others), [commit]];
    for (let at = this.places.get(commit) ?? 0; pending.size > 0 && at < this.nodes.length; at++) {
      const { sha, parents } = this.nodes[at] as CommitNode;
      const isBrought = pending.delete(sha) && !had.has(sha);
      if (isBrought) found.push(sha);
      for (const parent of isBrought || had.has(sha) ? parents : []) (isBrought ? pending : had).add(parent);
    }
    return found;
  }
}
