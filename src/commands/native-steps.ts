import type { Context } from '../run/context.js';
import { NativeLinks } from '../store/native-links.js';
import { type NativeList, nativeTaskSteps } from '../view/native-tasks.js';

type Pulled = Pick<NativeList, 'nativeTasks' | 'replaced'>;

/** Of the agents' shells, only Claude Code's belongs to a list that we can follow. Any MCP client may have one. */
export function nativeSteps(context: Context, pulled: Pulled, via: 'shell' | 'tool'): { nativeSteps?: string[] } {
  const { disk, env, sharedState } = context;
  const session = env.CLAUDE_CODE_SESSION_ID;
  if (via === 'shell' && !session) return {};
  const isFollowed = session !== undefined && new NativeLinks(disk, sharedState, session).isFollowed();
  const command = via === 'shell' ? context.invocation : null;
  return { nativeSteps: nativeTaskSteps({ ...pulled, isFollowed, command }) };
}
