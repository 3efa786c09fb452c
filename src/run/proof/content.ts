import { devlogsOf } from '../../config/config.js';
import { patternsOf, policyOf } from '../../config/task-files.js';
import { devlogMatcher } from '../../devlog/path.js';
import type { Content } from '../../plan/proof/passes.js';
import type { Context } from '../context.js';

/** Task files and devlogs are no part of the content, since a tick changes them after its check has run. */
export function isBookkeeping({ config, files }: Context): (path: string) => boolean {
  const devlogs = devlogsOf(config).flatMap((name) => [name, files.locateOr(name)].map(devlogMatcher));
  const targets = new Set(patternsOf(config).map((name) => files.locateOr(name)));
  return (path) => Boolean(policyOf(config, path)) || targets.has(path) || devlogs.some((each) => each.test(path));
}

/** HEAD is asked for anew, since a check may commit. */
export async function workContent(context: Context): Promise<Content & { untracked: string[] }> {
  const [base, found] = await Promise.all([
    context.commits.resolve('HEAD'),
    context.contents.ofWorkTree(isBookkeeping(context)),
  ]);
  return { base, ...found };
}
