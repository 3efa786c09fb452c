import { isBlank } from './lines.js';
import { withSuccessor } from './link.js';
import { type Matching, matchVersions } from './match.js';
import { lineOwners, readTodo, type Task, type Todo } from './parse.js';
import { isResolved } from './states.js';
import {
  type Merged,
  mapVersions,
  mergeAsLines,
  narrowConflict,
  type Piece,
  pick,
  type Versions,
} from './three-way.js';
import { weave } from './weave.js';

/** One task in one version. */
interface Version {
  /** The lines that hold its mark and title. */
  head: string;
  /** Those and its notes, without the tasks below it. */
  own: string;
  parent: string | undefined;
  depth: number;
  /** Never in a kept file, where a line that is gone was not archived. */
  isResolved: boolean;
  isGuessed: boolean;
}

interface Side {
  /** A prose line is its own token; a head is `\0id`, and a note line `\0id\0text`. */
  tokens: string[];
  tasks: Map<string, Version>;
}

const idOf = (token: string): string | undefined => (token.startsWith('\0') ? token.split('\0')[1] : undefined);
const noteOf = (token: string): string | undefined => token.split('\0')[2];

/** Merges todo.md by task. Null when the result would not read as both sides meant: git's own merge then decides. */
export function mergeTodo(texts: Versions<string>, markerSize = 7, isKept = false): Merged | null {
  return mergeAsLines(texts, markerSize, (lines) => {
    const sides = readSides(mapVersions(lines, (text) => readTodo(text, 'todo.md', { isKept })));
    const { base, ours, theirs } = sides;
    const versionsOf = (id: string): Versions<Version | undefined> => mapVersions(sides, (side) => side.tasks.get(id));
    const disputed = findDisputes(sides);
    const isOnBothSides = (id: string): boolean => ours.tasks.has(id) && theirs.tasks.has(id);
    const staysOnOneSide = (id: string): boolean => disputed.has(id) || isReopened(sides, id);
    const isDropped = (id = ''): boolean => base.tasks.has(id) && !isOnBothSides(id) && !staysOnOneSide(id);
    const depthOf = (side: Side, tokens: string[]): number => {
      const first = tokens.find((token) => !isBlank(token)) ?? '';
      const depth = side.tasks.get(idOf(first) ?? '')?.depth;
      return depth === undefined ? -1 : depth + (noteOf(first) === undefined ? 0 : 1.5);
    };
    const held = { ours: new Set(ours.tokens), theirs: new Set(theirs.tokens) };

    const woven = weave(base.tokens, ours.tokens, theirs.tokens, {
      isProse: (token) => {
        const id = idOf(token);
        return id === undefined ? !isBlank(token) : noteOf(token) !== undefined && isOnBothSides(id);
      },
      survives: (token) => {
        const id = idOf(token) ?? '';
        return staysOnOneSide(id) && !isOnBothSides(id) && (held.ours.has(token) || held.theirs.has(token));
      },
      // Notes and children go first, or they would land under the other side's new task.
      join: (a, b) => (depthOf(theirs, b) > depthOf(ours, a) ? [...b, ...a] : [...a, ...b]),
    });

    const textIn = (side: Side, token: string): string => {
      const id = idOf(token);
      if (id === undefined) return token;
      if (!side.tasks.has(id) || isDropped(id)) return '';
      const heads = mapVersions(versionsOf(id), (version) => version?.head);
      return noteOf(token) ?? (staysOnOneSide(id) ? side.tasks.get(id)?.head : pick(heads)) ?? '';
    };
    const tokens = withoutRepeats(woven, (id) => !isKept && ours.tasks.get(id)?.own === theirs.tasks.get(id)?.own);
    if (!tokens) return null;
    const kept = withGapsKept(
      tokens.filter((token) => typeof token !== 'string' || !isDropped(idOf(token))),
      sides,
    );
    const pieces = kept.flatMap((token): Piece[] => {
      if (typeof token !== 'string') {
        const texts = (side: Side, list: string[]): string[] => list.map((each) => textIn(side, each)).filter(Boolean);
        return narrowConflict(texts(ours, token.ours), texts(theirs, token.theirs));
      }
      const [a, b] = [textIn(ours, token), textIn(theirs, token)];
      return [disputed.has(idOf(token) ?? '') && a !== b ? { ours: a, theirs: b } : a || b];
    });
    if (pieces.some((piece) => typeof piece !== 'string')) return pieces;
    if (disputed.size > 0 || kept.some((token) => typeof token !== 'string')) return null;
    const parentOf = (id: string): string | undefined =>
      isReopened(sides, id)
        ? (base.tasks.get(id)?.parent ?? '')
        : pick(mapVersions(versionsOf(id), (version) => version && (version.parent ?? '')));
    return readsAsMeant(kept as string[], pieces as string[], parentOf) ? pieces : null;
  });
}

