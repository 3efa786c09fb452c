import { applyEdits, type JSONPath, modify } from 'jsonc-parser';
import { messageOf, SyncError } from '../base/errors.js';
import { eolOf, splitBom } from '../base/text.js';
import type { Clone } from '../sync/clone.js';
import { readFile, writeFile } from '../sync/workspace.js';
import { removeWithEmptyFolders } from './instructions.js';

const SETTINGS = '.claude/settings.json';

/** It works in any worktree without npx, and does nothing for a teammate who lacks the tool. */
const COMMAND =
  'run="$(git rev-parse --git-common-dir 2>/dev/null)/pkb-sync/hooks/run"; [ ! -f "$run" ] || sh "$run" hook claude';

const EVENTS: Record<string, { matcher?: string }> = {
  SessionStart: {},
  TaskCreated: {},
  PostToolUse: { matcher: 'TaskUpdate' },
  SessionEnd: {},
};

interface Group {
  hooks?: { command?: string }[];
}

type Hooks = Record<string, Group[] | undefined>;

const isOurs = (hook: { command?: string }): boolean => /pkb-sync.* hook claude/.test(hook?.command ?? '');

/** Edits the JSON in place, so that the rest of the file keeps its layout. */
class Settings {
  private readonly bom: string;
  private json: string;

  constructor(text: string) {
    [this.bom, this.json] = splitBom(text);
  }

  get text(): string {
    return this.bom + this.json;
  }

  get value(): { hooks?: Hooks } {
    try {
      const value = JSON.parse(this.json);
      const isObject = (each: unknown): boolean => typeof each === 'object' && each !== null && !Array.isArray(each);
      if (isObject(value) && isObject(value.hooks ?? {}) && Object.values(value.hooks ?? {}).every(Array.isArray))
        return value;
      throw new Error('"hooks" must hold a list for each event');
    } catch (error) {
      throw new SyncError(
        'unreadable',
        `${SETTINGS} cannot be read: ${messageOf(error)}.`,
        'Correct it, then try again.',
      );
    }
  }

  set(path: JSONPath, value: unknown): void {
    const indent = /^[ \t]+/m.exec(this.json)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: eolOf(this.json) };
    this.json = applyEdits(this.json, modify(this.json, path, value, { formattingOptions }));
  }
}

export function addClaudeHooks(clone: Clone): string[] {
  const old = readFile(clone, SETTINGS);
  const settings = new Settings(old?.trim() ? old : '{}\n');
  for (const [event, group] of Object.entries(EVENTS)) {
    if (settings.value.hooks?.[event]?.some((each) => each?.hooks?.some(isOurs))) continue;
    settings.set(['hooks', event, -1], { ...group, hooks: [{ type: 'command', command: COMMAND }] });
  }
  if (settings.text === old) return [];
  writeFile(clone, SETTINGS, settings.text);
  return [`Added our hooks to ${SETTINGS}`];
}

export function removeClaudeHooks(clone: Clone): string[] {
  const old = readFile(clone, SETTINGS);
  if (!old?.includes('hook claude')) return [];
  const settings = new Settings(old);
  for (const [event, groups = []] of Object.entries(settings.value.hooks ?? {})) {
    if (!groups.some((group) => group?.hooks?.some(isOurs))) continue;
    const kept = groups.flatMap((group) => {
      const hooks = group?.hooks?.filter((hook) => !isOurs(hook));
      return hooks?.length === 0 ? [] : [{ ...group, hooks }];
    });
    settings.set(['hooks', event], kept.length > 0 ? kept : undefined);
  }
  if (settings.text === old) return [];
  if (Object.keys(settings.value.hooks ?? {}).length === 0) settings.set(['hooks'], undefined);
  if (Object.keys(settings.value).length === 0) removeWithEmptyFolders(clone, SETTINGS);
  else writeFile(clone, SETTINGS, settings.text);
  return [`Took our hooks out of ${SETTINGS}`];
}
