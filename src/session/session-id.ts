import { hostname } from 'node:os';
import { basename } from 'node:path';
import { digest } from '../base/ids.js';
import { oneLine, slug } from '../base/text.js';

export function sessionId(worktree: string, flag?: string): string {
  const { AOPS_SESSION_ID, GEMINI_SESSION_ID, CLAUDE_CODE_SESSION_ID } = process.env;
  const given = [flag, AOPS_SESSION_ID, GEMINI_SESSION_ID, CLAUDE_CODE_SESSION_ID]
    .map((id) => oneLine(id ?? ''))
    .find(Boolean);
  return given ?? `worktree-${slug(basename(worktree), 30)}-${digest(hostname() + worktree).slice(0, 8)}`;
}