function readSides(todos: Versions<Todo>): Versions<Side> {
  const matchings = new Map(
    [todos.base, todos.ours, todos.theirs].map((todo) => [todo, matchVersions(todos.base, todo)]),
  );
  const addedKeys = new Set(
    [...matchings].flatMap(([todo, { origin }]) =>
      todo.tasks.filter((task) => !origin.has(task)).map(({ key }) => key),
    ),
  );
  return mapVersions(todos, (todo) => {
    const { origin, guessed } = matchings.get(todo) as Matching;
    // What the other side added as a new task is no rewording here, or the merge would hold it twice.
    for (const [task, old] of origin) if (task.key !== old.key && addedKeys.has(task.key)) origin.delete(task);
    const ids = new Map<Task, string>();
    const tasks = new Map<string, Version>();
    for (const task of todo.tasks) {
      const old = origin.get(task);
      const parent = task.parent ? ids.get(task.parent) : undefined;
      // Both sides give a new task the same id, so that a task added twice is kept once.
      let id = old ? String(old.start) : task.pkbId ? task.key : `${parent ?? task.heading}/${task.key}`;
      while (tasks.has(id)) id += '+';
      ids.set(task, id);
      const head = todo.lines.slice(task.start, task.textLine + task.textLines).join('');
      tasks.set(id, {
        head,
        own: head,
        parent,
        depth: task.depth,
        isResolved: !todo.isKept && isResolved(task.state),
        isGuessed: old !== undefined && guessed.has(old),
      });
    }
    const tokens = lineOwners(todo).flatMap((task, index) => {
      const line = todo.lines[index] as string;
      if (!task || isBlank(line)) return line;
      const id = ids.get(task) as string;
      if (index < task.textLine + task.textLines) return index === task.start ? `\0${id}` : [];
      (tasks.get(id) as Version).own += line;
      return `\0${id}\0${line}`;
    });
    return { tokens, tasks };
  });
}

