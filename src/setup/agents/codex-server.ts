// Our MCP server in Codex's config.toml.
import { putBlock, takeBlock } from '../../base/marked-block.js';
import { eolOf } from '../../base/text.js';

/** Codex gives a server little more than HOME and PATH, unless `env_vars` names the rest. */
const VARIABLES = [
  // Where the PKB is, and who the session is.
  'PKB_SYNC_PKB PKB_MCP_URL PKB_MCP_TOOL_PREFIX ACA_DATA AOPS_SESSION_ID AOPS_SESSION_STATE_DIR',
  'XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME',
  // How to sign in. `gh` and git's credential helpers reach the keyring through D-Bus.
  'PKB_MCP_TOKEN GH_TOKEN GITHUB_TOKEN GH_ENTERPRISE_TOKEN GITHUB_ENTERPRISE_TOKEN GH_HOST GITHUB_API_URL GH_CONFIG_DIR',
  'SSH_AUTH_SOCK GIT_SSH GIT_SSH_COMMAND GIT_CONFIG_GLOBAL DBUS_SESSION_BUS_ADDRESS',
  // How to get there.
  'HTTPS_PROXY https_proxy HTTP_PROXY http_proxy NO_PROXY no_proxy NODE_EXTRA_CA_CERTS',
].flatMap((names) => names.split(' '));

const BLOCK = /# pkb-sync:begin[^\n]*\n[\s\S]*?# pkb-sync:end[^\n]*(?:\n|$)/;
const ARGS = 'args = ["pkb-sync", "mcp"]';
const ENV_VARS = `env_vars = [${VARIABLES.map((name) => `"${name}"`).join(', ')}]`;
const SERVER = `# pkb-sync:begin\n[mcp_servers.pkb-sync]\ncommand = "git"\n${ARGS}\n${ENV_VARS}\n# pkb-sync:end\n`;
/** An entry for us, or an inline table, which no header may add to. */
const CLASH = /^\s*(?:(?:\[?\s*["']?mcp_servers["']?\s*\.\s*)?["']?pkb-sync["']?\s*[=.\]]|["']?mcp_servers["']?\s*=)/m;

/** The user's own entry stays as it is, and so does whatever they added to ours. */
export function withCodexServer(text: string): string {
  const block = BLOCK.exec(text);
  if (!block) return CLASH.test(text) ? text : putBlock(text, BLOCK, SERVER);
  // Our table runs to the next header, past the end of the block. TOML allows no key twice.
  const table = text.slice(block.index).split(/^\s*\[/m, 2)[1] ?? '';
  if (/^\s*["']?env_vars\b/m.test(table)) return text;
  return text.replace(BLOCK, (old) =>
    old.replace(/^args = \["pkb-sync", "mcp"\](?=\r?$)/m, ARGS + eolOf(text) + ENV_VARS),
  );
}

export function withoutCodexServer(text: string): string {
  return takeBlock(text, BLOCK);
}
