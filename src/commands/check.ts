import { SyncError } from '../base/errors.js';
import { CONFIG_FILE } from '../config/config.js';
import { type Finding, type Verdict, verdictOf } from '../plan/drift/finding.js';
import type { Tree } from '../plan/files/tree.js';
import type { Context } from '../run/context.js';
import { judgeTip } from '../run/drift/gate.js';
import { rangeSince } from '../run/drift/range.js';
import { type Annotation, annotationLine, stepSummary } from '../view/actions.js';
import { countBlocks, driftLines } from '../view/sync.js';
import type { Command } from './command.js';

interface CheckInput {
  base?: string | undefined;
  requirePkb?: boolean | undefined;
}

/** `annotations` is there only under GitHub Actions. */
type CheckResult = Verdict & { annotations?: Annotation[] };

export const check: Command<CheckInput, CheckResult> = {
  name: 'check',
  summary: "the push gate's verdict on HEAD; writes nothing",
  params: {
    base: { type: 'text', value: 'ref', help: 'judge the commits since this one (default: those that no remote has)' },
    requirePkb: { type: 'flag', help: 'exit with 1 when there is no PKB to ask' },
  },
  access: 'reads',
  needsLivePkb: true,
  skipsCatchUp: true,
  tool: { description: "The push gate's verdict on HEAD, with a fix for each problem." },
  needsNoConfig: true,
  run,
  render: (verdict, colors) => [
    ...driftLines(verdict.drift, colors),
    ...(verdict.annotations ?? []).map(annotationLine),
    verdict.ok ? `${colors.green('✓')} ${conclusionOf(verdict)}` : conclusionOf(verdict),
  ],
};

function conclusionOf(verdict: Verdict): string {
  return verdict.ok ? 'Nothing blocks a push.' : `A push would be blocked by ${countBlocks(verdict)}.`;
}

async function run(context: Context, input: CheckInput): Promise<CheckResult> {
  const { repo, env, pkb } = context;
  const { head, branch } = repo;
  if (input.requirePkb) {
    if (!pkb)
      throw new SyncError(
        'refused',
        'There is no PKB to ask, and --require-pkb needs one.',
        'Set PKB_SYNC_PKB, or add --pkb <location>.',
      );
    await pkb.get('pkb-sync-check');
  }
  const range =
    head &&
    (input.base === undefined
      ? await context.commits.unpushed(head)
      : (await rangeSince(context, head, input.base)).range);
  const report = head && range && (await judgeTip(context, { sha: head, branch, range }, false));
  if (!report) return verdictOf([], [`HEAD has no ${CONFIG_FILE}, so there is nothing to check.`]);
  const verdict = verdictOf(report.findings, report.notes, context.options.asTools);
  if (env.GITHUB_ACTIONS !== 'true') return verdict;
  const annotations = report.findings.flatMap((finding) =>
    verdictOf([finding], []).drift.map((drift) => ({ ...drift, ...placeOf(finding, report.tree) })),
  );
  if (env.GITHUB_STEP_SUMMARY)
    context.disk.append(env.GITHUB_STEP_SUMMARY, stepSummary(annotations, conclusionOf(verdict), verdict.notes));
  return { ...verdict, annotations };
}

/** The line of the task, in todo.md or in its entry. A file that cannot be read names its own. */
function placeOf(
  { pkbId, line, message, ...finding }: Finding,
  tree: Tree | undefined,
): { file: string; line: number } {
  if (!tree) {
    const [, file = CONFIG_FILE, at = 1] = /^(.+?)(?::(\d+))?(?::| is | has | goes )/.exec(message) ?? [];
    return { file, line: Number(at) };
  }
  const link = pkbId === null ? null : tree.link(pkbId);
  if (!link?.archived || link.inTodo.length > 0)
    return {
      file: finding.file ?? link?.inTodo[0]?.file ?? tree.files.todoName,
      line: line ?? (link?.task.start ?? 0) + 1,
    };
  const file = tree.pathOf(link.archived.entry);
  const lines = (tree.files.devlogs.get(file) ?? '').split('\n');
  const marker = lines.findIndex((text) => text.includes(`"id":"${link.archived?.entry.meta.id}"`));
  // The blank line under an entry's comment is optional.
  const item = lines.findIndex((text, at) => at > marker && text.trim() !== '');
  return { file, line: item + 1 + link.task.start };
}
