import { execFile } from 'node:child_process';
import { SyncError } from '../base/errors.js';

/** The first git that takes settings from GIT_CONFIG_COUNT. An older one ignores them in silence. */
const OLDEST = { major: 2, minor: 31 };

/** Null for a git that is new enough, or does not say. */
export async function oldGitFault(): Promise<SyncError | null> {
  const said = await new Promise<string>((resolve) =>
    execFile('git', ['--version'], { windowsHide: true }, (_, out) => resolve(out)),
  );
  const [version, major, minor] = /(\d+)\.(\d+)[.\d]*/.exec(said) ?? [];
  if (!version || (Number(major) - OLDEST.major || Number(minor) - OLDEST.minor) >= 0) return null;
  const problem = `pkb-sync needs git ${OLDEST.major}.${OLDEST.minor} or later, and this is git ${version}.`;
  return new SyncError('refused', problem, 'Upgrade git, or put a newer one first on the PATH.');
}
