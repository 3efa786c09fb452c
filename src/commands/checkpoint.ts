import { checkpointWorkTree, type SyncReport } from '../run/checkpoint/by-hand.js';
import { reconcile } from '../run/completion/reconcile.js';
import { echoFailures, movementLines } from '../view/sync.js';
import { orElse } from '../view/tasks.js';
import type { Command } from './command.js';

export const checkpoint: Command<{ sweep?: boolean | undefined }, SyncReport> = {
  name: 'checkpoint',
  summary: 'archive resolved tasks and mark the ticked ones done, as a commit would',
  params: { sweep: { type: 'flag', help: 'also take out the resolved lines that are kept for the trunk' } },
  access: 'writes',
  tool: {
    effect: 'changes-once',
    description: 'Archive resolved tasks and mark the ticked ones done, as a commit would.',
  },
  async run(context, { sweep }) {
    const report = await checkpointWorkTree(context, sweep);
    return {
      ...report,
      echoes: await reconcile(context, await context.files.read('work'), { waiting: 'all' }),
    };
  },
  render: (report, colors) =>
    orElse('Nothing to do: no resolved task waits to be archived.', movementLines(report, colors)),
  warnings: ({ echoes }) => echoFailures(echoes),
};
