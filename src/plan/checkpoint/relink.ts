// Gives links the ids that their rows have in another PKB.
import { withEntries } from '../../devlog/append.js';
import { type EntryMeta, formatEntry } from '../../devlog/entry.js';
import { relinkTasks } from '../../todo/edit.js';
import { readTodo } from '../../todo/parse.js';

export function relinkDevlog(text: string, name: string, ids: Map<string, string>): string {
  return withEntries(text, name, (entry) => {
    const meta = relinkMeta(entry.meta, ids);
    const [line = ''] = formatEntry({ meta, text: '' }).split('\n');
    const isSame = JSON.stringify(meta) === JSON.stringify(entry.meta);
    const comment = isSame ? entry.comment : entry.comment.replace(/<!--[^\r\n]*/, () => line);
    return comment + relinkTasks(readTodo(entry.text, name), ids).text;
  });
}

function relinkMeta(meta: EntryMeta, ids: Map<string, string>): EntryMeta {
  const to = (id: string): string => ids.get(id) ?? id;
  const { receipts, closed, cancels, reopens } = meta;
  return {
    ...meta,
    ...(receipts && {
      receipts: Object.fromEntries(Object.entries(receipts).map(([row, receipt]) => [to(row), receipt])),
    }),
    ...(closed && { closed: closed.map(to) }),
    ...(cancels && { cancels: { row: to(cancels.row), ...(cancels.by && { by: to(cancels.by) }) } }),
    ...(reopens?.key.startsWith('#') && { reopens: { ...reopens, key: `#${to(reopens.key.slice(1))}` } }),
  };
}
