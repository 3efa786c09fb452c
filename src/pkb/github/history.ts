// An issue as a row. GitHub has no conditional write, but it puts comments in one order, so they are the row's log.

import { RECEIPT } from '../history/words.js';
import { receiptText } from '../history/write.js';
import { type Fields, listField, type Row, rowOf, textField } from '../row.js';
import { type Author, type Comment, type Issue, idOf, lastEventOf } from './issue.js';
import { completes, isHandOffLabel, statusOf, valuesOf } from './labels.js';
import { inert, issueTitle, joinPieces, splitBody, splitComment, unquiet } from './text.js';

/** What one of our comments hides. */
export interface Marker {
  /** Finds it again after a lost reply. */
  key: string;
  status?: string;
  fields?: Fields;
  /** The key of the last change of status that its writer saw. */
  after?: string;
  isClaim?: boolean;
  /** The issue's last event, if the issue had yet to be closed or labelled to match. */
  event?: string | undefined;
  /** The key of a change that was left half made. */
  voids?: string | undefined;
  /** Its text is for people on GitHub, and no part of the row's body. */
  isAside?: boolean;
  /** The keys of the asides that hold the start of a text which is too long for one comment. */
  pieces?: string[] | undefined;
}

export type Entry = Marker & { text: string; comment: Comment };

export interface History {
  /** Those that count, oldest first. */
  entries: Entry[];
  lastChange: Entry | undefined;
  /** A change whose comment is there, but whose close or label is not. It does not count yet. */
  halfMade: Entry | undefined;
}

export const isInsider = ({ association }: Author): boolean => /^(?:OWNER|MEMBER|COLLABORATOR)$/.test(association);

/** `issue` must hold no comment with a marker whose author lacks write access. */
export function historyOf(issue: Issue): History {
  const all = issue.comments.flatMap((comment): Entry[] => {
    const { data, text } = splitComment(comment.body);
    if (data) return [{ key: comment.id, ...data, text: unquiet(text), comment }];
    return isInsider(comment.author) ? [{ key: comment.id, text: `## Note\n\n${inert(unquiet(text))}`, comment }] : [];
  });
  for (const entry of all) {
    const start = (entry.pieces ?? []).flatMap((key) => all.find((each) => each.key === key)?.text ?? []);
    entry.text = joinPieces([...start, entry.text]);
  }
  const voided = new Set(all.map((entry) => entry.voids));
  const history: History = { entries: [], lastChange: undefined, halfMade: undefined };
  for (const entry of all) {
    if (entry.status !== undefined) {
      // A writer that left a change for dead was wrong if that change has since closed the issue.
      if (voided.has(entry.key) && !(issue.closedAs && isLastWord(entry, all, issue))) continue;
      if (entry.event === lastEventOf(issue) && entry.status !== statusOf(issue)) {
        history.halfMade = entry;
        continue;
      }
      const { lastChange } = history;
      const isLate = lastChange !== undefined && entry.after !== lastChange.key;
      if (isLate && (entry.isClaim || (entry.status === 'done' && lastChange.status === 'done'))) continue;
      history.lastChange = entry;
    }
    history.entries.push(entry);
  }
  return history;
}

function isLastWord(entry: Entry, all: Entry[], issue: Issue): boolean {
  return entry === all.findLast(({ status }) => status === statusOf(issue));
}

/**
 * The sections of the row's body. A hand-off that was closed on GitHub and then reopened has had its merge, whether or
 * not any of our runs saw that. It gets a section with its receipt, so that its tick does not close the row again.
 */
function sectionsOf({ events }: Issue, entries: Entry[]): { at: string; text: string }[] {
  const sections: { at: string; text: string }[] = [];
  let [merged, since]: [typeof sections, string | undefined] = [[], undefined];
  for (const { status, event, text, isAside, comment } of entries) {
    if (status !== undefined) {
      // A completion of ours closed it itself.
      if (status !== 'done') sections.push(...merged);
      since = event ?? since;
      const receipt = new RegExp(`^${RECEIPT}([\\w-]+)\\s*(?![^]*^${RECEIPT})`, 'm').exec(text)?.[1];
      const at =
        status === 'merge_ready' && reopeningAfter(events.slice(events.findIndex(({ id }) => id === since) + 1));
      merged = at && receipt ? [{ at, text: receiptText('Closed on GitHub, and reopened.', receipt) }] : [];
    }
    if (!isAside) sections.push({ at: comment.createdAt, text });
  }
  return [...sections, ...merged];
}

/** When the issue was reopened, if the first hand-off among these events ended in its being closed. */
function reopeningAfter(events: Issue['events']): string | undefined {
  const start = events.findIndex(({ kind, detail }) => kind === 'labeled' && isHandOffLabel(detail));
  const later = start < 0 ? [] : events.slice(start + 1);
  const end = later.findIndex((each) => completes(each) || isHandOffLabel(each.detail));
  return later[end]?.kind === 'closed' ? later.slice(end).find(({ kind }) => kind === 'reopened')?.at : undefined;
}

export function rowFrom(issue: Issue, { entries }: History = historyOf(issue)): Row {
  const { data, text } = splitBody(issue.body);
  const [own, { labels, parent, blockers }] = [data ?? {}, issue];
  const heading = textField(own, 'title');
  const fields = {
    ...Object.assign({}, ...entries.map((entry) => entry.fields)),
    title: heading !== null && issueTitle(heading) === issue.title ? heading : unquiet(issue.title),
    type: valuesOf(labels, 'type')[0] ?? 'task',
    status: statusOf(issue),
    priority: valuesOf(labels, 'priority').sort()[0],
    tags: [...valuesOf(labels, 'tag'), ...listField(own, 'tags')],
    project: own.project,
    parent: parent ? idOf(parent) : own.parent,
    depends_on: [
      ...(blockers ?? []).flatMap(({ number }) => (number ? idOf(number) : [])),
      ...listField(own, 'depends_on'),
    ],
    waits_outside: blockers?.some(({ number, isOpen }) => number === null && isOpen),
    assignee: [...issue.assignees, ...listField(own, 'assignee')],
    created: issue.createdAt,
    modified: issue.updatedAt,
  };
  const sections = sectionsOf(issue, entries).map(
    ({ at, text }) => `**${at.slice(0, 16).replace('T', ' ')} UTC**\n\n${text}`,
  );
  const written = inert([heading && `# ${heading}`, unquiet(text).trim()].filter(Boolean).join('\n\n'));
  return rowOf(idOf(issue.number), fields, `${[written, ...sections].filter(Boolean).join('\n\n')}\n`);
}
