// The team's flow on a real forge, with a protected trunk, HTTP logins, a fork and a new name.
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Gitea, PASSWORD, until } from '../support/gitea.js';
import { lacks, put, Sandbox } from '../support/sandbox.js';

const WORKFLOW = '.gitea/workflows/pkb-sync.yml';

test.skipIf(lacks('gitea'))('a team and a contributor work through pull requests on Gitea', async () => {
  const gitea = await Gitea.start(new Sandbox());
  const [owner, member, guest] = [
    await gitea.addUser('owner'),
    await gitea.addUser('member'),
    await gitea.addUser('guest'),
  ];
  await gitea.api('POST', '/user/repos', { name: 'app', default_branch: 'main' }, 'owner');
  await gitea.api('PUT', '/repos/owner/app/collaborators/member', { permission: 'write' });

  const lead = gitea.clone(owner, 'owner/app', '--origin', 'forge');
  lead.write('package.json', '{ "devDependencies": { "pkb-sync": "*" } }\n');
  lead.write('.pkb-sync.yaml', 'verify: test -f package.json\n');
  lead.write('todo.md', '- [ ] One\n- [ ] Two\n- [ ] Three\n- [ ] Four\n');
  expect(lead.ok('init', '--team', '--ci', 'gitea')).toContain('repository: 127.0.0.1/owner/app, pkb: git:origin');
  // The first branch that a host is given becomes its default.
  expect(lead.cli('link', '--all')).toMatchObject({ code: 1, out: expect.stringContaining('git push -u forge HEAD') });
  lead.sh('git add -A && git commit -qm start && git push -qu forge HEAD');
  const [one, two, three, four] = lead.json('link', '--all').linked.map(({ pkbId }) => pkbId);
  lead.sh('git commit -qam link && git push -q');
  await gitea.api('POST', '/repos/owner/app/branch_protections', { rule_name: 'main' });
  const statusOf = (id) => lead.json('show', id).status;
  const ready = (repo) => repo.json('ready').rows.map(({ id }) => id);

  // There is no runner, so the test takes the workflow's steps itself.
  const { steps } = parse(lead.read(WORKFLOW)).jobs.tasks;
  const job = (event, ref) => {
    const ci = gitea.clone(owner, 'owner/app').with({ CI: 'true', GITHUB_BASE_REF: 'main' });
    // As actions/checkout does from version 6, it leaves the only login in a file that holds for this clone alone.
    const login = `${ci.dir}.login`;
    put(login, `[http "${gitea.url}/"]\nextraheader = Authorization: Basic ${btoa(`owner:${PASSWORD}`)}\n`);
    ci.sh(`git config credential.helper '' && git config 'includeIf.gitdir:${ci.dir}/.git.path' '${login}'`);
    const runs = steps.flatMap((step) => (step.if === `github.event_name == '${event}'` ? step.run : []));
    ci.sh(`git fetch -q origin ${ref}:refs/remotes/job && git checkout -q job`);
    return ci.sh(runs.join(' && ').replaceAll('npx --no ', ''));
  };

  const mate = gitea.clone(member, 'owner/app');
  mate.sh('pkb-sync install && git switch -qc one');
  expect(mate.json('pull')).toMatchObject({ pkbId: one, warnings: [] });
  expect(lead.cli('pull', one)).toMatchObject({ code: 1, out: expect.stringContaining('member on one') });
  mate.tick('One');
  mate.sh('git commit -qam one && pkb-sync verify && pkb-sync release && git push -q origin one');
  expect(mate.push('origin', 'one:main')).toMatchObject({ code: 1, out: expect.stringContaining('protected branch') });
  expect(statusOf(one)).toBe('merge_ready');

  // The fork has a copy of the branch of rows, which must stay as it is.
  await gitea.api('POST', '/repos/owner/app/forks', {}, 'guest');
  const fork = gitea.clone(guest, 'guest/app');
  const copied = fork.git('ls-remote', 'origin', 'pkb');
  expect(copied).toContain('refs/heads/pkb');
  expect(fork.cli('add', 'Five')).toMatchObject({ code: 1, out: expect.stringContaining('run `pkb-sync install`') });
  expect(fork.sh('pkb-sync install && git switch -qc two')).toContain('Added the remote upstream');
  expect(fork.json('pull')).toMatchObject({ pkbId: two, warnings: [expect.stringContaining('only local')] });
  fork.tick('Two');
  expect(fork.sh('git commit -qam two && pkb-sync verify && pkb-sync release && git push -q origin two')).not.toMatch(
    /only local|warn/,
  );
  expect([ready(fork), ready(lead)]).toEqual([
    [three, four],
    [two, three, four],
  ]);

  await gitea.merge('owner/app', 'one', 'squash', 'member');
  job('push', 'main');
  expect(statusOf(one)).toBe('done');
  await gitea.merge('owner/app', 'guest:two', 'rebase', 'guest');
  expect(job('pull_request', 'refs/pull/2/head')).toContain('Nothing blocks');
  // Its author's pass is in no row, so the trunk's job runs the check.
  expect(job('push', 'main')).toMatch(/passed.*Two: \w+ done/s);
  fork.sh('git switch -q main && git pull -q upstream main');
  expect([fork.json('show', two).status, fork.git('ls-remote', 'origin', 'pkb')]).toEqual(['done', copied]);
  // Gitea has read the workflow, and queued its jobs.
  await until('the jobs of the trunk', async () =>
    (await gitea.api('GET', '/repos/owner/app/commits/main/statuses')).some?.(
      ({ context }) => context === 'pkb-sync / tasks (push)',
    ),
  );

  await gitea.api('PATCH', '/repos/owner/app', { name: 'shop' });
  await gitea.api('POST', '/repos/owner/shop/transfer', { new_owner: 'member' });
  const fresh = gitea.clone(member, 'member/shop');
  fresh.sh('pkb-sync install && git switch -qc name');
  expect([fresh.git('remote'), fresh.json('pull').pkbId]).toEqual(['origin\n', three]);
  fresh.sh('pkb-sync init --team && git commit -qam name && git push -q origin name');
  const five = fresh.json('add', 'Five', '--no-line').pkbId;
  lead.git('pull', '-q', 'forge', 'name');
  expect(parse(lead.read('.pkb-sync.yaml')).repository).toEqual(['127.0.0.1/member/shop', '127.0.0.1/owner/app']);
  expect([ready(lead), ready(fresh)]).toEqual([
    [four, five],
    [four, five],
  ]);
});
