import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt, SyncError } from '../base/errors.js';
import { withScratchFiles } from '../base/scratch.js';
import { parseFilter } from './listings.js';
import { runGit } from './run.js';
import { Session } from './session.js';

/** A file under a `filter` attribute, such as git-crypt's. */
export interface Filtered {
  path: string;
  filter: string;
  /** Those of `clean`, `smudge` and `process` that git config has for it. */
  commands: string[];
}

/** In a sparse checkout git skips the .gitattributes outside the cone. hooks/ask asks the same. */
const CHECK_FILTER = ['-c', 'core.sparseCheckout=false', 'check-attr', '-z', '--stdin', 'filter'];

/** An answer is a path, the attribute's name and its value, each ended by a NUL. */
function endOfAttribute(bytes: Buffer, start: number): number {
  let end = start;
  for (let field = 0; field < 3; field++) end = bytes.indexOf(0, end) + 1 || bytes.length + 1;
  return end;
}

/** Each path's `filter` attribute. */
export class FilterNames {
  private readonly session: Session;

  constructor(
    root: string,
    private readonly names: Map<string, string | null>,
  ) {
    this.session = new Session(root, CHECK_FILTER, endOfAttribute);
  }

  async of(paths: string[]): Promise<(string | null)[]> {
    const unknown = paths.filter((path) => !this.names.has(path));
    const answers = await this.session.ask(unknown.map((path) => `${path}\0`));
    unknown.forEach((path, at) => void this.names.set(path, parseFilter(answers[at]?.toString().split('\0')[2])));
    return paths.map((path) => this.names.get(path) ?? null);
  }

  close(): void {
    this.session.close();
  }
}

/** Runs git with the file's filter in force. With `input`, the text is being stored. */
export async function throughFilter(
  root: string,
  { path, filter, commands }: Filtered,
  args: string[],
  input?: string | Buffer,
): Promise<Buffer> {
  // By default git stores the plain text when a filter fails.
  const cleans = input !== undefined && commands.some((command) => command !== 'smudge');
  const required = cleans ? ['-c', `filter.${filter}.required=true`] : [];
  // These commands do not read a .gitattributes that is only in the index.
  const result = await withScratchFiles(join(tmpdir(), 'pkb-sync'), [`* filter=${filter}\n`], ([attributes]) =>
    attempt(() => runGit(root, ['-c', `core.attributesFile=${attributes}`, ...required, ...args], { input })),
  );
  if (result instanceof SyncError) throw filterFault(path, filter);
  return result.stdout;
}

export function filterFault(path: string, filter: string): SyncError {
  const next = filter.startsWith('git-crypt') ? 'Run `git-crypt unlock`' : `Check git config filter.${filter}`;
  return new SyncError(
    'unreadable',
    `${path} goes through git's filter "${filter}", which fails or is not set up in this clone.`,
    `${next}, then try again.`,
  );
}
