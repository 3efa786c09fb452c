import { escapeRegExp } from '../../base/text.js';
import { LEAST_URGENT } from '../fields.js';
import { type Fields, textField } from '../row.js';

export function objectsOf(value: unknown): Fields[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'object' && item !== null) : [];
}

export function idsOf(objects: Fields[]): string[] {
  return objects.flatMap((object) => textField(object, 'id') ?? []);
}

/** The server reports the least urgent priority for a row that has none. Only its front matter tells the two apart. */
export function withoutDefaultPriority(reply: Fields): Fields {
  return (reply.priority ?? reply.intent) === LEAST_URGENT ? { ...reply, priority: null, intent: null } : reply;
}

const CUT = /\[truncated, \d+ bytes total\]\s*$/;

/** A task's body without the list of subtasks that the server adds. Only an exact one may be written back. */
export function storedBody(reply: Fields): { body: string; isExact: boolean } {
  const body = typeof reply.body === 'string' ? reply.body : '';
  if (CUT.test(body)) return { body, isExact: false };
  const subtasks = objectsOf(reply.subtasks);
  const start = body.lastIndexOf('## Subtasks\n');
  if (subtasks.length === 0 || start < 0) return { body, isExact: true };
  const lines = subtasks.map(({ id, title }) => `- \\[.\\] ${escapeRegExp(`**${id}**: ${title ?? '<untitled>'}`)}`);
  const tail = body.slice(start);
  if (new RegExp(`^## Subtasks\n\n${lines.join('\n')}\\s*$`).test(tail))
    return { body: body.slice(0, start).trimEnd(), isExact: true };
  return { body, isExact: !idsOf(subtasks).every((id) => tail.includes(id)) };
}
