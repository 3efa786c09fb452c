import { codeSpan } from '../base/code-span.js';
import type { CheckResult } from '../pkb/history/read.js';
import { type MissingCheck, type Proof, type ProofState, stateOfProof } from '../plan/proof/proof.js';

export interface CheckReport {
  command: string;
  state: Exclude<ProofState, 'none'>;
  detail: string;
  /** The end of a failure's output in this clone. */
  output?: string;
}

function ofResult(check: CheckResult): CheckReport {
  const name = codeSpan(check.command);
  const detail =
    check.result === 'passed'
      ? `${name} passed on ${check.commit.slice(0, 12)} in ${check.seconds} s.`
      : `${name} was waived: ${check.reason}`;
  return { command: check.command, state: check.result, detail };
}

function ofMissing({ command, why, output }: MissingCheck): CheckReport {
  const detail = why.includes(command) ? why : `${codeSpan(command)}: ${why}`;
  return output === undefined ? { command, state: 'pending', detail } : { command, state: 'failed', detail, output };
}

export function reportOn(proof: Proof): { proof: ProofState; checks: CheckReport[] } {
  return { proof: stateOfProof(proof), checks: [...proof.missing.map(ofMissing), ...proof.results.map(ofResult)] };
}

export function checkLines(checks: CheckReport[]): string[] {
  return checks.flatMap(({ detail, output }) => [
    detail,
    ...(output ? output.split('\n').map((line) => `  | ${line}`) : []),
  ]);
}
