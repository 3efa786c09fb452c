import { attempt, SyncError } from '../base/errors.js';
import { type MarkResult, mark } from '../commands/mark.js';
import { rowOfNativeTask } from '../plan/native-tasks.js';
import { type CloneOptions, withClone } from '../sync/clone.js';
import { COMMIT_PATIENCE_MS } from '../sync/post-commit.js';
import { retryWaiting } from '../sync/retry.js';
import { readConfig, withWorkspace } from '../sync/workspace.js';
import { contextWithText } from './context-text.js';
import { NativeLinks } from './native-links.js';

/** The fields that we read. The input is not ours, so each may be missing or of another type. */
interface ClaudeEvent {
  hook_event_name?: unknown;
  session_id?: unknown;
  cwd?: unknown;
  task_id?: unknown;
  task_subject?: unknown;
  task_description?: unknown;
  tool_name?: unknown;
  tool_input?: { taskId?: unknown; status?: unknown; subject?: unknown; description?: unknown };
  tool_response?: { success?: unknown; error?: unknown };
}

export type HookOutcome = { context: string } | { marked: MarkResult } | null;

/** Claude Code gives SessionEnd 1.5 s, which must also cover Node's start. */
const SESSION_END_PATIENCE_MS = 900;

export async function handleClaudeEvent(input: string, given: CloneOptions): Promise<HookOutcome> {
  const event: ClaudeEvent = JSON.parse(input) ?? {};
  const text = (value: unknown): string | undefined =>
    typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
  const session = text(event.session_id);
  // The agent's shell commands get this variable, so both name the session alike.
  if (session) process.env.CLAUDE_CODE_SESSION_ID = session;
  const options = { ...given, cwd: text(event.cwd) ?? given.cwd };
  const isSetUp = await attempt(() => withClone(options, async (clone) => readConfig(clone) !== null));
  if (isSetUp instanceof SyncError && isSetUp.kind !== 'usage') throw isSetUp;
  if (isSetUp !== true) return null;
  const list = process.env.CLAUDE_CODE_TASK_LIST_ID || session || '';
  const withLinks = <T>(work: (links: NativeLinks) => T): Promise<T> =>
    withClone(options, async (clone) => work(new NativeLinks(clone, list)));

  switch (event.hook_event_name) {
    case 'SessionStart':
      await withLinks((links) => links.forgetOld());
      return { context: (await contextWithText(options)).text };
    case 'TaskCreated': {
      const task = text(event.task_id);
      if (task)
        await withLinks((links) =>
          links.set(task, {
            description: rowOfNativeTask(event.task_description),
            subject: rowOfNativeTask(event.task_subject),
          }),
        );
      return null;
    }
    case 'PostToolUse': {
      const { taskId, status, subject, description } = event.tool_input ?? {};
      const task = text(taskId);
      if (
        event.tool_name !== 'TaskUpdate' ||
        !task ||
        event.tool_response?.success === false ||
        event.tool_response?.error
      )
        return null;
      const row = await withLinks((links) => {
        if (subject !== undefined) links.set(task, { subject: rowOfNativeTask(subject) });
        if (description !== undefined) links.set(task, { description: rowOfNativeTask(description) });
        if (status === 'deleted') links.set(task, { description: null, subject: null });
        return status === 'completed' ? links.get(task) : null;
      });
      return row === null
        ? null
        : { marked: await mark('done', { ...options, task: row, byIdOnly: true, patience: COMMIT_PATIENCE_MS }) };
    }
    case 'SessionEnd':
      await withWorkspace({ ...options, patience: SESSION_END_PATIENCE_MS }, retryWaiting);
      return null;
    default:
      // TaskCompleted lands here: it fires before the change, and also when a teammate merely ends its turn.
      return null;
  }
}
