import { codeSpan } from '../../base/code-span.js';
import { debug } from '../../base/debug.js';
import { listOf } from '../../base/text.js';
import type { CheckResult } from '../../pkb/history/read.js';
import type { Row } from '../../pkb/row.js';
import { fateOf } from '../../plan/completion/receipt.js';
import { waiversIn } from '../../plan/drift/trailers.js';
import { type CheckRun, pathsAgainst } from '../../plan/proof/passes.js';
import { type MissingCheck, type NeededCheck, NO_CHECKS, type Proof, recordedResults } from '../../plan/proof/proof.js';
import { findingIdOf } from '../../plan/proof/unverified.js';
import { keyOfWork, ownChecks, type Work } from '../../plan/proof/work.js';
import type { Context } from '../context.js';
import { isBookkeeping, workContent } from './content.js';
import type { NeededChecks } from './needed-checks.js';

/** A pass is compared with the tick's commit, and with this many of the newest after it. */
const LATER_COMMITS = 50;
/** And this many of a command's newest passes are compared. */
const PASSES = 30;

export interface Known {
  /** The tick's commit, where the caller knows one. A rebase may have replaced it since. */
  tickedIn?: string | null | undefined;
  /** The receipt that a tick with no entry was sent under. */
  receipt?: string | undefined;
  hasLanded?: boolean | undefined;
}

/** A pass that counts, or else why none does, as the end of a sentence. Null when there is none to speak of. */
type Search = CheckResult | string | null;

/** Says how far the ticks of one tree are proved. It runs no check. */
export class Prover {
  private readonly searches = new Map<string, Promise<Search>>();
  private content: ReturnType<typeof workContent> | undefined;
  private runs: CheckRun[] | undefined;

  constructor(
    private readonly context: Context,
    readonly checks: NeededChecks,
  ) {}

  async needed(work: Work, row: Row | null, { tickedIn, receipt, hasLanded }: Known = {}): Promise<NeededCheck[]> {
    // Its hand-off was judged by the checks of that day. A check that came to the trunk later is for later ticks.
    if (hasLanded && row && fateOf(row, [...work.receipts, ...(receipt ? [receipt] : [])]) === 'pending')
      return ownChecks(this.checks.tree, work);
    return this.checks.of(work, tickedIn === undefined ? await this.checks.tickCommit(work) : tickedIn, hasLanded);
  }

  async proofOf(work: Work, row: Row | null, known: Known = {}): Promise<Proof> {
    const needed = await this.needed(work, row, known);
    const recorded = row ? recordedResults(row, [...work.receipts, ...(known.receipt ? [known.receipt] : [])]) : [];
    if (needed.length === 0 && recorded.length === 0) return NO_CHECKS;
    const proof: Proof = { results: [...recorded], isUnrecorded: false, missing: [] };
    let waiver: Promise<string | undefined> | undefined;
    for (const check of needed.filter(({ command }) => !recorded.some((each) => each.command === command))) {
      const found = check.fault ? null : await this.passFor(check.command, await this.checks.tickCommit(work));
      const pass = found && typeof found !== 'string' ? found : undefined;
      waiver ??= pass ? undefined : this.waiverFor(work, known.hasLanded);
      const reason = pass ? undefined : await waiver;
      const result =
        pass ?? (reason === undefined ? undefined : ({ command: check.command, result: 'waived', reason } as const));
      if (result) proof.results.push(result);
      else proof.missing.push(await this.explain(check, work, typeof found === 'string' ? found : null));
      proof.isUnrecorded ||= result !== undefined;
      debug(`${check.command} for ${work.row ?? work.task?.title}: ${result?.result ?? 'no pass'}`);
    }
    return proof;
  }

