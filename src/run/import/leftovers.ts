// What another tracker has put in a repository. We change none of it, and only say how to take it out.
import { join, resolve } from 'node:path';
import { attempt } from '../../base/errors.js';
import { listOf, shellQuote } from '../../base/text.js';
import { labelOf, type Tracker } from '../../pkb/import/tracker.js';
import type { Context } from '../context.js';

export interface Leftover {
  place: string;
  /** How to remove it. */
  how: string;
}

const INSTRUCTIONS = 'AGENTS.md CLAUDE.md GEMINI.md .claude/CLAUDE.md .github/copilot-instructions.md .cursorrules';
const SETTINGS = `.claude/settings.json .claude/settings.local.json .mcp.json .cursor/mcp.json .vscode/mcp.json
  .gemini/settings.json .codex/config.toml .gitattributes lefthook.yml .pre-commit-config.yaml`;

export async function leftoversOf({ disk, repo, settings }: Context, tracker: Tracker): Promise<Leftover[]> {
  const config = await settings.matching('^(core\\.hookspath|merge\\..*\\.driver)$');
  const hooksPath = config.get('core.hookspath') ?? '';
  const folders = [join(repo.commonDir, 'hooks'), '.husky', hooksPath || '.husky'].map((it) => resolve(repo.root, it));
  const hooks = [...new Set(folders)].flatMap((folder) =>
    disk.list(folder).flatMap((name) => (/^[a-z][\w-]*(?:\.local)?$/.test(name) ? join(folder, name) : [])),
  );
  const named = `${INSTRUCTIONS} ${SETTINGS}`.split(/\s+/).map((name) => join(repo.root, name));
  const found: Leftover[] = [];
  for (const path of [...hooks, ...named]) {
    const bytes = await attempt(() => disk.read(path, path, true));
    const how = Buffer.isBuffer(bytes) && howToClear(bytes.toString().split('\n'), tracker);
    if (how) found.push({ place: labelOf(repo.root, path), how });
  }
  for (const place of tracker.ownFiles) if (disk.has(join(repo.root, place))) found.push({ place, how: 'delete it' });
  for (const [key, value] of config) {
    const unset = `git config --unset ${shellQuote(key)}`;
    if (key !== 'core.hookspath' && tracker.call.test(value)) found.push({ place: key, how: `run \`${unset}\`` });
    if (key === 'core.hookspath' && tracker.hooksPath?.test(value))
      found.push({ place: 'core.hooksPath', how: `run \`${unset}\`, then \`pkb-sync install\`` });
  }
  return found;
}

function howToClear(lines: string[], { blocks, call }: Tracker): string | null {
  const [spans, loose] = [[], []] as [string[], string[]];
  for (let at = 0; at < lines.length; at++) {
    const start = at;
    const last = blocks.find(([first]) => first.test(lines[start] as string))?.[1];
    const end = last ? lines.findIndex((line, index) => index > start && last.test(line)) : -1;
    if (end >= 0) spans.push(`${start + 1} to ${end + 1}`);
    else if (last || call.test(lines[start] as string)) loose.push(String(start + 1));
    at = Math.max(at, end);
  }
  const steps = [
    ...(spans.length > 0 ? [`delete lines ${spans.join(', ')}`] : []),
    ...(loose.length > 0 ? [`take out its part at ${loose.length > 1 ? 'lines' : 'line'} ${listOf(loose)}`] : []),
  ];
  return steps.join(', and ') || null;
}
