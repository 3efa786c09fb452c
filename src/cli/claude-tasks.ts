// Claude Code's own task list.
import { ifPossible } from '../base/errors.js';
import { shellQuote } from '../base/text.js';
import { mark } from '../commands/mark.js';
import { rowOfNativeTask } from '../plan/claims/native-tasks.js';
import type { Context } from '../run/context.js';
import { NativeLinks } from '../store/native-links.js';
import { echoFailures } from '../view/sync.js';
import { type AgentEvent, sessionOf, text } from './agent-event.js';

export function nativeLinks({ disk, sharedState, env }: Context, event: AgentEvent): NativeLinks {
  return new NativeLinks(disk, sharedState, env.CLAUDE_CODE_TASK_LIST_ID || sessionOf(event) || '');
}

/** So that `pull` knows that this session's completions reach us. */
export function noteHooksRun({ disk, sharedState }: Context, event: AgentEvent): void {
  const session = sessionOf(event);
  if (session) ifPossible(() => new NativeLinks(disk, sharedState, session).markFollowed());
}

export function rememberTask(context: Context, event: AgentEvent): void {
  const task = text(event.task_id);
  if (task)
    nativeLinks(context, event).set(task, {
      description: rowOfNativeTask(event.task_description),
      subject: rowOfNativeTask(event.task_subject),
    });
}

/** Gives back warnings. */
export async function followTaskUpdate(context: Context, event: AgentEvent): Promise<string[]> {
  const { taskId, status, subject, description } = event.tool_input ?? {};
  const [task, links] = [text(taskId), nativeLinks(context, event)];
  if (!task || event.tool_response?.success === false || event.tool_response?.error) return [];
  if (subject !== undefined) links.set(task, { subject: rowOfNativeTask(subject) });
  if (description !== undefined) links.set(task, { description: rowOfNativeTask(description) });
  if (status === 'deleted') links.set(task, { description: null, subject: null });
  const row = status === 'completed' ? links.get(task) : null;
  if (row === null) return [];
  if (event.permission_mode === 'plan')
    return [
      `${row} was not marked done, since this is plan mode. Once its work is done, run \`pkb-sync done ${shellQuote(row)}\`.`,
    ];
  const { warnings, echoes } = await mark(context, 'done', { task: row }, true);
  return [...warnings, ...echoFailures(echoes)];
}
