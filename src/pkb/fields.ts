// The one table of a row's fields. `Row`, patches, listings and the index all follow from it.
import { oneLine } from '../base/text.js';
import { canonicalStatus } from './status.js';

/** By key of the front matter. Null removes the key; undefined leaves it. */
export type FieldChanges = Record<string, string | number | string[] | null | undefined>;

export type Fields = Record<string, unknown>;

export function textField(fields: Fields, key: string): string | null {
  const value = fields[key];
  if (typeof value !== 'string' && typeof value !== 'number') return null;
  const text = String(value).trim();
  // Front matter is read as strings, so YAML's null arrives as a word. A task may be called that.
  return text === '' || (key !== 'title' && /^(?:~|null)$/.test(text)) ? null : text;
}

/** A list, or one string with commas. A server may list rows whole. */
export function listField(fields: Fields, key: string): string[] {
  const value = fields[key];
  const items = Array.isArray(value)
    ? value.map((item) => String(item?.id ?? item))
    : (textField(fields, key)?.split(',') ?? []);
  return items.map((item) => item.trim()).filter((item) => item !== '');
}

/** On the row, since other repositories and machines cannot see this clone's sessions. */
export interface RowClaim {
  at: string;
  by: string | null;
  branch: string | null;
  isAgent: boolean;
  /** Its last sign of life since it was made. */
  seen: string | null;
}

export type NewClaim = Pick<RowClaim, 'at' | 'by' | 'branch'> & Partial<RowClaim>;

interface Field<Value, Written = Value> {
  read(fields: Fields): Value;
  write(value: Written): FieldChanges;
}

const text = (key: string): Field<string | null> => ({
  read: (fields) => textField(fields, key),
  write: (value) => ({ [key]: value }),
});

const list = (key: string): Field<string[]> => ({
  read: (fields) => listField(fields, key),
  write: (items) => ({ [key]: items.length > 0 ? items : null }),
});

export const LEAST_URGENT = 4;

/** `intent` is the later server's name for it. */
function ownPriority(fields: Fields): string | undefined {
  return /^[0-4]$/.exec(textField(fields, 'priority') ?? textField(fields, 'intent') ?? '')?.[0];
}

/** Other programs leave our keys behind when they change a claim, so each holds a time that ties it to its own claim. */
const claim: Field<RowClaim | null, NewClaim | null> = {
  read(fields) {
    const [at, seen] = [textField(fields, 'claimed_at'), textField(fields, 'claim_seen_at')];
    if (at === null) return null;
    return {
      at,
      by: textField(fields, 'claimed_by'),
      branch: textField(fields, 'claimed_on'),
      isAgent: textField(fields, 'agent_claimed_at') === at,
      seen: Date.parse(seen ?? '') >= Date.parse(at) ? seen : null,
    };
  },
  write: (value) => ({
    claimed_at: value?.at ?? null,
    claimed_by: value?.by ?? null,
    claimed_on: value?.branch ?? null,
    agent_claimed_at: value?.isAgent ? value.at : null,
    claim_seen_at: value?.seen ?? null,
  }),
};

const IN_LISTING = { isListed: true } as const;
const EDITABLE = { ...IN_LISTING, isPatched: true } as const;

/** In the order in which a write adds their keys to a file. */
const FIELDS = {
  title: { ...text('title'), read: (fields: Fields) => oneLine(textField(fields, 'title') ?? ''), ...EDITABLE },
  type: { ...text('type'), ...IN_LISTING },
  /** Canonical where the PKB knows the word, else as written. */
  status: { ...text('status'), read: (fields: Fields) => canonicalStatus(textField(fields, 'status')), ...IN_LISTING },
  /** From 0, the most urgent, to 4. */
  priority: {
    read: (fields: Fields) => Number(ownPriority(fields) ?? LEAST_URGENT),
    write: (priority: number) => ({ priority }),
    ...EDITABLE,
  },
  hasOwnPriority: { read: (fields: Fields) => ownPriority(fields) !== undefined, ...IN_LISTING },
  parent: { ...text('parent'), ...EDITABLE },
  /** A hand-written list, which adds to the rows that name it as their parent. */
  children: { ...list('children'), ...IN_LISTING },
  project: text('project'),
  tags: { ...list('tags'), ...EDITABLE },
  /** The rows that must close before it can start. */
  dependsOn: { ...list('depends_on'), ...EDITABLE },
  /** The rows that wait for it, where that is written on this side. */
  blocks: { ...list('blocks'), ...IN_LISTING },
  /** The store says that it waits for something which is none of its rows, such as another repository's issue. */
  waitsOutside: { read: (fields: Fields) => fields.waits_outside === true, ...IN_LISTING },
  /** The server takes only a plain string here. */
  assignees: { ...list('assignee'), write: (names: string[]) => ({ assignee: names.join(', ') || null }), ...EDITABLE },
  sessionId: text('session_id'),
  supersededBy: text('superseded_by'),
  /** Its last claim by us, which may be over. */
  claim,
  /** The date on which a `paused` row is offered again. */
  deferredUntil: { ...text('deferred_until'), ...IN_LISTING },
  due: { ...text('due'), ...IN_LISTING },
  /** These four are of its last release. */
  releasedAt: text('released_at'),
  summary: text('release_summary'),
  prUrl: text('pr_url'),
  branch: text('branch'),
  created: { ...text('created'), ...IN_LISTING },
  modified: { ...text('modified'), ...IN_LISTING },
};

type Table = typeof FIELDS;
type NamesWith<Trait> = { [Name in keyof Table]: Table[Name] extends Trait ? Name : never }[keyof Table];

export type RowFields = { [Name in keyof Table]: ReturnType<Table[Name]['read']> };
export type ListedFields = Pick<RowFields, NamesWith<{ isListed: true }>>;
/** What `edit` may change. What is absent stays as it is, and lists are replaced whole. */
export type PatchedFields = { [Name in NamesWith<{ isPatched: true }>]?: NonNullable<RowFields[Name]> | undefined };
type WrittenFields = {
  [Name in NamesWith<{ write: unknown }>]?: Parameters<Table[Name]['write']>[0] | undefined;
};

const NAMES = Object.keys(FIELDS) as (keyof Table)[];
export const LISTED_NAMES = NAMES.filter((name) => 'isListed' in FIELDS[name]) as (keyof ListedFields)[];

export function readFields(fields: Fields): RowFields {
  return Object.fromEntries(NAMES.map((name) => [name, FIELDS[name].read(fields)])) as RowFields;
}

export function listedFields(row: ListedFields): ListedFields {
  return Object.fromEntries(LISTED_NAMES.map((name) => [name, row[name]])) as ListedFields;
}

/** The keys that store these values. Anything that is no field is passed over. */
export function storedFields(values: WrittenFields): FieldChanges {
  const written = NAMES.map((name) => {
    const value = (values as Fields)[name];
    return value === undefined ? undefined : (FIELDS[name] as Partial<Field<unknown>>).write?.(value);
  });
  return Object.assign({}, ...written);
}
