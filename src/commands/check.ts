import { SyncError } from '../base/errors.js';
import { CONFIG_FILE } from '../config/config.js';
import { type Finding, type Verdict, verdictOf } from '../plan/drift/finding.js';
import type { Review } from '../plan/drift/review.js';
import type { Tree } from '../plan/files/tree.js';
import type { Context } from '../run/context.js';
import { judgeTip } from '../run/drift/gate.js';
import { rangeSince } from '../run/drift/range.js';
import { review } from '../run/drift/review.js';
import { type Annotation, annotationLine, stepSummary } from '../view/actions.js';
import { reviewLines } from '../view/review.js';
import { countBlocks, driftLines } from '../view/sync.js';
import type { Command } from './command.js';

interface CheckInput {
  base?: string | undefined;
  requirePkb?: boolean | undefined;
  markdown?: boolean | undefined;
}

/** `changes` is there with `--base`, and `annotations` under GitHub Actions. */
type CheckResult = Verdict & { changes?: Review; annotations?: Annotation[] };

export const check: Command<CheckInput, CheckResult> = {
  name: 'check',
  summary: 'what would block a push of HEAD; writes nothing',
  params: {
    base: { type: 'text', value: 'ref', help: 'judge the commits since this one (default: those that no remote has)' },
    requirePkb: { type: 'flag', help: 'exit with 1 when there is no PKB to ask' },
    markdown: { type: 'flag', help: "with --base: for a pull request's description or comment" },
  },
  access: 'reads',
  needsLivePkb: true,
  skipsCatchUp: true,
  tool: { description: 'What would block a push of HEAD, with a fix for each problem.', leavesOut: ['markdown'] },
  needsNoConfig: true,
  prepare({ base, markdown }) {
    if (markdown && base === undefined)
      throw new SyncError(
        'usage',
        '--markdown describes a change, so it needs --base.',
        'Add --base origin/main, or your trunk.',
      );
    return { isCheck: true };
  },
  run,
  render: (verdict, colors, { markdown }) =>
    markdown
      ? [summaryOf(verdict).trimEnd()]
      : [
          ...(verdict.changes ? reviewLines(verdict.changes) : []),
          ...driftLines(verdict.drift, colors),
          ...(verdict.annotations ?? []).map(annotationLine),
          verdict.ok ? `${colors.green('✓')} ${conclusionOf(verdict)}` : conclusionOf(verdict),
        ],
};

function summaryOf(result: CheckResult): string {
  return stepSummary(result.annotations ?? result.drift, conclusionOf(result), result.notes, result.changes);
}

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
    await pkb.ping();
  }
  const since = head && input.base !== undefined ? await rangeSince(context, head, input.base) : null;
  const range = head && (since?.range ?? (await context.commits.unpushed(head)));
  const report = head && range && (await judgeTip(context, { sha: head, branch, range }, false));
  if (!report) return verdictOf([], [`HEAD has no ${CONFIG_FILE}, so there is nothing to check.`]);
  const { context: here, tree } = report;
  const verdict = {
    ...verdictOf(report.findings, report.notes, context.options.asTools),
    ...(since && head && here && tree && { changes: await review(here, tree, head, since.range, since.commit) }),
  };
  if (env.GITHUB_ACTIONS !== 'true') return verdict;
  const annotations = report.findings.flatMap((finding) =>
    verdictOf([finding], []).drift.map((drift) => ({ ...drift, ...placeOf(finding, report.tree) })),
  );
  if (env.GITHUB_STEP_SUMMARY) context.disk.append(env.GITHUB_STEP_SUMMARY, summaryOf({ ...verdict, annotations }));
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
