import type { Finding } from '../../plan/drift/finding.js';
import { waiversIn } from '../../plan/drift/trailers.js';
import type { Context } from '../context.js';

/** How many of the last commits with a waiver are looked at. */
const RECENT_WAIVERS = 50;

/**
 * Leaves out what a trailer waived in a commit that has been pushed or squashed since. As with any waiver,
 * that ends when the task's state changes. A waiver of a whole kind holds for the tasks that its commit changed.
 */
export async function withoutPastWaivers(
  { commits, trunk }: Context,
  tip: string,
  findings: Finding[],
): Promise<Finding[]> {
  // An unproved tick looks for its own waiver, which must come with that tick.
  const mayBeWaived = ({ pkbId, kind }: Finding): boolean =>
    pkbId !== null && kind !== 'unverified' && kind !== 'unreachable';
  if (!findings.some(mayBeWaived)) return findings;
  const waived = new Set<Finding>();
  for (const { commit, message } of await commits.mentioning(tip, ['PKB-Waive:'], RECENT_WAIVERS)) {
    const keys = waiversIn(message);
    for (const finding of findings.filter(mayBeWaived)) {
      const id = finding.pkbId as string;
      const stampAt = async (at: string | null): Promise<string> =>
        (await trunk.treeAt(at))?.link(id)?.task.state ?? 'deleted';
      if ((!keys.has(id) && !keys.has(finding.kind)) || (await stampAt(commit)) !== finding.stamp) continue;
      if (keys.has(id) || (await stampAt(await commits.resolve(`${commit}^`))) !== finding.stamp) waived.add(finding);
    }
  }
  return findings.filter((finding) => !waived.has(finding));
}
