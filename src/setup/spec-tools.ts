import { plural } from '../base/text.js';
import { CONFIG_FILE } from '../config/config.js';
import { policyOf, SPEC_TOOLS, type SpecPattern, specPatternFor } from '../config/task-files.js';
import type { Context } from '../run/context.js';
import { keepCommand } from './adoption.js';

interface SpecFiles extends SpecPattern {
  paths: string[];
}

export async function findSpecFiles({ files }: Context): Promise<SpecFiles[]> {
  const found = new Map<string, SpecFiles>();
  for (const path of await files.matching(Object.keys(SPEC_TOOLS).map((pattern) => `**/${pattern}`))) {
    const spec = specPatternFor(path);
    if (spec) found.set(spec.pattern, { ...spec, paths: [...(found.get(spec.pattern)?.paths ?? []), path] });
  }
  return [...found.values()];
}

/** For a repository that is set up already, whose config is the user's to change. */
export function untrackedWarnings(context: Context, found: SpecFiles[]): string[] {
  const { config } = context;
  return found.flatMap(({ pattern, tool, paths }) => {
    const loose = paths.filter((path) => policyOf(config, path) !== 'keep');
    const state = loose.some((path) => policyOf(config, path))
      ? 'under "todo", which takes finished lines out'
      : 'not tracked yet';
    const next = `Run \`${keepCommand(context, [pattern])}\` to put ${loose.length > 1 ? 'them' : 'it'} under "keep" in ${CONFIG_FILE}.`;
    return loose.length === 0
      ? []
      : `${plural(loose.length, `${tool} file is`, `${tool} files are`)} ${state}, such as ${loose[0]}. ${next}`;
  });
}
