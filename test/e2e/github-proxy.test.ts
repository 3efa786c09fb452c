import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startHub } from '../support/github/open.js';
import { lacks, Repo, Sandbox } from '../support/sandbox.js';

async function listen(server) {
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  onTestFinished(() => void server.close());
  return server.address().port;
}

test.skipIf(lacks('openssl'))('GitHub is reached through HTTPS_PROXY, but for NO_PROXY', async () => {
  const [hub, box] = [await startHub(), new Sandbox()];
  const issue = hub.add();
  const repo = box.repo('- [ ] PKB GH-1 — Issue 1\n');
  repo.git('config', 'pkb-sync.pkb', 'github:acme/api');
  new Repo(box, box.root).sh(
    'openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=hub -addext subjectAltName=IP:127.0.0.1',
  );
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(`${box.root}/${name}`));
  const port = await listen(createTlsServer({ key, cert }, (request, response) => hub.serve(request, response)));
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push(url);
    client.on('error', () => {});
    if (headers['proxy-authorization'] !== `Basic ${btoa('me:s3cret')}`) return client.end('HTTP/1.1 407 No\r\n\r\n');
    const upstream = connect(port, '127.0.0.1').on('error', () => {});
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(upstream).pipe(client);
  });
  const address = `127.0.0.1:${await listen(proxy)}`;
  const behind = repo.with({
    ...hub.env(),
    GITHUB_API_URL: `https://127.0.0.1:${port}`,
    NODE_EXTRA_CA_CERTS: `${box.root}/cert`,
    HTTPS_PROXY: `http://me:s3cret@${address}`,
  });

  repo.tick('Issue');
  expect((await behind.start('git commit -qam work')).out).toMatch(/^[^\n]*GH-1 done\n$/);
  expect([issue.state, tunnels[0]]).toEqual(['closed', `127.0.0.1:${port}`]);

  const refused = behind.with({ HTTPS_PROXY: `me:wr0ng@${address}` });
  const { code, out } = await refused.start('pkb-sync show GH-1');
  expect([code, out.includes('wr0ng'), out]).toEqual([1, false, expect.stringMatching(/407.*HTTPS_PROXY/)]);
  tunnels.length = 0;
  expect([(await refused.with({ NO_PROXY: '127.0.0.1' }).start('pkb-sync show GH-1')).code, tunnels]).toEqual([0, []]);
});
