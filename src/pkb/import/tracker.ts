// What each tracker's reader provides, and what the readers share.
import { statSync } from 'node:fs';
import { basename, relative, sep } from 'node:path';
import type { Disk } from '../../base/disk.js';
import { SyncError } from '../../base/errors.js';
import { isInside } from '../../base/paths.js';
import { decode, oneLine, splitBom, withEol } from '../../base/text.js';
import type { Fields } from '../fields.js';
import type { Backlog } from './backlog.js';

export interface Surroundings {
  disk: Disk;
  /** The repository's. */
  root: string;
  today: string;
}

/** A file's text, or with no `text` a folder. Standard input has no `path`. */
export interface Input {
  label: string;
  path?: string;
  text?: string;
}

export interface Tracker {
  name: string;
  /** Its file or folder, given a project's folder or the tracker's own. */
  locate(folder: string, disk: Disk): string | undefined;
  /** Null when the input is not in its format. */
  read(input: Input, surroundings: Surroundings): Backlog | null;
  /** The first and last line of each kind of block that it puts in agents' instructions or in hooks. */
  blocks: [first: RegExp, last: RegExp][];
  /** A line of a hook or a settings file that runs it. */
  call: RegExp;
  /** Files and folders of instructions that are wholly its own. */
  ownFiles: string[];
  /** What it sets `core.hooksPath` to. */
  hooksPath?: RegExp;
}

const MAX_BYTES = 50 * 1024 * 1024;

export function checkInputSize(bytes: number, label: string): void {
  if (bytes > MAX_BYTES)
    throw new SyncError('unreadable', `${label} is larger than the limit of 50 MB.`, 'Import it in parts.');
}

export const cleanText = (text: string): string => withEol(splitBom(text)[1], '\n');

export function readClean(disk: Disk, path: string, label: string): string | null {
  if (!disk.has(path)) return null;
  checkInputSize(statSync(path, { throwIfNoEntry: false })?.size ?? 0, label);
  const bytes = disk.read(path, label);
  return bytes && cleanText(decode(bytes, label));
}

export function labelOf(root: string, path: string): string {
  return isInside(root, path) ? relative(root, path).replaceAll(sep, '/') || '.' : path;
}

/** For a tracker that numbers its tasks from 1, so that two projects have the same ids. */
export function sourceIn(name: string, root: string, project: string): string {
  if (project === root) return name;
  return `${name} in ${oneLine(isInside(root, project) ? labelOf(root, project) : basename(project))}`;
}

export const isRecord = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Any value as text. It is empty where the value says nothing. */
export function textOf(value: unknown): string {
  if (value === undefined || value === null || value === false) return '';
  if (Array.isArray(value)) return value.map(textOf).filter(Boolean).join(', ');
  return typeof value === 'object' ? JSON.stringify(value).replace(/^\{\}$/, '') : String(value).trim();
}

export const itemsOf = (value: unknown): unknown[] => [value ?? []].flat();
export const textsOf = (value: unknown): string[] => itemsOf(value).map(textOf).filter(Boolean);

export function section(heading: string, value: unknown): string {
  const text = textOf(value);
  return text && `### ${heading}\n\n${text}`;
}

/** The parts, then each field that a row has no place for. */
export function described(parts: string[], others: [string, unknown][]): { description: string; asText: string[] } {
  const filled = others.map(([key, value]) => [key, textOf(value)] as const).filter(([, text]) => text !== '');
  const list = filled.map(([key, text]) => `- ${key}: ${text.replaceAll('\n', '\n  ')}`).join('\n');
  return {
    description: [...parts, section('Other fields', list)].filter(Boolean).join('\n\n'),
    asText: [...new Set(filled.map(([key]) => key))],
  };
}

const PRIORITIES = new Map(Object.entries({ critical: 0, urgent: 0, high: 1, medium: 2, low: 3 }));

/** From a word, `2` or `P2`. */
export function priorityOf(value: unknown): number | undefined {
  const word = textOf(value).toLowerCase();
  return /^p?[0-4]$/.test(word) ? Number(word.at(-1)) : PRIORITIES.get(word);
}
