import MarkdownIt from 'markdown-it';

/** A list item whose first block is a paragraph. Lines count from 0, and `end` is exclusive. */
export interface Item {
  start: number;
  end: number;
  /** Where the list marker stands in the item's first line. */
  markerOffset: number;
  textLine: number;
  /** The paragraph's first line and its indented continuation lines. */
  text: string[];
  heading: string | null;
}

/** A block in which CommonMark finds no list. `code` is indented, and `raw HTML block` is such as `<pre>`. */
export type Verbatim = 'fence' | 'code' | 'comment' | 'raw HTML block' | 'HTML';

export interface BlockVisitor {
  enterItem(item: Item): void;
  leaveItem(item: Item): void;
  verbatim?(kind: Verbatim, start: number, end: number, closed: boolean): void;
  tooDeep(line: number): never;
}

/** Well past 32 nested tasks, and well short of the call stack's limit. */
const MAX_CONTAINERS = 200;

/** After an outermost item such a line starts the next one, and a second such line ends it. */
export const PLAIN_ITEM: RegExp = /^[-*+] \[/;

/** The block rules never get to an item between two such lines, unless a `>` ends an HTML block. So they are spared its text. */
const AMID_PLAIN_ITEMS = /\n(?<=(?:^|\n)[-*+] \[[^>\n]*\n)([-*+] \[)[^>\n]*(?=\n[-*+] \[)/g;

const RAW_HTML = /^\s*<(?:pre|script|style|textarea)(?=[\s>]|$)/i;
const RAW_HTML_END = /<\/(?:pre|script|style|textarea)>/i;

interface Token {
  type: string;
  map: [number, number];
  content: string;
  markup: string;
}

let markdown: InstanceType<typeof MarkdownIt> | undefined;

/**
 * Runs markdown-it's block rules and reports what they find as they find it.
 * No token is kept, so memory does not grow with the file.
 */
export function scanBlocks(lines: string[], visitor: BlockVisitor): void {
  markdown ??= new MarkdownIt('commonmark').disable('reference');
  const source = lines.join('\n').replace(AMID_PLAIN_ITEMS, '\n$1');
  const state = new markdown.block.State(source, markdown, {}, []);
  const open: (Item & { entered: boolean; fresh: boolean })[] = [];
  let containers = 0;
  let heading: string | null = null;
  let previous: Token = { type: '', map: [0, 0], content: '', markup: '' };

  // A rule fills in its token after pushing it, so each token is read when the next one comes.
  const readPrevious = (): void => {
    const { type, map, content, markup } = previous;
    if (type === 'fence') {
      const last = (lines[map[1] - 1] ?? '').replace(/^[\s>]*/, '').trim();
      visitor.verbatim?.(
        'fence',
        map[0],
        map[1],
        map[1] - map[0] > 1 && last.startsWith(markup) && /^[`~]+$/.test(last),
      );
    } else if (type === 'html_block' && content.trimStart().startsWith('<!--')) {
      visitor.verbatim?.('comment', map[0], map[1], content.includes('-->'));
    } else if (type === 'html_block') {
      const isRaw = RAW_HTML.test(content);
      visitor.verbatim?.(isRaw ? 'raw HTML block' : 'HTML', map[0], map[1], !isRaw || RAW_HTML_END.test(content));
    } else if (type === 'code_block') {
      visitor.verbatim?.('code', map[0], map[1], true);
    }
  };

  // Most lines of a long file are such items, and the block rules take several times as long over each.
  const takeOneLineItems = (): void => {
    while (PLAIN_ITEM.test(lines[state.line] ?? '') && PLAIN_ITEM.test(lines[state.line + 1] ?? '')) {
      const start = state.line++;
      const text = [(lines[start] as string).slice(2)];
      const item = { start, end: start + 1, markerOffset: 0, textLine: start, text, heading };
      visitor.enterItem(item);
      visitor.leaveItem(item);
    }
  };

  const push = (type: string, _tag: string, nesting: number): Token => {
    readPrevious();
    containers += nesting;
    if (containers > MAX_CONTAINERS) visitor.tooDeep(state.line);
    const item = open.at(-1);
    if (type === 'list_item_open') {
      const marker = (state.bMarks[state.line] as number) + (state.tShift[state.line] as number);
      const markerOffset = marker - (source.lastIndexOf('\n', marker) + 1);
      const start = state.line;
      open.push({
        start,
        end: start + 1,
        markerOffset,
        textLine: start,
        text: [],
        heading,
        entered: false,
        fresh: true,
      });
    } else if (type === 'list_item_close' && item) {
      open.pop();
      item.end = Math.min(state.line, state.lineMax);
      while (item.end > item.start + 1 && state.isEmpty(item.end - 1)) item.end--;
      if (item.entered) visitor.leaveItem(item);
      if (containers === 1) takeOneLineItems();
    } else if (type === 'paragraph_close' && item?.fresh) {
      const first = previous.map[0];
      const text = previous.content.split('\n');
      const lazy = text.findIndex((_, index) => index > 0 && (state.sCount[first + index] as number) < state.blkIndent);
      Object.assign(item, {
        textLine: first,
        text: lazy < 0 ? text : text.slice(0, lazy),
        entered: true,
        fresh: false,
      });
      visitor.enterItem(item);
    } else if (type === 'heading_close' && containers === 0) {
      heading = previous.content;
    } else if (item && type !== 'paragraph_open' && type !== 'inline') {
      item.fresh = false;
    }
    previous = { type, map: [0, 0], content: '', markup: '' };
    return previous;
  };

  state.push = push as unknown as typeof state.push;
  markdown.block.tokenize(state, 0, state.lineMax);
  readPrevious();
}
