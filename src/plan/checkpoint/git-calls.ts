// Finds the git commands in a line that an agent gives its shell. It expands nothing, and sees into no script or alias.
import { posix } from 'node:path';

export interface GitCall {
  verb: string;
  args: string[];
  /** Where it runs, from where the line starts. */
  folder: string;
  /** The line itself keeps git from running its hooks. */
  skipsHooks: boolean;
  /** `PKB_SYNC=0` holds for it. */
  isOff: boolean;
}

const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1([^\n]*)\n[\s\S]*?^\s*\2$/gm;
const TOKEN = /#.*|\d*[<>]+&?\s*[^\s;&|()]*|[;&|()\n]|(?:'[^']*'|"(?:[^"\\]|\\[\s\S])*"|\\.|[^\s;&|()<>'"\\])+/g;
const QUOTED = /'([^']*)'|"((?:[^"\\]|\\[\s\S])*)"|\\(.)/g;
/** What may stand before a command's name. */
const PREFIX = /^(?:\w+=[\s\S]*|env|export|command|exec|time|timeout|\d+[sm]?|if|then|else|do|while|until|!|\{)$/;
const HOOKS_OFF = /^(?:HUSKY=0|(?:GIT_CONFIG_KEY_\d+=)?core\.hookspath(?:=.*)?)$/i;

function simpleCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  for (const token of line.replace(HERE_DOCUMENT, '$3').replaceAll('\\\n', '').match(TOKEN) ?? []) {
    if (/^[()]$/.test(token)) commands.push([token], []);
    else if (/^[;&|\n]$/.test(token)) commands.push([]);
    else if (!/^(?:#|\d*[<>])/.test(token)) commands.at(-1)?.push(token.replace(QUOTED, '$1$2$3'));
  }
  return commands;
}

const from = (folder: string, path: string): string => (posix.isAbsolute(path) ? path : posix.join(folder, path));

export function gitCalls(line: string, start = '.', inherited: string[] = []): GitCall[] {
  const calls: GitCall[] = [];
  const [exported, outer] = [[...inherited], [] as string[]];
  let folder = start;
  for (const words of simpleCommands(line)) {
    const at = words.findIndex((word) => !PREFIX.test(word));
    if (at < 0 && words[0] === 'export') exported.push(...words);
    if (at < 0) continue;
    const [name = '', ...rest] = words.slice(at);
    const settings = [...exported, ...words.slice(0, at)];
    if (name === '(') outer.push(folder);
    else if (name === ')') folder = outer.pop() ?? folder;
    // A folder that only the shell can name is most often the repository's top.
    else if (name === 'cd' && rest[0] && !rest[0].includes('$')) folder = from(folder, rest[0]);
    else if (/(?:^|\/)(?:ba|z)?sh$/.test(name) && /^-\w*c$/.test(rest[0] ?? ''))
      calls.push(...gitCalls(rest[1] ?? '', folder, settings));
    else if (posix.basename(name) === 'git') calls.push(gitCall(rest, folder, settings));
  }
  return calls;
}

function gitCall(words: string[], start: string, settings: string[]): GitCall {
  let folder = start;
  while (words[0]?.startsWith('-')) {
    const option = words.shift();
    if (option === '-C') folder = from(folder, words.shift() ?? '');
    if (option === '-c') settings.push(words.shift() ?? '');
  }
  const [verb = '', ...args] = words;
  const isUnverified = args.some(
    (arg) => arg === '--no-verify' || (verb === 'commit' && /^-[aqsv]*n[a-z]*$/.test(arg)),
  );
  const skipsHooks = isUnverified || settings.some((each) => HOOKS_OFF.test(each));
  return { verb, args, folder, skipsHooks, isOff: settings.includes('PKB_SYNC=0') };
}

const TAKES_VALUE = ['-o', '--push-option', '--repo', '--receive-pack', '--exec'];

/** What a push sends: revisions, or `all` branches. A deletion or a dry run sends nothing. */
export function pushedRevisions({ args }: GitCall): string[] | 'all' {
  if (args.some((arg) => /^(?:--delete|--dry-run|--help|-[fquv]*[dnh][fquv]*)$/.test(arg))) return [];
  if (args.some((arg) => /^--(?:all|branches|mirror)$/.test(arg))) return 'all';
  const [, ...specs] = args.filter((arg, at) => !arg.startsWith('-') && !TAKES_VALUE.includes(args[at - 1] ?? ''));
  if (specs.length === 0) return args.includes('--tags') ? [] : ['HEAD'];
  return specs.map((spec) => (/[$`]/.test(spec) ? 'HEAD' : spec.replace(/^\+|:.*/g, ''))).filter(Boolean);
}
