import { existsSync, readFileSync } from 'node:fs';
import { groupBy } from '../base/collections.js';
import { SyncError } from '../base/errors.js';
import { printable, shellQuote } from '../base/text.js';
import { agentContext, CONTEXT_PATIENCE_MS } from '../commands/context.js';
import { gitCalls } from '../plan/checkpoint/git-calls.js';
import { COMMIT_PATIENCE_MS } from '../run/checkpoint/post-commit.js';
import { doErrands } from '../run/completion/errands.js';
import { reconcile } from '../run/completion/reconcile.js';
import { type Context, type RunOptions, withContext } from '../run/context.js';
import { VIA_ALIAS } from '../run/invocation.js';
import { hasAlias } from '../setup/agents/alias.js';
import { type AgentName, HARNESSES, type Harness, type Moment } from '../setup/agents/harnesses.js';
import { hasOwnHooks } from '../setup/agents/settings.js';
import { scriptsFolder } from '../setup/program.js';
import { type AgentEvent, folderOf, momentOf, senderOf, sessionOf, text } from './agent-event.js';
import { afterShell, beforeShell, type News, needsCatchingUp, needsGate } from './agent-shell.js';
import { beforeStop, mayHoldStop } from './agent-stop.js';
import { followTaskUpdate, nativeLinks, noteHooksRun, rememberTask } from './claude-tasks.js';
import { describeError, runnable, warn } from './diagnostics.js';
import { STDOUT, write } from './output.js';

/** How long the PKB may take, in milliseconds. A session's end gets 1.5 s from Claude Code, Node's start included. */
const PATIENCE: Partial<Record<Moment, number>> = {
  start: CONTEXT_PATIENCE_MS,
  'task-updated': COMMIT_PATIENCE_MS,
  'after-shell': COMMIT_PATIENCE_MS,
  stop: CONTEXT_PATIENCE_MS,
  end: 900,
};

interface Job {
  cwd: string;
  run(context: Context): Promise<News>;
}

/** Always exits with 0: any other code could stop the agent's tool call. */
export async function agentHook(named: AgentName, options: RunOptions): Promise<void> {
  let event: AgentEvent;
  try {
    event = JSON.parse(readFileSync(0, 'utf8')) ?? {};
  } catch {
    return warn(['The event on standard input is not JSON, so it was ignored.']);
  }
  const agent = senderOf(named, event);
  const [harness, moment] = [HARNESSES[agent], momentOf(agent, event)];
  if (!moment || (moment === 'stop' && !mayHoldStop(event))) return;
  const session = sessionOf(event);
  // So that the hook and the agent's shell commands name the session alike.
  if (session) process.env[harness.sessionVariable] = session;
  const news: News[] = [];
  for (const { cwd, run } of jobsFor(harness, moment, event, options.cwd).filter((job) => existsSync(job.cwd))) {
    let isOpen = false;
    await withContext({ ...options, cwd, patience: PATIENCE[moment] }, async (context) => {
      isOpen = true;
      if (!context.hasConfig || (agent !== named && (await hasOwnHooks(context, agent)))) return;
      // A command may lead into a clone where pkb-sync is not installed.
      if (moment.endsWith('shell') && !context.disk.has(scriptsFolder(context))) return;
      if (moment !== 'end' && (await hasAlias(context))) process.env[VIA_ALIAS] = '1';
      news.push(await run(context));
    }).catch((error) => {
      // The agent may be working outside any repository.
      if (!isOpen && error instanceof SyncError && error.kind === 'usage') return;
      const isDenied = isOpen && moment === 'before-shell';
      const lead = isDenied ? 'the push could not be checked, so it is refused (PKB_SYNC=0 skips the check). ' : '';
      news.push({ isDenied, warnings: [lead + describeError(error)] });
    });
  }
  await answer(agent, moment, String(event.hook_event_name), news);
}

function jobsFor(harness: Harness, moment: Moment, event: AgentEvent, fallback: string | undefined): Job[] {
  if (moment !== 'before-shell' && moment !== 'after-shell')
    return [{ cwd: folderOf(event, fallback), run: (context) => followSession(context, harness, moment, event) }];
  const [isWanted, handle] = moment === 'before-shell' ? [needsGate, beforeShell] : [needsCatchingUp, afterShell];
  const byFolder = groupBy(gitCalls(text(event.tool_input?.command) ?? ''), ({ folder }) =>
    folderOf(event, fallback, folder),
  );
  return [...byFolder].flatMap(([cwd, all]) => {
    const calls = all.filter((call) => (harness.skipsGitHooks || call.skipsHooks) && !call.isOff && isWanted(call));
    return calls.length > 0 ? [{ cwd, run: (context: Context) => handle(context, calls, all) }] : [];
  });
}

async function followSession(context: Context, harness: Harness, moment: Moment, event: AgentEvent): Promise<News> {
  if (moment === 'stop') return beforeStop(context);
  if (moment === 'task-updated') return { warnings: await followTaskUpdate(context, event) };
  if (moment === 'task-created') rememberTask(context, event);
  if (moment === 'end') await doErrands(context, Date.now() + (context.options.patience ?? 0));
  if (moment === 'end') await reconcile(context, await context.files.read('work'), { waiting: 'all' });
  if (moment !== 'start') return {};
  nativeLinks(context, event).forgetOld();
  if (harness === HARNESSES.claude) noteHooksRun(context, event);
  context.pkb?.acceptOldCopy();
  const lines = [(await agentContext.run(context, {})).text];
  const session = sessionOf(event);
  if (session && harness.hidesSession && !context.env.AOPS_SESSION_ID)
    lines.push(`To claim a task for this session, add \`--session ${shellQuote(session)}\` to \`pull\`.`);
  return { lines };
}

/** No harness shows the standard error of a hook that succeeds. */
async function answer(agent: AgentName, moment: Moment, event: string, news: News[]): Promise<void> {
  const warnings = news.flatMap((each) => each.warnings ?? []).map((each) => `pkb-sync: ${printable(runnable(each))}`);
  const said = [...news.flatMap(({ lines = [] }) => lines), ...warnings].join('\n');
  const warning = warnings.join('\n') || undefined;
  if (said === '') return;
  const [harness, isDenied] = [HARNESSES[agent], news.some((each) => each.isDenied)];
  const reply = isDenied ? { denial: said, warning } : { context: said, warning };
  const takesContext = moment !== 'end' && moment !== 'task-created' && moment !== 'stop';
  const output = takesContext
    ? harness.output(event, reply)
    : isDenied
      ? harness.goOn(said)
      : { systemMessage: warning };
  await write(STDOUT, `${JSON.stringify(output)}\n`);
}
