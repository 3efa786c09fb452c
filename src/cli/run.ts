import type { Command } from 'commander';
import { exitCodeOf, SyncError } from '../base/errors.js';
import type { CloneOptions } from '../sync/clone.js';
import { complain, describeError, runnable, warn } from './diagnostics.js';
import { type Colors, colorsFor, STDOUT, showProgress, writeLines } from './output.js';

export interface View<Result> {
  lines(result: Result, colors: Colors): string[];
  /** For standard error, beside the result's own `warnings` or `notes`. */
  warnings?(result: Result): string[];
}

interface Reported {
  ok?: boolean;
  warnings?: string[];
  notes?: string[];
}

/** Gives a command its action: the arguments join the options under their own names, and the result is printed. */
export function action<Options extends CloneOptions, Result extends object>(
  command: Command,
  run: (options: Options) => Promise<Result>,
  view: View<Result>,
): void {
  command.action(async () => {
    const positional = command.registeredArguments.map((argument, index) => [
      argument.name(),
      command.processedArgs[index],
    ]);
    const options = { ...command.optsWithGlobals(), ...Object.fromEntries(positional), onProgress: showProgress };
    try {
      const result = await run(options);
      const { ok = true, warnings = [], notes = [] } = result as Reported;
      await writeLines(STDOUT, options.json ? [toJson(result)] : view.lines(result, colorsFor(STDOUT)).map(runnable));
      await warn([
        ...warnings,
        ...notes,
        ...(view.warnings?.(result) ?? []),
        ...(options.dryRun ? ['This was a dry run: nothing was changed.'] : []),
      ]);
      process.exitCode = ok ? 0 : 1;
    } catch (error) {
      const kind = error instanceof SyncError ? error.kind : 'failed';
      if (options.json) await printJsonError(kind, describeError(error));
      await complain(error);
      process.exitCode = exitCodeOf(error);
    }
  });
}

export function printJsonError(kind: string, message: string): Promise<void> {
  return writeLines(STDOUT, [toJson({ ok: false, error: { kind, message } })]);
}

function toJson(value: object): string {
  return JSON.stringify(value, null, 2);
}
