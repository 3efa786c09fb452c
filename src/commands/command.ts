import type { Context, RunOptions } from '../run/context.js';
import type { Writes } from '../run/writable.js';
import type { Colors } from '../view/colors.js';

/** One argument or flag. Plain data, so that no schema library is loaded to start the command line. */
export interface Param {
  /** A `task` is text that a tool call may also give as a number. `ids` may be repeated, or hold commas. `words` need no quotes. */
  type: 'text' | 'words' | 'task' | 'flag' | 'integer' | 'ids' | 'tasks';
  help?: string;
  /** Given by its place on the command line, not by a flag. */
  positional?: 'required' | 'optional';
  /** What the help calls a flag's value. Completion offers files for `path`. For `id` it offers ids, and a line or a title becomes its id. */
  value?: string;
  /** The row is only read, so a title may name one of another repository. */
  anyRepository?: boolean;
  /** On the command line, the value `-` stands for standard input. A name gives that text to another param. */
  readsStdin?: boolean | string;
  choices?: readonly string[];
  /** For completion, where other words are taken too. */
  suggestions?: readonly string[];
  range?: [least: number, most?: number];
  /** Shown in the help. A tool call that gives no value gets it. */
  default?: number;
}

export interface Grammar {
  name: string;
  /** One line, for the list of commands. */
  summary: string;
  /** For the command's own help, where there is more to say. */
  description?: string;
  params: Record<string, Param>;
}

/** What a tool call does. `changes` may overwrite or remove. With `-once`, repeating the call does nothing more. */
export type Effect = 'reads' | 'adds' | 'adds-once' | 'changes' | 'changes-once';

/** The command line, the MCP tools and completion are all made from these. */
export interface Command<Input = object, Result extends object = object> extends Grammar {
  params: Record<keyof Input, Param> & Grammar['params'];
  access: 'reads' | 'writes';
  /** For a command that writes: what must be writable before it starts. By default `state`. */
  mustWrite?(input: Input): Writes;
  /** Makes it an MCP tool. Of its params a tool takes all but those left out, and `session` where it is wanted. */
  tool?: {
    description: string;
    /** By default `reads` or `changes`, as `access` says. */
    effect?: Effect;
    leavesOut?: string[];
    takesSession?: boolean;
  };
  /** Its `task` may also name a task in the devlog. */
  reachesDevlog?: boolean;
  /** Refuses wrong usage before anything is opened, and says how to open the repository. */
  prepare?(input: Input): RunOptions | undefined;
  /** Answers where no repository is needed. */
  runAlone?(input: Input, options: RunOptions): Result | undefined;
  /** It also runs where the config is missing or broken. */
  needsNoConfig?: boolean;
  /** It looks at many rows, so a folder PKB starts to refresh its index while git is still answering. */
  surveysRows?: boolean;
  /** It changes the PKB before any file, so it may decide from the PKB's last copy. */
  startsWithWrite?: boolean;
  /** Though it only reads, an old copy of the PKB will not do. */
  needsLivePkb?: boolean;
  /** It lands merged ticks itself, or must write nothing. Other commands start with `catchUp`. */
  skipsCatchUp?: boolean;
  run(context: Context, input: Input): Promise<Result>;
  render(result: Result, colors: Colors, input: Input, width: number): string[];
  /** For standard error, beside the result's own `warnings` or `notes`. */
  warnings?(result: Result): string[];
  /** What to do next, in a terminal. It comes last, after the warnings. */
  nextStep?(result: Result): string | null;
}
