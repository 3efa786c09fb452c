import { Known } from './known.js';
import { parseBatch, parseFilter, parseIndexEntry, parseTreeEntry } from './listings.js';

/**
 * Starting git from Node costs several times what it costs from sh, so a hook script asks its fixed questions
 * while Node is still starting. Whatever is missing here is asked in the usual way.
 */
export interface EarlyAnswers {
  /** What git gave pre-push on its standard input. */
  refLines: string;
  /** The lines of `openRepo`'s rev-parse, and its settings. */
  facts: string[];
  settings: string[];
  /** For the paths that the script took for todo.md and the devlog. */
  filters: Map<string, string | null>;
  /** Those paths in the index and in the commits at hand. */
  known: Known;
  /** Git's lines, by the question and what it was about. */
  lines: Map<string, string[]>;
}

/**
 * Reads what hooks/ask writes. A NUL ends each part, and each setting. Then come
 * questions, each with its answer and whether git succeeded. Objects are last, since they may hold NULs.
 * `earlier` is pre-commit's, whose filters and objects a relayed post-commit does not ask for again.
 */
export function readEarlyAnswers(input: Buffer, earlier?: EarlyAnswers): EarlyAnswers {
  let offset = 0;
  const part = (): string => {
    const [start, end] = [offset, input.indexOf(0, offset)];
    if (end < 0) return '';
    offset = end + 1;
    return input.toString('utf8', start, end);
  };
  const lines = (): string[] => part().split('\n').filter(Boolean);
  const [refLines, facts, known] = [part(), lines(), new Known(earlier?.known.objects)];
  const [settings, filters] = [[] as string[], earlier?.filters ?? new Map()];
  const answers: EarlyAnswers = { refLines, facts, settings, filters, known, lines: new Map() };
  for (let setting = part(); setting !== ''; setting = part()) settings.push(setting);

  const [, , , head = 'HEAD'] = facts;
  for (let asked = lines(); asked.length > 0; asked = lines()) {
    const [question, ...about] = asked;
    if (question === 'objects') {
      // Where git failed in mid-answer, the rest would pass for objects that do not exist.
      if (input.subarray(-4).toString() !== '\0ok\0') break;
      const found = parseBatch(input.subarray(offset), about.length);
      for (const [at, name] of about.entries()) known.noteObject(name.replace(/^HEAD:/, `${head}:`), found[at] ?? null);
      break;
    }
    const answer = lines();
    // Git quotes an odd name.
    if (part() !== 'ok' || [...about, ...answer].some((line) => /["\\]/.test(line))) continue;
    if (question === 'filters')
      for (const [at, path] of about.entries()) filters.set(path, parseFilter(answer[at]?.split(': ').at(-1)));
    else if (question === 'index') known.noteIndex(about, answer.map(parseIndexEntry));
    else if (question === 'head') known.noteTree(head, answer.map(parseTreeEntry));
    else if (question === 'parent') known.noteParent(head, answer[0] ?? '');
    else answers.lines.set(asked.join(' '), answer);
  }
  return answers;
}
