import { SyncError } from '../../base/errors.js';

export type Server = { url: URL } | { command: string };

export function serverAt(location: string): Server {
  const command = /^stdio:\s*(\S.*)$/is.exec(location)?.[1];
  if (command) return { command };
  const url = URL.canParse(location) ? new URL(location) : null;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return { url };
  const problem = url?.username || url?.password ? 'holds a user name or password' : 'is not one that we can use';
  const next = 'Give a folder, an http(s):// URL (with any token in PKB_MCP_TOKEN), or stdio:<command line>.';
  throw new SyncError('unreachable', `The PKB location ${serverLabel(location)} ${problem}.`, next);
}

/** The location without the parts that may hold a secret. */
export function serverLabel(location: string): string {
  if (/^stdio:/i.test(location)) return location.replace(/(\w*(?:token|secret|key|password)\w*[= ])\S+/gi, '$1…');
  return location.replace(/\/\/[^/]*@/, '//').replace(/[?#].*/, '');
}
