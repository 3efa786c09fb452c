import { waitingIn } from '../plan/echo.js';
import { type EchoReport, sendEchoes } from './echo.js';
import { readWorkTree } from './trees.js';
import type { Workspace } from './workspace.js';

/** Tries again each waiting echo whose tick is in the work tree. */
export async function retryWaiting(workspace: Workspace): Promise<EchoReport[]> {
  const waiting = waitingIn(await readWorkTree(workspace), workspace.ledger.read());
  return sendEchoes(workspace, waiting, { commit: null, branch: workspace.repo.branch });
}
