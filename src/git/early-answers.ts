import { type IndexEntry, type KnownObjects, parseBatch, parseIndexEntry, staged } from './objects.js';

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
  /** The files that the script took for todo.md and the devlog, in the index and in HEAD. */
  objects: KnownObjects;
  index: IndexEntry[];
}

/** The script writes this last, if no git call failed. */
const ALL_WENT_WELL = '\0end';

/** Reads what `pkb_sync_ask_git` in hooks/lib writes. A NUL ends each part, and each setting. */
export function readEarlyAnswers(input: Buffer): EarlyAnswers {
  let offset = 0;
  const part = (): string => {
    const [start, end] = [offset, input.indexOf(0, offset)];
    if (end < 0) return '';
    offset = end + 1;
    return input.toString('utf8', start, end);
  };
  const lines = (): string[] => part().split('\n').filter(Boolean);
  const answers: EarlyAnswers = { refLines: part(), facts: lines(), settings: [], objects: new Map(), index: [] };
  for (let setting = part(); setting !== ''; setting = part()) answers.settings.push(setting);
  if (input.subarray(-ALL_WENT_WELL.length).toString() !== ALL_WENT_WELL) return answers;

  const paths = lines();
  answers.index = lines().map(parseIndexEntry);
  const [, , , head = 'HEAD'] = answers.facts;
  const names = [...paths.map(staged), ...paths.map((path) => `${head}:${path}`)];
  for (const [at, object] of parseBatch(input.subarray(offset), names.length).entries()) {
    answers.objects.set(names[at] as string, object);
    if (object) answers.objects.set(object.oid, object);
  }
  return answers;
}
