// What package.json needs, so that a teammate's install brings the program and wires the hooks.
import { resolve } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { messageOf, SyncError } from '../base/errors.js';
import { isInside } from '../base/paths.js';
import { eolOf, splitBom } from '../base/text.js';
import type { Context } from '../run/context.js';
import type { Step } from './step.js';

const MANIFEST = 'package.json';
/** `npm install --omit=dev` has no such program, and a build image may have no git. `exit 0` works in cmd.exe too. */
const INSTALL = 'pkb-sync install || exit 0';
const SCRIPTS = ['prepare', 'postinstall'] as const;

interface Manifest {
  private?: unknown;
  packageManager?: unknown;
  scripts?: Record<string, string>;
  dependencies?: Record<string, unknown>;
  devDependencies?: Record<string, unknown>;
  optionalDependencies?: Record<string, unknown>;
}

const advise = (problem: string, advice: string): Step => ({ problem, advice, change: '', apply() {} });

async function readManifest({ checkout }: Context): Promise<Manifest | null> {
  const [, text] = splitBom((await checkout.readText(MANIFEST)) ?? '');
  try {
    return text === '' ? null : JSON.parse(text);
  } catch (error) {
    throw new SyncError(
      'unreadable',
      `${MANIFEST} cannot be read: ${messageOf(error)}.`,
      'Correct it, then try again.',
    );
  }
}

/** The script says nothing when the program is missing, so this is the time to say it. */
export async function manifestSteps(context: Context): Promise<Step[]> {
  const manifest = await readManifest(context);
  if (manifest) return [...(await wiringSteps(context, manifest)), ...(await dependencySteps(context, manifest))];
  return [
    advise(
      `There is no ${MANIFEST} at the root, so nothing installs the program for teammates or CI.`,
      'Install it there yourself, and have each teammate run `pkb-sync install`.',
    ),
  ];
}

async function dependencySteps({ repo, files }: Context, manifest: Manifest): Promise<Step[]> {
  const source = { ...manifest.dependencies, ...manifest.optionalDependencies, ...manifest.devDependencies }[
    'pkb-sync'
  ];
  if (typeof source !== 'string')
    return [
      advise(
        `${MANIFEST} does not list pkb-sync, so teammates and CI will not get it.`,
        'Add it to the devDependencies.',
      ),
    ];
  const problem = `${MANIFEST} installs pkb-sync from ${source}, which teammates and CI do not have.`;
  const next = 'Install it from a git URL that they can reach, or from a tarball that you commit, as in vendor/.';
  if (/^git\+file:/i.test(source)) throw new SyncError('usage', problem, `${next} Then run this again.`);
  const path = /^(?:(?:file|link|portal):|(?=[./~]))(.+)/.exec(source)?.[1];
  if (path === undefined || /^~\d/.test(path)) return [];
  const isOutside = path.startsWith('~') || !isInside(repo.root, resolve(repo.root, path));
  return isOutside || (await files.ignoredAmong([path])).length > 0 ? [advise(problem, next)] : [];
}

/** Yarn 2 and later never run `prepare`. They do run `postinstall`, but so would everyone who installs a published package. */
async function wiringSteps(context: Context, manifest: Manifest): Promise<Step[]> {
  const { checkout } = context;
  const isNewYarn =
    /^yarn@(?!1\.)/.test(String(manifest.packageManager)) ||
    /^__metadata:/m.test((await checkout.readText('yarn.lock')) ?? '');
  const name = isNewYarn ? 'postinstall' : 'prepare';
  const old = manifest.scripts?.[name];
  if (old?.includes('pkb-sync install')) return [];
  if (isNewYarn && manifest.private !== true)
    return [
      advise(
        `Yarn runs no prepare script, and a postinstall script would be published with this package, so \`yarn install\` wires no hooks.`,
        `Set "private": true in ${MANIFEST} and run this again, or have each teammate run \`yarn pkb-sync install\`.`,
      ),
    ];
  const change = `Extended the ${name} script, so that \`${isNewYarn ? 'yarn' : 'npm'} install\` sets a teammate up`;
  return [{ problem: null, change, apply: () => setScript(context, name, withInstall(old)) }];
}

/** Ours goes last, since another hook manager may write the hooks anew. Nothing can follow `;`, `&` or a comment. */
function withInstall(script = ''): string {
  if (script.trim() === '') return INSTALL;
  return /[;&\n]\s*$|(?:^|\s)#/.test(script) ? `(${INSTALL}) && ${script}` : `${script} && (${INSTALL})`;
}

/** Or the next install would wire the hooks again. */
export async function scriptRemovalSteps(context: Context): Promise<Step[]> {
  const scripts = (await readManifest(context).catch(() => null))?.scripts;
  return SCRIPTS.flatMap((name) => {
    const old = scripts?.[name];
    const script = old === INSTALL ? undefined : old?.replace(` && (${INSTALL})`, '').replace(`(${INSTALL}) && `, '');
    const change = `Took pkb-sync out of the ${name} script`;
    return script === old ? [] : { problem: null, change, apply: () => setScript(context, name, script) };
  });
}

async function setScript({ checkout }: Context, name: string, script: string | undefined): Promise<void> {
  const [bom, text] = splitBom((await checkout.readText(MANIFEST)) ?? '');
  const isLast = script === undefined && Object.keys(JSON.parse(text).scripts).length === 1;
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: eolOf(text) };
  const edits = modify(text, isLast ? ['scripts'] : ['scripts', name], script, { formattingOptions });
  await checkout.writeWork(MANIFEST, bom + applyEdits(text, edits));
}
