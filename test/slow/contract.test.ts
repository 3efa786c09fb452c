import { describe, expect, onTestFinished, test } from 'vitest';
import { Patience } from '../../src/base/time.js';
import { Connection, textOf } from '../../src/pkb/mcp/connection.js';
import { openPkb } from '../../src/pkb/open.js';
import { testContract } from '../pkb/contract.js';
import { Sandbox } from '../support/sandbox.js';
import { SERVERS, serve } from '../support/server.js';

describe.each([{ generation: 'folder', transport: 'files' }, ...SERVERS])(
  '$generation PKB over $transport',
  (backend) => {
    testContract(
      backend,
      () => new Sandbox(),
      async (box) => {
        const location = backend.generation === 'folder' ? box.pkb : (await serve(box, backend)).location;
        const pkb = openPkb(location, { root: box.root, commonDir: box.root, settings: new Map() });
        onTestFinished(() => pkb.close());
        return pkb;
      },
    );
  },
);

test.each(SERVERS.filter(({ transport }) => transport === 'stdio'))(
  "the $generation server filters on a repository's tag",
  async (server) => {
    const box = new Sandbox();
    const { location } = await serve(box, server);
    box.addRow('epic_1', { type: 'epic', tags: ['repo:acme/api-2'] });
    const pkb = openPkb(location, { root: box.root, commonDir: box.root, settings: new Map() });
    await pkb.create({ id: 'task_1', title: 'Ours', type: 'task', parent: 'epic_1', tags: ['repo:acme/api'] });
    await pkb.close();
    const connection = new Connection(location, { cwd: box.root, patience: new Patience(), toolPrefix: '' });
    onTestFinished(() => connection.close());
    const reply = await connection.call('list_tasks', { tags: ['repo:acme/api'], format: 'json' }, 'read');
    const { tasks, items } = JSON.parse(textOf(reply));
    expect(tasks ?? items).toMatchObject([{ id: 'task_1' }]);
  },
);
