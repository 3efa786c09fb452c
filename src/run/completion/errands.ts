// Git never waits for a PKB on another machine: its hooks leave errands, and one detached run does them.
import { setTimeout as sleep } from 'node:timers/promises';
import { isCi } from '../../base/ci.js';
import { debug } from '../../base/debug.js';
import { attempt, SyncError } from '../../base/errors.js';
import { schemeOf } from '../../pkb/schemes.js';
import type { Errand, FiledErrand } from '../../store/outbox.js';
import { keepAlive, planNextHearing } from '../claims/keep-alive.js';
import { type Context, withContext } from '../context.js';
import { sendRewordings } from '../rows/sync-titles.js';
import { land, landingStart } from '../trunk/land.js';
import { addTo, type Landed, nothingLanded } from '../trunk/landed.js';
import { reconcile } from './reconcile.js';

/** The detached run stops asking after this, and so ends well within a minute. */
export const RUN_PATIENCE_MS = 45_000;
/** A run that was started has taken its lock by then. */
const START_MS = 5000;
const PUSH_MS = 20_000;

type Work = Pick<Errand, 'sends' | 'landsSince'>;

/** CI ends its processes with the job, so there a hook waits. */
export async function mayDetach({ choice, env, settings, options }: Context): Promise<boolean> {
  if (!choice || choice.refusal || !options.startRun || isCi(env)) return false;
  const { isFar } = schemeOf(choice.location);
  return (
    isFar !== undefined &&
    (await attempt(async () => isFar(choice.here ?? choice.location, await settings.remotes(), env))) === true
  );
}

/** What an earlier run left undone, in words. `wasKilled`: it ended with no word, as in a sandbox. */
export function leftUndone({ outbox, now }: Context): { warnings: string[]; wasKilled: boolean } {
  const errands = outbox.all();
  if (errands.length === 0 || outbox.isInHand) return { warnings: [], wasKilled: false };
  const wasKilled = errands.some(({ failure, at }) => !failure && now().getTime() - Date.parse(at) > START_MS);
  const causes = [...errands.flatMap(({ failure }) => failure ?? []), ...(wasKilled ? ['It was stopped.'] : [])];
  const warnings = [...new Set(causes)].map(
    (cause) => `The last update of the PKB did not finish, so it is tried again. At the time: ${cause}`,
  );
  return { warnings, wasKilled };
}

/** Leaves the errand to a detached run where that is called for, and says whether it did. */
export async function leaveErrand(context: Context, errand: Work): Promise<boolean> {
  // Where detached runs get killed, waiting is the only way.
  if (!(await mayDetach(context)) || leftUndone(context).wasKilled) return false;
  context.outbox.add(errand);
  const isShared = context.outbox.isInHand;
  debug(`the PKB is on another machine, so ${isShared ? 'the run under way' : 'a detached run'} updates it`);
  if (!isShared) context.options.startRun?.(context.repo.root, []);
  return true;
}

/** A push of the trunk lands once git has finished, which no hook sees. */
export async function landAfterPush(context: Context): Promise<void> {
  if (context.pushNote.read() && (await mayDetach(context)))
    context.options.startRun?.(context.repo.root, ['after-push']);
}

/** The detached run itself. With no errand, it still tells the rows of this worktree's claims that those are alive. */
export async function runDetached(isAfterPush: boolean): Promise<void> {
  const deadline = Date.now() + RUN_PATIENCE_MS;
  const open = <T>(work: (context: Context) => Promise<T>): Promise<T> =>
    withContext({ patience: deadline - Date.now() }, work);
  const hasMoved = async ({ pushNote, trunk }: Context): Promise<boolean> => {
    const push = pushNote.read();
    return !push || (await trunk.tip()) !== push.over;
  };
  for (const end = Date.now() + PUSH_MS; isAfterPush && !(await open(hasMoved)); await sleep(300))
    if (Date.now() > end) return;
  await open(async (context) => {
    if (isAfterPush) context.outbox.add({ landsSince: null });
    await doErrands(context, deadline);
    await keepAlive(context);
    planNextHearing(context);
  });
}

