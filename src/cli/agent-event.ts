import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { type AgentName, HARNESSES, type Moment } from '../setup/agents/harnesses.js';

/** The fields that we read. The input is not ours, so each may be missing or of another type. */
export interface AgentEvent {
  hook_event_name?: unknown;
  session_id?: unknown;
  conversation_id?: unknown;
  cursor_version?: unknown;
  timestamp?: unknown;
  transcript_path?: unknown;
  permission_mode?: unknown;
  stop_hook_active?: unknown;
  stop_reason?: unknown;
  /** Cursor's, at a stop: how the turn ended, and how often a hook has made it go on. */
  status?: unknown;
  loop_count?: unknown;
  cwd?: unknown;
  workspace_roots?: unknown[];
  task_id?: unknown;
  task_subject?: unknown;
  task_description?: unknown;
  tool_name?: unknown;
  tool_input?: Record<string, unknown>;
  tool_response?: { success?: unknown; error?: unknown };
}

export function text(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

/** Cursor and Copilot also run the hooks in Claude Code's settings. */
export function senderOf(named: AgentName, event: AgentEvent): AgentName {
  if (named !== 'claude') return named;
  if (event.cursor_version !== undefined) return 'cursor';
  // Copilot names a transcript only at a stop.
  const isCopilots = event.transcript_path === undefined || event.stop_reason !== undefined;
  return event.timestamp !== undefined && isCopilots ? 'copilot' : named;
}

export function momentOf(agent: AgentName, event: AgentEvent): Moment | undefined {
  const named = HARNESSES[agent].events.filter(({ name }) => name === event.hook_event_name);
  // A harness may have several names for its shell.
  return (named.find(({ matcher }) => matcher === event.tool_name) ?? named.at(-1))?.moment;
}

export const sessionOf = (event: AgentEvent): string | undefined => text(event.conversation_id ?? event.session_id);

/** Where the event's command starts, or the folder that it goes `within` from there. */
export function folderOf(event: AgentEvent, fallback = '.', within = '.'): string {
  const { dir_path, working_directory, workdir } = event.tool_input ?? {};
  return resolve(
    text(event.cwd) || text(event.workspace_roots?.[0]) || fallback,
    text(dir_path ?? working_directory ?? workdir) ?? '.',
    within.replace(/^~(?=\/|$)/, homedir()),
  );
}
