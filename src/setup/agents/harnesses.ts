// What differs between the agents that have hooks of their own.

export type AgentName = 'claude' | 'codex' | 'gemini' | 'copilot' | 'cursor';

export type Moment = 'start' | 'before-shell' | 'after-shell' | 'task-created' | 'task-updated' | 'stop' | 'end';

export interface HookEvent {
  name: string;
  moment: Moment;
  /** The tool that it is for. */
  matcher?: string;
  /** In seconds, where the harness's own limit is too short. */
  timeout?: number;
}

/** What a hook has to say. The agent reads `context` or `denial`, and the person `warning`. */
export interface Reply {
  context?: string | undefined;
  denial?: string | undefined;
  warning?: string | undefined;
}

export interface Harness {
  /** The instruction file whose signs show that it is in use, or else a folder. */
  sign: { file: string } | { folder: string };
  hooksFile: string;
  /** Set where the file has a `version`, and lists hooks without groups: the key of a hook's command. */
  flatKey?: 'command' | 'bash';
  events: HookEvent[];
  mcpFile: string;
  /** What git needs first, where the server is not started in the project. */
  mcpArgs?: string[];
  sessionVariable: string;
  /** Only its hooks get that variable, and its shell does not. */
  hidesSession?: boolean;
  /** Its shell runs git with `core.hooksPath` empty. */
  skipsGitHooks?: boolean;
  output(event: string, reply: Reply): object;
  /** The answer to its stop event that makes the agent go on. */
  goOn(reason: string): object;
}

function events(start: string, before: string, after: string, stop: string, end: string, shell: string): HookEvent[] {
  return [
    { name: start, moment: 'start' },
    { name: before, moment: 'before-shell', matcher: shell },
    { name: after, moment: 'after-shell', matcher: shell },
    { name: stop, moment: 'stop' },
    { name: end, moment: 'end' },
  ];
}

const CLAUDE_EVENTS = events('SessionStart', 'PreToolUse', 'PostToolUse', 'Stop', 'SessionEnd', 'Bash');

const decision = ({ denial }: Reply): object =>
  denial ? { permissionDecision: 'deny', permissionDecisionReason: denial } : {};

function claudeOutput(hookEventName: string, reply: Reply): object {
  const hookSpecificOutput = { hookEventName, additionalContext: reply.context, ...decision(reply) };
  return { systemMessage: reply.warning, hookSpecificOutput };
}

/** Codex rejects any other key. */
const block = (reason: string): object => ({ decision: 'block', reason });

export const HARNESSES: Record<AgentName, Harness> = {
  claude: {
    sign: { file: 'CLAUDE.md' },
    hooksFile: '.claude/settings.json',
    // TaskCompleted is left out: it fires before the change, and also when a teammate merely ends its turn.
    events: [
      { name: 'TaskCreated', moment: 'task-created' },
      { name: 'PostToolUse', moment: 'task-updated', matcher: 'TaskUpdate' },
      ...CLAUDE_EVENTS,
      // It comes in place of PostToolUse when a line exits with an error, as `git commit -n && false` does.
      { name: 'PostToolUseFailure', moment: 'after-shell', matcher: 'Bash' },
    ],
    mcpFile: '.mcp.json',
    sessionVariable: 'CLAUDE_CODE_SESSION_ID',
    output: claudeOutput,
    goOn: block,
  },
  codex: {
    // Many tools read AGENTS.md.
    sign: { folder: '.codex/' },
    hooksFile: '.codex/hooks.json',
    events: CLAUDE_EVENTS.map((event) => (event.moment === 'end' ? { ...event, timeout: 3 } : event)),
    mcpFile: '.codex/config.toml',
    sessionVariable: 'CODEX_THREAD_ID',
    output: claudeOutput,
    goOn: block,
  },
  gemini: {
    sign: { file: 'GEMINI.md' },
    hooksFile: '.gemini/settings.json',
    events: events('SessionStart', 'BeforeTool', 'AfterTool', 'AfterAgent', 'SessionEnd', 'run_shell_command'),
    mcpFile: '.gemini/settings.json',
    sessionVariable: 'GEMINI_SESSION_ID',
    hidesSession: true,
    skipsGitHooks: true,
    output: (event, { denial, ...rest }) => ({
      ...claudeOutput(event, rest),
      ...(denial && { decision: 'deny', reason: denial }),
    }),
    goOn: block,
  },
  copilot: {
    sign: { file: '.github/copilot-instructions.md' },
    hooksFile: '.github/hooks/pkb-sync.json',
    flatKey: 'bash',
    // Only under these names does a payload say which event it is.
    events: CLAUDE_EVENTS,
    mcpFile: '.mcp.json',
    sessionVariable: 'COPILOT_AGENT_SESSION_ID',
    // The command line reads the outer keys, and VS Code the inner ones.
    output: (event, reply) => ({ additionalContext: reply.context, ...decision(reply), ...claudeOutput(event, reply) }),
    goOn: (reason) => ({ ...block(reason), hookSpecificOutput: { hookEventName: 'Stop', ...block(reason) } }),
  },
  cursor: {
    sign: { file: '.cursor/rules/pkb-sync.mdc' },
    hooksFile: '.cursor/hooks.json',
    flatKey: 'command',
    events: events('sessionStart', 'preToolUse', 'postToolUse', 'stop', 'sessionEnd', 'Shell'),
    mcpFile: '.cursor/mcp.json',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in
    mcpArgs: ['-C', '${workspaceFolder}'],
    sessionVariable: 'CURSOR_CONVERSATION_ID',
    output: (_, { context, denial }) =>
      denial ? { permission: 'deny', user_message: denial, agent_message: denial } : { additional_context: context },
    goOn: (reason) => ({ followup_message: reason }),
  },
};

export const AGENT_NAMES: AgentName[] = Object.keys(HARNESSES) as AgentName[];