/** For a push. A landing that has failed may fail for days, and the gate does not need it. */
export function doErrandsForGate(context: Context): Promise<Landed> {
  return doErrands(context, undefined, ({ sends, failure }) => sends !== undefined || failure === undefined);
}

/** For a hook that has done its own work, and so knows whether asking again is of use. */
export async function retryErrands(context: Context, patienceMs: number): Promise<Landed> {
  return context.pkb?.outage ? nothingLanded() : doErrands(context, Date.now() + patienceMs);
}

/** Waits for a run in flight, and does what is left, each errand once. Gives back what that changed. */
export async function doErrands(
  { outbox, options, disk, repo }: Context,
  deadline = Date.now() + RUN_PATIENCE_MS,
  isWanted: (errand: Errand) => boolean = () => true,
): Promise<Landed> {
  const [tried, all] = [new Set<string>(), nothingLanded()];
  const untried = (): FiledErrand[] =>
    Date.now() < deadline ? outbox.all().filter((errand) => !tried.has(errand.path) && isWanted(errand)) : [];
  const doOne = async ({ worktree, sends, landsSince }: Errand): Promise<Landed> => {
    const isGone = !disk.has(worktree);
    if (isGone && !landsSince) return nothingLanded();
    const opening = { cwd: isGone ? repo.root : worktree, pkb: options.pkb, patience: deadline - Date.now() };
    return withContext(opening, (there) => doErrand(there, isGone ? { landsSince } : { sends, landsSince }));
  };
  const doAll = async (): Promise<void> => {
    let outage: string | undefined;
    for (let [errand] = untried(); errand; [errand] = untried()) {
      const own = errand;
      tried.add(own.path);
      const sent = outage ? nothingLanded() : await attempt(() => doOne(own));
      const failure = failureIn(sent);
      if (failure?.isOutage) outage = failure.cause;
      if (!(sent instanceof SyncError)) addTo(all, sent);
      // An errand is tried twice, and then the ledger goes on retrying its ticks. Only its landing outlasts an outage.
      if (!own.failure) outbox.finish(own, outage ?? failure?.cause);
      else outbox.finish({ ...own, sends: undefined }, own.landsSince ? outage : undefined);
    }
  };
  // A hook that finds the lock taken starts no run, so its errand may come just as the lock is given up.
  while (!disk.dryRun && untried().length > 0) await outbox.inTurn(doAll, deadline - Date.now());
  return all;
}

interface Failure {
  cause: string | undefined;
  isOutage: boolean;
}

function failureIn(sent: Landed | SyncError): Failure | undefined {
  const causeOf = ({ problem, kind }: SyncError): Failure => ({
    cause: problem.trim(),
    isOutage: kind === 'unreachable',
  });
  if (sent instanceof SyncError) return causeOf(sent);
  if (sent.failure) return causeOf(sent.failure);
  const failed = sent.echoes.find(({ outcome }) => outcome === 'failed');
  return failed && { cause: failed.detail, isOutage: failed.cause === 'unreachable' };
}

async function doErrand(context: Context, { sends, landsSince }: Work): Promise<Landed> {
  const head = await context.files.read('head');
  // A commit that was reset away since is no longer owed. One on another branch still is.
  const isCurrent = sends?.branch === context.repo.branch;
  const tree = !sends ? undefined : isCurrent ? head : await context.trunk.treeAt(sends.commit);
  const occasion = isCurrent ? { commit: context.repo.head } : sends;
  const echoes = tree ? await reconcile(context, tree, { waiting: 'all' }, occasion) : [];
  if (sends) await sendRewordings(context, head);
  const landed = await land(context, landsSince ? await landingStart(context, landsSince) : null);
  return { ...landed, echoes: [...echoes, ...landed.echoes] };
}
