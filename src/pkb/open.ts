import { join } from 'node:path';
import { Patience } from '../base/time.js';
import { LocalClaims } from './local-claims.js';
import { Pkb } from './pkb.js';
import { type Opening, schemeOf } from './schemes.js';

export interface OpenOptions {
  dryRun?: boolean | undefined;
  /** How long the PKB may take in all, in milliseconds. */
  patience?: number | undefined;
  /** Claims that the store denies for want of write access are kept in this clone. */
  mayStayLocal?: boolean | undefined;
  frontPage?: Opening['frontPage'];
  /** Called for each step of long work. It shows as few of them as it likes. */
  onStep?: ((message: string) => void) | undefined;
  onProgress?: ((message: string) => void) | undefined;
}

/** Contacts nothing: the first question does. */
export function openPkb(location: string, repo: Opening['repo'], options: OpenOptions = {}): Pkb {
  const [patience, dryRun] = [new Patience(options.patience), options.dryRun ?? false];
  const { open, label } = schemeOf(location);
  const stateFolder = join(repo.commonDir, 'pkb-sync');
  const { onProgress, frontPage } = options;
  const backend = open(location, { repo, stateFolder, patience, dryRun, onProgress, frontPage });
  const local = options.mayStayLocal ? new LocalClaims(join(stateFolder, 'local-claims.json'), backend) : undefined;
  return new Pkb(backend, { label: label(location), patience, dryRun, local });
}