/** Formatters renumber, re-indent, escape and respell emphasis, which is no reason to bring an archived task back. */
function words(text: string): string {
  return text
    .replace(/^[^[]*/, '')
    .replace(/^\[X/, '[x')
    .replace(/\\(?=[^\p{L}\p{N}\s])/gu, '')
    .replaceAll('*', '_')
    .replace(/\s+/g, ' ');
}

/** Whether resolving the task is all that was done to it. Archiving it is then the same change, one step further. */
function isOnlyResolved(old: Version, now: Version): boolean {
  const unmarked = ({ head, own }: Version): string =>
    words(`${withSuccessor(head, null)} ${own.slice(head.length)}`).replace(/^[^\]]*/, '');
  return now.isResolved && !old.isResolved && !now.isGuessed && unmarked(old) === unmarked(now);
}

/** One side opened a finished task again, as a revert does, and the other only took its finished line out. */
function isReopened(sides: Versions<Side>, id: string): boolean {
  const { base, ours, theirs } = mapVersions(sides, (side) => side.tasks.get(id));
  const [kept, other] = ours ? [ours, sides.theirs] : [theirs, sides.ours];
  if (!base?.isResolved || !kept || kept.isResolved || kept.isGuessed || other.tasks.has(id)) return false;
  return kept.parent === undefined || other.tasks.has(kept.parent) || isReopened(sides, kept.parent);
}

/** The tasks that a person has to decide on. */
function findDisputes(sides: Versions<Side>): Set<string> {
  const { base, ours, theirs } = sides;
  const disputed = new Set<string>();
  for (const [side, other] of [
    [ours, theirs],
    [theirs, ours],
  ] as const) {
    for (const [id, mine] of side.tasks) {
      const [old, yours] = [base.tasks.get(id), other.tasks.get(id)];
      const isEdited = !old || mine.isGuessed || words(mine.own) !== words(old.own);
      const isParentGone =
        mine.parent !== undefined &&
        base.tasks.has(mine.parent) &&
        !other.tasks.has(mine.parent) &&
        !isReopened(sides, mine.parent);
      if (!old && mine.parent !== undefined) {
        // The other side's parent may be a new task that only resembles an archived one.
        const [parent, guess] = [side.tasks.get(mine.parent), other.tasks.get(mine.parent)];
        if (!yours && guess?.isGuessed && words(guess.head) !== words(parent?.head ?? '')) disputed.add(mine.parent);
      }
      if (yours) {
        const bothEdited = mine.head !== old?.head && yours.head !== old?.head && mine.head !== yours.head;
        if (bothEdited || (isEdited && yours.isGuessed && mine.own !== yours.own)) disputed.add(id);
      } else if (
        old
          ? isEdited && !isOnlyResolved(old, mine) && !isReopened(sides, id)
          : isParentGone || (disputed.has(mine.parent ?? '') && !other.tasks.has(mine.parent ?? ''))
      ) {
        // Its archived ancestors come along, since it means nothing without them.
        for (let each: string | undefined = id; each && !other.tasks.has(each); each = side.tasks.get(each)?.parent)
          disputed.add(each);
      }
    }
  }
  return disputed;
}

/** Both sides may have added or moved one task to two places. Null when the copies differ. */
function withoutRepeats<T>(tokens: (string | T)[], isSameOnBothSides: (id: string) => boolean): (string | T)[] | null {
  const seen = new Set<string>();
  const repeated = new Set<string>();
  const result = tokens.filter((token) => {
    const id = typeof token === 'string' ? idOf(token) : undefined;
    if (id === undefined) return true;
    if (noteOf(token as string) === undefined) (seen.has(id) ? repeated : seen).add(id);
    return !repeated.has(id);
  });
  return [...repeated].every(isSameOnBothSides) ? result : null;
}

/** A task that goes takes a blank line along, which the other side's new last task, or its reopened one, still needs. */
function withGapsKept<T>(tokens: (string | T)[], sides: Versions<Side>): (string | T)[] {
  const lastLines = [sides.ours, sides.theirs].map((side) => side.tokens.at(-1));
  const hadGapAfter = (line: string): boolean => sides.base.tokens[sides.base.tokens.lastIndexOf(line) + 1] === '\n';
  return tokens.flatMap((token, index) => {
    const next = tokens[index + 1];
    if (typeof token !== 'string' || typeof next !== 'string') return [token];
    const isBesideReopened = [token, next].some((each) => isReopened(sides, idOf(each) ?? ''));
    if (isBesideReopened && !isBlank(token) && !isBlank(next) && hadGapAfter(token)) return [token, '\n'];
    if (!lastLines.includes(token)) return [token];
    const isProseAboveTask = idOf(token) === undefined && !isBlank(token) && idOf(next) !== undefined;
    return isProseAboveTask && hadGapAfter(token) ? [token, '\n'] : [token];
  });
}

/** Whether every task kept its parent and its notes. */
function readsAsMeant(tokens: string[], texts: string[], parentOf: (id: string) => string | undefined): boolean {
  const todo = readTodo(texts.join(''), 'todo.md', { allowConflicts: true });
  const owners = lineOwners(todo);
  const ids = new Map<Task | null | undefined, string>();
  let line = 0;
  return tokens.every((token, index) => {
    const [id, start, owner] = [idOf(token), line, owners[line]];
    line += (texts[index] as string).match(/\r\n|\r|\n/g)?.length ?? 0;
    if (id === undefined) return !owner || isBlank(token);
    if (noteOf(token) !== undefined) return ids.get(owner) === id;
    ids.set(owner, id);
    return owner?.start === start && (ids.get(owner.parent) ?? '') === parentOf(id);
  });
}
