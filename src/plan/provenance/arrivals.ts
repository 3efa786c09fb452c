// How each commit came into a history: on its main line, or with a merge.
import { escapeRegExp } from '../../base/text.js';

interface Node {
  sha: string;
  parents: string[];
  subject: string;
}

export interface Arrival {
  /** The first of the tips that leads to it. */
  tip: string;
  /** The nearest merge of a branch that held it. Null on the tip's own line. */
  merge: string | null;
}

/**
 * A merge that only brings a branch up to date, with the trunk or with its own remote. What it brings is everybody's
 * work, so its tasks say nothing of any one commit. Only git's own subject for it shows which way it went.
 */
export function isUpdate({ subject }: Pick<Node, 'subject'>, trunk: string): boolean {
  const source = `(?:branch |remote-tracking branch '(?:refs/remotes/)?[^/]+/|origin/)?'?${escapeRegExp(trunk)}'?`;
  if (new RegExp(`^Merge ${source}(?: of | into |$)`).test(subject)) return true;
  const [, pulled, into] =
    /^Merge branch '(\S+)' of \S+ into (\S+)$/.exec(subject) ??
    /^Merge remote-tracking branch '(?:refs\/remotes\/)?[^/]+\/(\S+)' into (\S+)$/.exec(subject) ??
    [];
  return pulled !== undefined && pulled === into;
}

/** The trunk's tips come first, so that no branch is taken to have brought what the trunk had. */
export function arrivalsIn(graph: Node[], tips: string[], trunk: string): Map<string, Arrival> {
  const nodes = new Map(graph.map((node) => [node.sha, node]));
  const arrivals = new Map<string, Arrival>();
  /** The next is last. Older merges go before newer ones, and each with all that it brought. */
  const lines = tips.toReversed().map((tip): [string, Arrival] => [tip, { tip, merge: null }]);
  for (let line = lines.pop(); line; line = lines.pop()) {
    const [end, arrival] = line;
    for (let node = nodes.get(end); node && !arrivals.has(node.sha); node = nodes.get(node.parents[0] ?? '')) {
      arrivals.set(node.sha, arrival);
      for (const side of node.parents.slice(1))
        lines.push([side, isUpdate(node, trunk) ? arrival : { tip: arrival.tip, merge: node.sha }]);
    }
  }
  return arrivals;
}
