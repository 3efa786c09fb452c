import { attempt, SyncError } from '../base/errors.js';
import type { Grammar } from '../commands/command.js';
import { execute } from '../commands/execute.js';
import { list } from '../commands/list.js';
import { flagOf, GLOBAL_PARAMS } from './terminal.js';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;
export type Shell = (typeof SHELLS)[number];

/** The ids in todo.md. One that a shell could take for anything but a word is left out. */
export async function taskIds(): Promise<string[]> {
  const result = await attempt(() => execute(list, {}, {}));
  return result instanceof SyncError
    ? []
    : [...new Set(result.tasks.flatMap(({ pkbId }) => (pkbId && /^[\w.-]+$/.test(pkbId) ? pkbId : [])))];
}

interface Completable {
  name: string;
  summary: string;
  flags: string[];
  /** The fixed values of its argument. */
  words: readonly string[];
  takesIds: boolean;
}

interface Offers {
  commands: Completable[];
  /** By flag: its fixed values, `ids`, or `files`. */
  values: Map<string, readonly string[] | 'ids' | 'files'>;
}

const IDS = 'pkb-sync complete-ids 2>/dev/null';

function offersOf(grammars: Grammar[]): Offers {
  const values: Offers['values'] = new Map();
  const commands = grammars.map(({ name, summary, params }) => {
    const all = Object.entries({ ...params, ...GLOBAL_PARAMS });
    const flags = all.filter(([, param]) => !param.positional);
    for (const [flag, { choices, suggestions, value }] of flags) {
      // Its id is no row's.
      if (flag === 'session') continue;
      const kind =
        choices ?? suggestions ?? (value === 'id' ? 'ids' : value === 'path' || value === 'location' ? 'files' : null);
      const known = values.get(flagOf(flag));
      // Two commands may share a flag's name.
      if (kind)
        values.set(
          flagOf(flag),
          typeof kind === 'object' && typeof known === 'object' ? [...new Set([...known, ...kind])] : kind,
        );
    }
    const [argument = '', { choices = [] } = {}] = all.find(([, param]) => param.positional) ?? [];
    return {
      name,
      summary: summary.replace(/['\\]/g, ''),
      flags: [...flags.map(([flag]) => flagOf(flag)), '--help'],
      words: choices,
      takesIds: ['task', 'tasks', 'id', 'key'].includes(argument),
    };
  });
  return { commands, values };
}

/** The body that bash and zsh share: it sets `offer` to the candidates. An empty offer completes files. */
function shellCases({ commands, values }: Offers): string {
  const valueCases = [...values].map(
    ([flag, kind]) =>
      `    ${flag}) offer="${kind === 'ids' ? `$(${IDS})` : kind === 'files' ? '' : kind.join(' ')}" ;;`,
  );
  const commandCases = commands.map(
    ({ name, flags, words, takesIds }) =>
      `      ${name}) case $current in -*) offer="${flags.join(' ')}" ;; *) offer="${takesIds ? `$(${IDS})` : words.join(' ')}" ;; esac ;;`,
  );
  return [
    '  case $previous in',
    ...valueCases,
    `    *) case $command in`,
    `      '') offer="${commands.map(({ name }) => name).join(' ')}" ;;`,
    ...commandCases,
    '    esac ;;',
    '  esac',
  ].join('\n');
}

function bash(offers: Offers): string {
  return `# Load with: eval "$(pkb-sync completion bash)"
_pkb_sync() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} command= offer=
  [ "$COMP_CWORD" -gt 1 ] && command=\${COMP_WORDS[1]}
${shellCases(offers)}
  COMPREPLY=($(compgen -W "$offer" -- "$current"))
}
complete -o default -F _pkb_sync pkb-sync
`;
}

function zsh(offers: Offers): string {
  return `#compdef pkb-sync
# Load after compinit with: eval "$(pkb-sync completion zsh)"
_pkb_sync() {
  local current=\${words[CURRENT]} previous=\${words[CURRENT-1]} command= offer=
  (( CURRENT > 2 )) && command=\${words[2]}
${shellCases(offers)}
  if [[ -n $offer ]]; then compadd -- \${=offer}; else _files; fi
}
compdef _pkb_sync pkb-sync
`;
}

function fish({ commands, values }: Offers): string {
  const lines = commands.flatMap(({ name, summary, flags, words, takesIds }) => {
    const within = `complete -c pkb-sync -n '__fish_seen_subcommand_from ${name}'`;
    const flagLines = flags.map((flag) => {
      const kind = values.get(flag);
      const value =
        kind === 'files' ? ' -r -F' : kind ? ` -x -a '${kind === 'ids' ? `(${IDS})` : kind.join(' ')}'` : '';
      return `${within} -l ${flag.slice(2)}${value}`;
    });
    const argument = takesIds ? `(${IDS})` : words.join(' ');
    return [
      `complete -c pkb-sync -n __fish_use_subcommand -a ${name} -d '${summary}'`,
      ...(argument ? [`${within} -a '${argument}'`] : []),
      ...flagLines,
    ];
  });
  return ['# Load with: pkb-sync completion fish | source', 'complete -c pkb-sync -f', ...lines, ''].join('\n');
}

export function completionScript(grammars: Grammar[], shell: Shell): string {
  return { bash, zsh, fish }[shell](offersOf(grammars));
}
