import { plural } from '../base/text.js';
import { uninstallSteps } from '../setup/install.js';
import { applySteps } from '../setup/step.js';
import { type CloneOptions, withClone } from '../sync/clone.js';
import type { SetupResult } from './install.js';

export function uninstall(options: CloneOptions): Promise<Omit<SetupResult, 'pkb'>> {
  return withClone(options, async (clone) => {
    const changes = await applySteps(await uninstallSteps(clone), clone.disk.dryRun);
    const waiting = clone.ledger.read().waiting().length;
    return {
      changes,
      warnings:
        waiting > 0
          ? [`${plural(waiting, 'echo waits', 'echoes wait')}. \`pkb-sync sync\` still sends what is owed.`]
          : [],
    };
  });
}
