export interface Author {
  login: string | null;
  isBot: boolean;
  association: string;
}

export interface Comment {
  id: string;
  body: string;
  createdAt: string;
  author: Author;
}

export interface IssueEvent {
  id: string;
  kind: 'closed' | 'reopened' | 'labeled' | 'unlabeled';
  /** The label, or in lower case the reason for closing. */
  detail: string | null;
  at: string;
}

export interface Issue {
  number: number;
  /** What links take in place of the number. */
  databaseId: number;
  title: string;
  body: string;
  /** In lower case. Null while it is open. */
  closedAs: string | null;
  /** It is open, and has been closed before. */
  wasReopened: boolean;
  createdAt: string;
  updatedAt: string;
  labels: string[];
  assignees: string[];
  /** Absent on a host that has no such links. */
  parent?: number | null | undefined;
  children?: number[] | undefined;
  /** One in another repository has no number. */
  blockers?: { number: number | null; isOpen: boolean }[] | undefined;
  comments: Comment[];
  /** The latest ones, oldest first. Like the comments, they are left out of most listings. */
  events: IssueEvent[];
}

export const lastEventOf = ({ events }: Issue): string => events.at(-1)?.id ?? '';

export const idOf = (number: number): string => `GH-${number}`;

export function numberOf(id: string): number | null {
  return /^GH-[1-9]\d{0,8}$/.test(id) ? Number(id.slice(3)) : null;
}
