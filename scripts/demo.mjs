// Runs the real hooks in a throwaway repository, with a throwaway home folder and PKB.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import colors from 'picocolors';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'pkb-sync-demo-')));
const app = join(home, 'app');
const env = {
  PATH: process.env.PATH,
  HOME: home,
  GIT_CONFIG_NOSYSTEM: '1',
  npm_config_update_notifier: 'false',
  ...(colors.isColorSupported && { FORCE_COLOR: '1' }),
};

function run(line, expectedStatus = 0) {
  const { status, stdout } = spawnSync('sh', ['-c', `exec 2>&1; ${line}`], { cwd: app, env, encoding: 'utf8' });
  if (status !== expectedStatus) throw new Error(`${line} exited with ${status}:\n${stdout}`);
  return stdout;
}

function show(line, expectedStatus) {
  console.log(colors.bold(`$ ${line}`));
  const output = run(line, expectedStatus);
  process.stdout.write(output.replaceAll(home, '~'));
  return output;
}

function chapter(title) {
  console.log(colors.cyan(`\n# ${title}\n`));
}

function setMark(mark, title) {
  const path = join(app, 'todo.md');
  console.log(colors.dim(`(in todo.md, "${title}" is marked ${mark})`));
  writeFileSync(path, readFileSync(path, 'utf8').replace(new RegExp(`\\[ \\](?=.*${title})`), mark));
}

const idIn = (output) => /task_[0-9a-f]{8}/.exec(output)[0];

const TEST = `const isRetried = require('./upload.js').tries > 1;
console.log(isRetried ? 'ok' : 'not ok', '- a failed upload is tried again');
process.exitCode = isRetried ? 0 : 1;
`;

function makeRepository() {
  const project = resolve(import.meta.dirname, '..');
  mkdirSync(join(app, 'node_modules/.bin'), { recursive: true });
  symlinkSync(project, join(app, 'node_modules/pkb-sync'));
  symlinkSync(join(project, 'dist/cli.cjs'), join(app, 'node_modules/.bin/pkb-sync'));
  writeFileSync(join(app, 'package.json'), '{ "private": true, "scripts": { "test": "node test.js" } }\n');
  writeFileSync(join(app, 'upload.js'), 'exports.tries = 1;\n');
  writeFileSync(join(app, 'test.js'), TEST);
  writeFileSync(join(app, '.gitignore'), 'node_modules\n');
  writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Demo\nemail = demo@example.com\n[init]\ndefaultBranch = main\n[push]\ndefault = current\n',
  );
  run('git init -q && git init -q --bare ../remote.git && git remote add origin ../remote.git');
}

function tickAndPush() {
  chapter('Set up, with the built-in PKB');
  show('npx pkb-sync init');
  const retry = idIn(show('git pkb-sync add "Retry failed uploads" --verify "npm test -s"'));
  show('git pkb-sync add "Patch the old parser"');
  show('git add -A && git commit -qm "Track tasks" && git push -q');

  chapter('A false tick is caught: its test fails, so the task stays open and the push is blocked');
  const status = `grep -h ^status ~/.local/share/pkb-sync/pkb/tasks/${retry}*`;
  setMark('[x]', 'Retry failed uploads');
  show('git commit -qam "Retry uploads"');
  show('git pkb-sync verify', 1);
  show('git push -q', 1);
  if (show(status).includes('done')) throw new Error(`The false tick closed ${retry}.`);

  chapter('Once the check passes on the committed code, the task turns done');
  show(`echo 'exports.tries = 3;' > upload.js && git commit -qam "Really retry uploads"`);
  show('git pkb-sync verify');
  if (!show(status).includes('done')) throw new Error(`The pass did not close ${retry}.`);
  show('cat devlog.md');

  chapter('A push is blocked while todo.md and the PKB disagree');
  setMark('[~]', 'Patch the old parser');
  show('git commit -qam "Replace the parser"');
  const blocked = show('git push -q', 1);

  chapter('The printed fix lets it pass');
  show(/git pkb-sync resolve \w+ --cancel/.exec(blocked)[0]);
  show('git push');
}

function session() {
  chapter('A session: an epic with three children is pulled, ticked and released');
  const epic = idIn(show('git pkb-sync add "Export to CSV" --epic --goal "Any report downloads as CSV"'));
  for (const title of ['Write the rows', 'Quote commas', 'Add the button'])
    show(`git pkb-sync add "${title}" --parent ${epic}`);
  show(`git pkb-sync pull ${epic}`);
  setMark('[x]', 'Write the rows');
  setMark('[x]', 'Quote commas');
  show('git commit -qam "Write CSV"');
  show('git pkb-sync status');
  setMark('[x]', 'Add the button');
  setMark('[x]', 'Export to CSV');
  show('git commit -qam "Add the export button"');
  show('git push -q');
  show('git pkb-sync release --summary "Reports export as CSV" --pr https://example.com/pull/1');
  show(`cat ~/.local/share/pkb-sync/pkb/tasks/${epic}*`);
  show('git pkb-sync log');
}

function pullRequest() {
  chapter('For a team, a task is done only once its pull request is merged');
  show('git pkb-sync init --team');
  const id = idIn(show('git pkb-sync add "Resume broken downloads"'));
  const status = `grep -h ^status ~/.local/share/pkb-sync/pkb/tasks/${id}*`;
  show('git add -A && git commit -qm "Work through pull requests" && git push -q');
  show('git switch -qc resume');
  setMark('[x]', 'Resume broken downloads');
  show('git commit -qam "Resume downloads" && git push -q');
  show(status);

  chapter('The host squashes the pull request, and the next pull marks the task done');
  console.log(colors.dim('(the host, which has no hooks, squashes "resume" into main)'));
  run(
    'git clone -q ../remote.git ../host && cd ../host && git merge -q --squash origin/resume && git commit -qm "Resume downloads" && git push -q',
  );
  show('git switch -q main && git pull -q origin main');
  if (!show(status).includes('done')) throw new Error(`The merge did not close ${id}.`);
}

try {
  makeRepository();
  tickAndPush();
  session();
  pullRequest();
} finally {
  rmSync(home, { recursive: true, force: true });
}
