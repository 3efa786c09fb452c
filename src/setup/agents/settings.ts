// Our hooks and our MCP server, in each agent's project settings.
import { join, relative } from 'node:path';
import { followLinks, isInside } from '../../base/paths.js';
import type { Context } from '../../run/context.js';
import { withCodexServer, withoutCodexServer } from './codex-server.js';
import { AGENT_NAMES, type AgentName, HARNESSES } from './harnesses.js';
import { isInUse } from './instructions.js';
import { type HookEntry, JsonSettings } from './json-settings.js';

const SERVER = 'pkb-sync';
const SERVER_ARGS = ['pkb-sync', 'mcp'];

/** It works in any worktree without npx, and does nothing for a teammate who lacks the tool. */
const scriptFor = (agent: AgentName): string =>
  `run="$(git rev-parse --git-common-dir 2>/dev/null)/pkb-sync/hooks/run"; [ ! -f "$run" ] || sh "$run" hook ${agent}`;

/** Codex runs it in the user's shell, which may be fish. Copilot runs Claude Code's in PowerShell, and denies a call whose hook fails. */
const commandFor = (agent: AgentName): string => `sh -c '${scriptFor(agent)}'; exit 0`;

/** Windows has no sh on its PATH, but git runs the alias in its own. */
const powershellFor = (agent: AgentName): string =>
  `if ((git config alias.pkb-sync) -like '*pkb-sync/hooks/run*') { git pkb-sync hook ${agent} }; exit 0`;

const OUR_COMMAND = new RegExp(`pkb-sync.* hook (?:${AGENT_NAMES.join('|')})`);
const isOurs = (hook: HookEntry): boolean => OUR_COMMAND.test(String(hook?.command ?? hook?.bash));
const hooksIn = (entry: HookEntry): HookEntry[] => (Array.isArray(entry?.hooks) ? entry.hooks : [entry]);

function addHooks(name: string, text: string, agent: AgentName): string {
  const { events, flatKey } = HARNESSES[agent];
  // Version 0.2.0 wrote the bare script.
  const renewed = text.replaceAll(JSON.stringify(scriptFor(agent)), () => JSON.stringify(commandFor(agent)));
  const settings = new JsonSettings(name, text.trim() ? renewed : '{}\n');
  if (flatKey && settings.value.version === undefined) settings.add(['version'], 1);
  for (const { name: event, matcher, timeout } of events) {
    const ours = settings.value.hooks?.[event]?.filter((entry) => hooksIn(entry).some(isOurs)) ?? [];
    if (ours.some((entry) => !matcher || !entry.matcher || entry.matcher === '*' || entry.matcher.includes(matcher)))
      continue;
    const hook = { type: 'command', [flatKey ?? 'command']: commandFor(agent), timeout };
    settings.push(['hooks', event], flatKey ? { matcher, ...hook } : { matcher, hooks: [hook] });
  }
  for (const [event, entries] of Object.entries(settings.value.hooks ?? {}))
    for (const [at, entry] of entries.entries())
      if (entry?.bash === commandFor(agent) && entry.powershell === undefined)
        settings.add(['hooks', event, at, 'powershell'], powershellFor(agent));
  return settings.text;
}

/** A server of that name which the user has set up stays as it is. */
function addServer(name: string, text: string, agent: AgentName): string {
  if (name.endsWith('.toml')) return withCodexServer(text);
  const settings = new JsonSettings(name, text.trim() ? text : '{}\n');
  const args = [...(HARNESSES[agent].mcpArgs ?? []), ...SERVER_ARGS];
  if (settings.value.mcpServers?.[SERVER] === undefined) settings.add(['mcpServers', SERVER], { command: 'git', args });
  return settings.text;
}

/** Empty when nothing of the user's is left. */
function withoutOurs(name: string, text: string): string {
  if (name.endsWith('.toml')) return withoutCodexServer(text);
  const settings = new JsonSettings(name, text);
  const { hooks = {}, mcpServers } = settings.value;
  const { command, args } = mcpServers?.[SERVER] ?? {};
  if (command === 'git' && String(args).endsWith(String(SERVER_ARGS))) settings.remove(['mcpServers', SERVER]);
  for (const [event, entries] of Object.entries(hooks)) {
    // From the end, so that the indexes stay true.
    for (const [at, entry] of [...entries.entries()].reverse()) {
      const own = hooksIn(entry);
      if (own.length > 0 && own.every(isOurs)) settings.remove(['hooks', event, at]);
      else if (own.some(isOurs)) settings.remove(['hooks', event, at, 'hooks', own.findIndex(isOurs)]);
    }
  }
  return /^\s*\{\s*(?:"version":\s*1\s*)?\}\s*$/.test(settings.text) ? '' : settings.text;
}

function isUsed(context: Context, agent: AgentName): boolean {
  const { sign } = HARNESSES[agent];
  return 'file' in sign ? isInUse(context, sign.file) : context.disk.has(join(context.repo.root, sign.folder));
}

/** Writes nothing unless every file can be read. */
export async function addAgentSettings(context: Context): Promise<{ changes: string[]; warnings: string[] }> {
  const texts = new Map<string, string>();
  const [changes, warnings] = [[] as string[], new Set<string>()];
  const edit = async (path: string, what: string, agent: AgentName, add: typeof addHooks): Promise<void> => {
    // Agents often share one file through links.
    const target = followLinks(join(context.repo.root, path));
    if (!isInside(context.repo.root, target))
      return void warnings.add(`${path} is a link that leads out of the repository, so it was left alone.`);
    const name = relative(context.repo.root, target);
    const old = texts.get(name) ?? (await context.checkout.readText(name)) ?? '';
    const text = add(name, old, agent);
    if (text === old) return;
    texts.set(name, text);
    changes.push(`Added ${what} to ${name}`);
  };
  for (const agent of AGENT_NAMES.filter((each) => isUsed(context, each))) {
    await edit(HARNESSES[agent].hooksFile, 'our hooks', agent, addHooks);
    await edit(HARNESSES[agent].mcpFile, 'our MCP server', agent, addServer);
  }
  for (const [name, text] of texts) await context.checkout.writeWork(name, text);
  if (texts.has(HARNESSES.codex.hooksFile))
    warnings.add('Codex runs a new or changed hook only once you trust it. Open /hooks there.');
  return { changes, warnings: [...warnings] };
}

export async function removeAgentSettings({ checkout, repo }: Context): Promise<string[]> {
  const names = [...new Set(Object.values(HARNESSES).flatMap(({ hooksFile, mcpFile }) => [hooksFile, mcpFile]))];
  const changes: string[] = [];
  for (const name of names.filter((each) => isInside(repo.root, followLinks(join(repo.root, each))))) {
    const old = await checkout.readText(name);
    if (!old?.includes('pkb-sync')) continue;
    const text = withoutOurs(name, old);
    if (text === old) continue;
    await (text === '' ? checkout.removeWork(name) : checkout.writeWork(name, text));
    changes.push(`Took our ${OUR_COMMAND.test(old) ? 'hooks' : 'MCP server'} out of ${name}`);
  }
  return changes;
}

export async function hasOwnHooks({ checkout }: Context, agent: AgentName): Promise<boolean> {
  return OUR_COMMAND.test((await checkout.readText(HARNESSES[agent].hooksFile)) ?? '');
}
