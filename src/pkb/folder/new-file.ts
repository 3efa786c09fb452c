import { slug } from '../../base/text.js';
import { localTime } from '../../base/time.js';
import type { NewRow, WholeFile } from '../backend.js';
import { newBody } from '../body.js';
import { type FieldChanges, storedFields } from '../fields.js';
import { editRowFile, parseRowFile } from './row-file.js';

export function newRowFile(row: NewRow, now: Date, more: FieldChanges = {}): WholeFile {
  const { id, title, type } = row;
  const name = `${[id, slug(title)].filter(Boolean).join('-')}.md`;
  const times = timestamps(now);
  const fields = { id, title, type, created: times.modified, ...times, status: 'queued', ...storedFields(row) };
  return { name, text: editRowFile(parseRowFile('', name), { ...fields, ...more }, newBody(row)) };
}

export function timestamps(now: Date): { modified: string; last_modified: string } {
  const east = -now.getTimezoneOffset();
  const zone = (east < 0 ? '-' : '+') + new Date(Math.abs(east) * 60_000).toISOString().slice(11, 16);
  return { modified: now.toISOString().replace('Z', '+00:00'), last_modified: localTime(now) + zone };
}
