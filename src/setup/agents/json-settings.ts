import { findNodeAtLocation, getNodeValue, type JSONPath, type Node, type ParseError, parseTree } from 'jsonc-parser';
import { SyncError } from '../../base/errors.js';
import { eolOf, splitBom } from '../../base/text.js';

export interface HookEntry {
  command?: unknown;
  bash?: unknown;
  powershell?: unknown;
  matcher?: string;
  hooks?: HookEntry[];
}

interface Content {
  version?: unknown;
  hooks?: Record<string, HookEntry[]>;
  mcpServers?: Record<string, { command?: unknown; args?: unknown }>;
}

const endOf = (node: Node): number => node.offset + node.length;
const isObject = (each: unknown): boolean => typeof each === 'object' && each !== null && !Array.isArray(each);

/** Edits the JSON in place, so that the rest of the file keeps its layout and its comments. */
export class JsonSettings {
  private readonly bom: string;
  private json: string;

  constructor(
    private readonly name: string,
    text: string,
  ) {
    [this.bom, this.json] = splitBom(text);
  }

  get text(): string {
    return this.bom + this.json;
  }

  get value(): Content {
    const errors: ParseError[] = [];
    const tree = parseTree(this.json, errors);
    if (errors[0] || !tree)
      throw this.unreadable(`line ${this.json.slice(0, errors[0]?.offset).split('\n').length} is not JSON`);
    const value = getNodeValue(tree);
    if (!isObject(value)) throw this.unreadable('it must hold an object');
    const { hooks = {}, mcpServers = {} } = value;
    if (!isObject(hooks) || !Object.values(hooks).every(Array.isArray))
      throw this.unreadable('"hooks" must hold a list for each event');
    if (!isObject(mcpServers)) throw this.unreadable('"mcpServers" must hold an object');
    return value;
  }

  /** Adds to a list, making the containers that are missing. */
  push(path: string[], item: unknown): void {
    const list = this.node(path);
    if (list) this.append(list, path.length, '', item);
    else this.add(path, [item]);
  }

  /** Adds a key that is missing. Unlike jsonc-parser's `modify`, it reformats no neighbour. */
  add(path: JSONPath, value: unknown): void {
    const [above, key] = [path.slice(0, -1), path.at(-1) as string];
    const container = this.node(above);
    if (container) this.append(container, above.length, `${JSON.stringify(key)}: `, value);
    else this.add(above, { [key]: value });
  }

  /** Takes out what was put in, and the containers that this leaves empty. */
  remove(path: JSONPath): void {
    const container = this.node(path.slice(0, -1)) as Node;
    const members = container.children ?? [];
    const { offset } = this.node(path) as Node;
    const index = members.findLastIndex((member) => member.offset <= offset);
    const [before, member, after] = [members[index - 1], members[index] as Node, members[index + 1]];
    if (before) this.splice(endOf(before), endOf(member), this.commentsIn(endOf(before), member.offset));
    else if (after) this.splice(member.offset, after.offset, this.commentsIn(endOf(member), after.offset));
    else if (path.length > 1) this.remove(path.slice(0, -1));
    else {
      const kept =
        this.commentsIn(container.offset + 1, member.offset) + this.commentsIn(endOf(member), endOf(container) - 1);
      this.splice(container.offset + 1, endOf(container) - 1, kept);
    }
  }

  /** The text between two members, less its comma, if it holds a comment. */
  private commentsIn(start: number, end: number): string {
    const gap = this.json.slice(start, end);
    return gap.includes('/') ? gap.replace(/(\/\/.*|\/\*[\s\S]*?\*\/)|,/g, '$1') : '';
  }

  private append(container: Node, depth: number, key: string, value: unknown): void {
    const indent = /^[ \t]+/m.exec(this.json)?.[0] ?? '  ';
    const lineAt = (level: number): string => eolOf(this.json) + indent.repeat(level);
    const member = `\n${key}${JSON.stringify(value, null, indent)}`.replaceAll('\n', lineAt(depth + 1));
    const last = container.children?.at(-1);
    const at = last ? endOf(last) : container.offset + 1;
    this.splice(at, at, last ? `,${member}` : member + lineAt(depth));
  }

  private unreadable(why: string): SyncError {
    return new SyncError('unreadable', `${this.name} cannot be read: ${why}.`, 'Correct it, then try again.');
  }

  private node(path: JSONPath): Node | undefined {
    return findNodeAtLocation(parseTree(this.json) as Node, path);
  }

  private splice(start: number, end: number, text = ''): void {
    this.json = this.json.slice(0, start) + text + this.json.slice(end);
  }
}
