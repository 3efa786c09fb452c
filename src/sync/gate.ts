import { join } from 'node:path';
import { uniqueBy } from '../base/collections.js';
import { attempt, SyncError } from '../base/errors.js';
import { isSameButForEol } from '../base/text.js';
import { CONFIG_FILE, type Config, DEFAULT_CONFIG, parseConfig } from '../config/config.js';
import { readObjects } from '../git/objects.js';
import { type Range, unpushedRange } from '../git/range.js';
import { branchOf } from '../git/repo.js';
import { findConcerns, type Snapshot } from '../plan/concerns.js';
import { unreadableFile } from '../plan/file-drift.js';
import { Fixes } from '../plan/fixes.js';
import type { Tree } from '../plan/tree.js';
import type { Clone } from './clone.js';
import { type EchoReport, echo } from './echo.js';
import { invocation } from './invocation.js';
import { findDrift, grade, type Judged, NO_PKB_NOTE, type Verdict, verdictOf } from './judge.js';
import { baseRevision, blobText, readCommitTrees } from './trees.js';

export interface Tip {
  sha: string;
  branch: string | null;
  range: Range;
}

export interface TipVerdict {
  judged: Judged[];
  echoes: EchoReport[];
  notes: string[];
}

/** Judges one commit under its own config. Null when it has none. Nothing is written unless `echoFirst` is set. */
export async function judgeTip(
  clone: Clone,
  { sha, branch, range }: Tip,
  echoFirst: boolean,
): Promise<TipVerdict | null> {
  const { repo } = clone;
  const configNames = [sha, ...range.bases].map((commit) => `${commit}:${CONFIG_FILE}`);
  const [commit, own, ...ofBases] = await readObjects(repo.root, [`${sha}^{commit}`, ...configNames]);
  if (!commit || !own) return null;
  const isCheckedOut = !repo.isBare && commit.oid === repo.head && (branch === null || branch === repo.branch);
  const fixesFor = ({ todo }: Config, isEdited = false): Fixes =>
    new Fixes({
      command: invocation(repo.root),
      todo,
      files: !isCheckedOut ? 'elsewhere' : isEdited ? 'edited' : 'clean',
    });
  const unreadable = (error: SyncError, config: Config, isMine: boolean): TipVerdict => {
    const rules = { levels: config.drift, fixes: fixesFor(config) };
    return {
      judged: grade([unreadableFile(error, isMine, rules.fixes)], rules, clone.ledger.read()),
      echoes: [],
      notes: [],
    };
  };

  const config = await attempt(() => parseConfig(blobText(own, CONFIG_FILE) ?? ''));
  if (config instanceof SyncError) return unreadable(config, DEFAULT_CONFIG, range.commits.size > 0);
  const baseRevisions = range.bases.map((base, index) =>
    baseRevision(base, ofBases[index]?.oid === own.oid ? null : ofBases[index], config),
  );
  const trees = await attempt(() => readCommitTrees(repo.root, [{ commit: sha, config }, ...baseRevisions]));
  if (trees instanceof SyncError) return unreadable(trees, config, range.commits.size > 0);
  const [tree, ...bases] = trees as [Tree, ...Tree[]];
  const fault = await attempt(() => tree.checkReadable());
  if (fault instanceof SyncError) {
    const isInherited = bases.some((base) => contentOf(base) === contentOf(tree));
    return unreadable(fault, config, !isInherited || clone.ledger.read().waiting().length > 0);
  }

  const snapshot: Snapshot = {
    tree,
    bases,
    commits: range.commits,
    branch,
    ...clone.bindings.boundFrom(repo.root),
    ledger: clone.ledger.read(),
    everything: false,
  };
  let echoes: EchoReport[] = [];
  if (echoFirst) {
    const links = findConcerns(snapshot).flatMap(({ link }) => link ?? []);
    echoes = await echo(clone, links, { commit: commit.oid, branch });
    if (echoes.length > 0) snapshot.ledger = clone.ledger.read();
  }
  const isEdited = isCheckedOut && (await attempt(() => differsFromWorkTree(clone, tree))) !== false;
  const rules = { levels: config.drift, fixes: fixesFor(config, isEdited), justEchoed: echoFirst };
  const { findings, outdated } = await findDrift(clone, snapshot, rules);
  if (echoFirst && outdated.length > 0) {
    await clone.ledger.update((ledger) => {
      for (const { row } of outdated) ledger.forgetClosing(row);
    });
  }
  const judged = grade(findings, rules, snapshot.ledger);
  const notes = [...tree.todo.warnings, ...(clone.pkb ? [] : [NO_PKB_NOTE])];
  if (isEdited && judged.some(({ level }) => level === 'block'))
    notes.push(`${config.todo} has uncommitted edits, so no fix that would commit it is shown.`);
  return { judged, echoes, notes };
}

function differsFromWorkTree({ disk, repo }: Clone, { files }: Tree): boolean {
  return !isSameButForEol(disk.read(join(repo.root, files.todoName))?.toString() ?? '', files.todo);
}

function contentOf({ files }: Tree): string {
  return [files.todo, ...files.devlogs.values()].join('\0');
}

export interface PushVerdict extends Verdict {
  echoes: EchoReport[];
}

/** `refLines` is what git gives pre-push on its standard input. */
export async function gatePush(clone: Clone, refLines: string): Promise<PushVerdict> {
  const pushed = refLines
    .split('\n')
    // The local ref may hold spaces, as in `HEAD@{2 days ago}`.
    .map((line) => /^(.+) ([0-9a-f]+) \S+ ([0-9a-f]+)$/.exec(line.trim()) ?? [])
    .flatMap(([, ref, sha, remoteSha]) => (ref && sha && /[^0]/.test(sha) ? [{ ref, sha, remoteSha }] : []));
  const verdicts: TipVerdict[] = [];
  for (const { ref, sha, remoteSha } of pushed) {
    const branch = ref === 'HEAD' ? clone.repo.branch : branchOf(ref);
    const verdict = await judgeTip(
      clone,
      { sha, branch, range: await unpushedRange(clone.repo.root, sha, remoteSha) },
      true,
    );
    if (verdict) verdicts.push(verdict);
  }
  const judged = uniqueBy(
    verdicts.flatMap((verdict) => verdict.judged),
    ({ kind, level, message }) => kind + level + message,
  );
  const blocked = judged
    .filter(({ level }) => level === 'block')
    .map(({ kind, pkbId, stamp }) => ({ kind, pkbId, stamp }));
  if (blocked.length + clone.ledger.read().data.blocked.length > 0) {
    await clone.ledger.update((ledger) => Object.assign(ledger.data, { blocked }));
  }
  return {
    ...verdictOf(judged, [...new Set(verdicts.flatMap((verdict) => verdict.notes))]),
    echoes: verdicts.flatMap((verdict) => verdict.echoes),
  };
}
