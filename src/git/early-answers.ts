import {
  type GitObject,
  type IndexEntry,
  parseBatch,
  parseIndexEntry,
  readIndex,
  readObjects,
  staged,
} from './objects.js';

/**
 * Starting git from Node costs several times what it costs from sh, so a hook script asks its fixed questions
 * while Node is still starting. Whatever is missing here, or is about other files, is asked again.
 */
export interface EarlyAnswers {
  /** What git gave pre-push on its standard input. */
  refLines: string;
  /** The lines of `openRepo`'s rev-parse, and its settings. */
  facts: string[];
  settings: string[];
  /** For pre-commit: the files that the script took for todo.md and the devlog. */
  files: StagedFiles | null;
}

export interface StagedFiles {
  paths: string[];
  index: IndexEntry[];
  /** Each path in the index, then each in HEAD. */
  objects: (GitObject | null)[];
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
  const [refLines, facts] = [part(), lines()];
  const settings: string[] = [];
  for (let setting = part(); setting !== ''; setting = part()) settings.push(setting);
  if (input.subarray(-ALL_WENT_WELL.length).toString() !== ALL_WENT_WELL)
    return { refLines, facts, settings, files: null };
  const [paths, index] = [lines(), lines().map(parseIndexEntry)];
  const objects = parseBatch(input.subarray(offset), 2 * paths.length);
  return { refLines, facts, settings, files: { paths, index, objects } };
}

export async function readStaged(root: string, paths: string[], early?: EarlyAnswers): Promise<StagedFiles> {
  const known = early?.files;
  // A name that ls-files had to quote has no entry here.
  const isKnown = (path: string, at: number): boolean =>
    known?.paths[at] === path && known.index.find((entry) => entry.path === path)?.oid === known.objects[at]?.oid;
  if (known?.paths.length === paths.length && paths.every(isKnown)) return known;
  const names = [...paths.map(staged), ...paths.map((path) => `HEAD:${path}`)];
  const [index, objects] = await Promise.all([readIndex(root, paths), readObjects(root, names)]);
  return { paths, index, objects };
}
