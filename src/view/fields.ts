import { printable } from '../base/text.js';
import type { ProofState } from '../plan/proof/proof.js';
import { PROOF_WORDS } from '../plan/proof/proof.js';
import type { Colors } from './colors.js';
import { type CheckReport, checkLines } from './proof.js';

export type Field = [label: string, lines: (string | false | null | undefined)[]];

/** Labels in one column and their lines in the next. A field with no line is left out. */
export function fieldLines(fields: Field[], colors: Colors): string[] {
  return fields.flatMap(([label, lines]) =>
    lines
      .filter(Boolean)
      .map((text, at) => `${colors.dim((at === 0 ? label : '').padEnd(12))}${printable(text as string)}`),
  );
}

/** A task that is done with no check says so. */
export function proofField({ proof, checks }: { proof: ProofState; checks: CheckReport[] }, isDone: boolean): Field {
  return ['Proof', proof === 'none' && !isDone ? [] : [PROOF_WORDS[proof], ...checkLines(checks)]];
}

export function commitWords({ sha, subject }: { sha: string; subject: string }): string {
  return `${sha.slice(0, 12)} ${subject}`;
}
