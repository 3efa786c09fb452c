import type { FindingId } from '../completion/ledger.js';

const TRAILER = /^[ \t]*PKB-Waive:[ \t]*(\S+)[ \t]+(\S.*)/gim;

export function trailerFor(key: string, reason: string): string {
  return `PKB-Waive: ${key} ${reason}`;
}

/** By key, the reasons of the `PKB-Waive: <key> <reason>` lines. A squash moves such lines into the message's body. */
export function waiversIn(messages: string): Map<string, string> {
  return new Map([...messages.matchAll(TRAILER)].map(([, key = '', reason = '']) => [key, reason.trim()]));
}

/** What a waiver calls one finding: its row, or the entry of an unproved tick that has none. */
export function keyOfFinding({ kind, pkbId, stamp }: FindingId): string {
  return pkbId ?? (kind === 'unverified' ? stamp : kind);
}

export function withoutWaived<T extends FindingId>(findings: T[], messages: string): T[] {
  const keys = waiversIn(messages);
  return findings.filter((finding) => !keys.has(finding.kind) && !keys.has(keyOfFinding(finding)));
}