  /** The reason of a waiver in this clone, or of a trailer in the commits that bring the tick or follow it. */
  async waiverFor(work: Work, hasLanded = false): Promise<string | undefined> {
    const { ledger, commits, trunk } = this.context;
    const id = findingIdOf(work);
    const local = ledger.read().waiverOf(id);
    const [tip, tickedIn] = [this.checks.tip, await this.checks.tickCommit(work)];
    if (local || tip === null) return local?.reason;
    const [parent, trunkTip] = [tickedIn && (await commits.resolve(`${tickedIn}^`)), await trunk.tip()];
    const since = async (base: string | null): Promise<string[]> =>
      base === null ? [...(await commits.ancestry(tip))] : [...(await commits.since(tip, base)).commits];
    const reasonIn = async (some: string[], key: string): Promise<string | undefined> =>
      waiversIn(await commits.messages({ commits: new Set(some), bases: [] })).get(key);
    const branch = hasLanded ? [] : await since(trunkTip);
    const own = [...branch, ...(tickedIn ? [tickedIn] : [])];
    const later = tickedIn ? await since(parent) : [];
    // On the trunk, a later waiver of the whole kind is about other people's ticks.
    return (await reasonIn([...own, ...later], id.pkbId ?? id.stamp)) ?? reasonIn(own, id.kind);
  }

  private runsOf(command: string): CheckRun[] {
    this.runs ??= this.context.checkRuns.all();
    return this.runs.filter((run) => run.command === command);
  }

  private passFor(command: string, tickedIn: string | null): Promise<Search> {
    const key = `${tickedIn}\n${command}`;
    if (!this.searches.has(key)) this.searches.set(key, this.search(command, tickedIn));
    return this.searches.get(key) as Promise<Search>;
  }

  private async search(command: string, tickedIn: string | null): Promise<Search> {
    const { contents, commits, repo } = this.context;
    const { tip } = this.checks;
    const isOwn = (run: CheckRun): number => Number(run.worktree === repo.root);
    const passes = this.runsOf(command).filter(({ failure }) => !failure);
    const [first, ...others] = passes.toSorted((a, b) => isOwn(b) - isOwn(a)).slice(0, PASSES);
    if (!first) return null;
    // A tick that is in no commit speaks of the work tree, so that has to be committed.
    const uncommitted = tickedIn === null && this.checks.commit === null ? await this.uncommitted(first) : [];
    if (uncommitted.length > 0)
      return `counts only on committed code, and the changes to ${listOf(uncommitted)} are not committed`;
    if (tip === null) return null;
    const later = tickedIn === null || tickedIn === tip ? [] : await commits.after(tickedIn, tip, LATER_COMMITS);
    const candidates = [...new Set([tip, ...later, tickedIn ?? tip])];
    const isLeftOut = isBookkeeping(this.context);
    let closest: string[] | null = null;
    // Mostly this worktree's last pass is the one, and the others need not be compared.
    for (const runs of others.length > 0 ? [[first], others] : [[first]]) {
      const pairs = runs.flatMap((run) => candidates.map((commit) => ({ run, commit })));
      const found = await contents.ofCommits(pairs.map(({ run, commit }) => [commit, run.base]));
      for (const [at, { run, commit }] of pairs.entries()) {
        const paths = found[at] ? pathsAgainst(run, found[at], isLeftOut) : null;
        if (paths?.length === 0) return { command, result: 'passed', commit, seconds: run.seconds };
        closest ??= paths;
      }
    }
    return closest && `has not passed on the committed code, only on code that differs in ${listOf(closest)}`;
  }

  private async uncommitted({ outputs }: CheckRun): Promise<string[]> {
    this.content ??= workContent(this.context);
    return Object.keys((await this.content).changes).filter((path) => !Object.hasOwn(outputs, path));
  }

  private async explain(check: NeededCheck, work: Work, lack: string | null): Promise<MissingCheck> {
    if (check.fault) return { ...check, why: check.fault };
    const name = codeSpan(check.command);
    const isRelevant = ({ worktree, failure }: CheckRun): boolean =>
      failure ? failure.tasks.includes(keyOfWork(work)) : worktree === this.context.repo.root;
    const { failure } = this.runsOf(check.command).find(isRelevant) ?? {};
    if (failure) return { ...check, why: `${name} ${failure.reason}.`, output: failure.output };
    return { ...check, why: `${name} ${lack ?? 'has not passed yet'}.` };
  }
}
