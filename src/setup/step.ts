/** One thing that is not yet as it should be. `install` applies steps; `doctor` reports them. */
export interface Step {
  /** Null when nothing is wrong and the step only refreshes a record. */
  problem: string | null;
  /** What applying it does, in the past tense. */
  change: string;
  /** It alters the user's own bytes, so only `doctor --fix` applies it. */
  isRepair?: boolean;
  apply(): void | Promise<void>;
}

/** Gives back what was changed, or would be. */
export async function applySteps(steps: Step[], dryRun: boolean): Promise<string[]> {
  for (const step of dryRun ? [] : steps) await step.apply();
  return [...new Set(steps.map((step) => step.change))];
}
