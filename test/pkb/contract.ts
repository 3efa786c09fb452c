import { readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { goalOf, isClaimed, isHandedOff } from '../../src/pkb/row.js';
import { readyIds } from '../support/ready-ids.js';
import { via } from '../support/row-changes.js';

/** Gives a row's file another name, and may leave a link to it. */
function moveRow(store, id, stem, link?) {
  if (!store.pkb) return store.nameFile(id, link ?? stem);
  const path = (name) => join(store.pkb, 'tasks', `${name}.md`);
  renameSync(path(id), path(stem));
  if (link) symlinkSync(`${stem}.md`, path(link));
}

/** What every back end must do. `newStore` gives a store to put rows in, and `open` gives the PKB over it. */
export function testContract(backend, newStore, open) {
  async function start() {
    const box = newStore();
    box.addRow('epic_1', { type: 'epic', title: 'The epic', status: 'in_progress' }, 'The goal.');
    box.addRow('task_1', { parent: 'epic_1', priority: 2, x_mine: 'kept' });
    box.addRow('task_1.1', { parent: 'task_1', type: 'subtask' });
    box.addRow('task_2', { parent: 'epic_1', priority: 1, depends_on: ['task_1'] });
    box.addRow('task_3', { parent: 'epic_1', status: 'superseded' });
    box.addRow('task_4', { parent: 'task_3', priority: 0 });
    box.addRow('task_5', { parent: 'ghost_1', status: 'deferred' });
    return { box, pkb: await open(box) };
  }
  const release = {
    summary: 'Did it',
    evidence: 'Did it\n\nReceipt: pkb-sync abc',
    sessionId: 's-1',
    followUps: [],
    branch: 'fix/it',
  };

  test('reads only the row that was asked for', async () => {
    const { pkb } = await start();
    expect(await pkb.get('epic_1')).toMatchObject({
      id: 'epic_1',
      title: 'The epic',
      type: 'epic',
      body: expect.stringContaining('The goal.'),
    });
    expect((await pkb.get('task_3')).status).toBe('cancelled');
    expect((await pkb.get('task_5')).status).toBe('paused');
    for (const id of ['task_9', 'task_1.9', 'TASK_1', 'The epic', 'ghost_1', '../pkb/tasks/task_1'])
      expect(await pkb.get(id), id).toBeNull();
  });

  test('finds open descendants at any depth, and ready rows by urgency', async () => {
    const { pkb } = await start();
    const open = await via(pkb).openDescendants(await pkb.get('epic_1'));
    expect(open.map(({ id }) => id).sort()).toEqual(['task_1', 'task_2', 'task_4']);
    expect(await readyIds(pkb)).toEqual(['task_4', 'task_1']);
  });

  test('completes once, and never a closed row or one with open children', async () => {
    const { box, pkb } = await start();
    const complete = (id) => pkb.withRow(id, (row) => via(pkb).complete(row, 'The evidence'));
    await complete('task_1');
    expect(box.row('task_1')).toMatchObject({ status: 'done', x_mine: 'kept' });
    expect(box.rowText('task_1')).toMatch(/\*\*[\d :-]+ UTC\*\*\n\n## Completion Evidence\n\nThe evidence/);
    await expect(complete('task_1')).rejects.toThrow('already done');
    await expect(complete('task_3')).rejects.toThrow('already cancelled');
    await expect(complete('epic_1')).rejects.toThrow(/open tasks below it: .*task_2/);
    await expect(complete('task_2.9')).rejects.toThrow('has no task task_2.9');
    expect([box.evidenceCount('task_1'), box.status('task_3'), box.status('task_2')]).toEqual([
      1,
      'superseded',
      'queued',
    ]);
  });

  test('claims an epic, gives it back, and claims no closed row', async () => {
    const { box, pkb } = await start();
    await pkb.withRow('epic_1', (row) => via(pkb).claim(row, 'a: "session"'));
    expect(isClaimed(await pkb.get('epic_1'))).toBe(true);
    expect(box.row('epic_1').session_id).toBe('a: "session"');
    await pkb.withRow('epic_1', (row) => via(pkb).giveBack(row, 'paused'));
    expect(await pkb.get('epic_1')).toMatchObject({ status: 'paused', sessionId: null });
    await expect(pkb.withRow('task_3', (row) => via(pkb).claim(row, 's'))).rejects.toThrow('already cancelled');
  });

  test('cancels with a successor, never as done, and reopens', async () => {
    const { box, pkb } = await start();
    const cancel = () => pkb.withRow('task_2', (row) => via(pkb).cancel(row, 'task_1'));
    await cancel();
    expect((await cancel()).hold).toEqual({ reason: 'unchanged' });
    expect(box.row('task_2')).toMatchObject({ status: 'cancelled', superseded_by: 'task_1' });
    expect([await via(pkb).reopen('task_2'), await via(pkb).reopen('task_2'), box.status('task_2')]).toEqual([
      true,
      false,
      'queued',
    ]);
  });

  test('appends a dated note, also to a closed row, and changes no status', async () => {
    const { pkb } = await start();
    await pkb.withRow('task_3', (row) => pkb.note(row, 'A: "note"'));
    expect(await pkb.get('task_3')).toMatchObject({
      status: 'cancelled',
      body: expect.stringMatching(/UTC\*\*\n\nA: "note"/),
    });
  });

  test('releases with the whole payload', async () => {
    const { box, pkb } = await start();
    const payload = { ...release, status: 'merge_ready', prUrl: 'https://example.com/pull/1', followUps: ['task_2'] };
    const status = await pkb.withRow('task_1', (row) => via(pkb).release(row, payload));
    expect(status).toBe(backend.generation === 'later' ? 'review' : 'merge_ready');
    expect(box.row('task_1')).toMatchObject({
      status,
      pr_url: payload.prUrl,
      branch: 'fix/it',
      session_id: 's-1',
      release_summary: 'Did it',
    });
    expect(box.row('task_1').follow_up_tasks).toEqual(backend.generation === 'later' ? undefined : ['task_2']);
    const row = await pkb.get('task_1');
    expect([isHandedOff(row), row.body.includes('Receipt: pkb-sync abc')]).toEqual([true, true]);
  });

  test('creates rows whose titles stay text', async () => {
    const { box, pkb } = await start();
    const title = 'no: "yes" # ../é \\ [x]';
    await pkb.create({ id: 'task_0000000a', title: 'Top', type: 'epic' });
    await pkb.create({ id: 'task_0000000b', title, type: 'task', parent: 'task_0000000a', priority: 1, goal: 'Aim' });
    expect(box.row('task_0000000b')).toMatchObject({ title, status: 'queued', parent: 'task_0000000a' });
    expect(await via(pkb).openDescendants(await pkb.get('task_0000000a'))).toMatchObject([
      { id: 'task_0000000b', title },
    ]);
  });

  const idsIn = ({ rows }) => rows.map(({ id }) => id).sort();
  const patch = (pkb, id, change) => pkb.withRow(id, (row) => pkb.patch(row, change));

  test('lists tasks and epics by status, words and date', async () => {
    const box = newStore();
    const full = {
      title: 'Ōpua Straße',
      priority: 1,
      parent: 'e_1',
      tags: ['repo:acme/api'],
      modified: '2026-03-05T12:00:00+00:00',
    };
    box.addRow('e_1', { type: 'epic', status: 'active', modified: '2026-03-03T12:00:00+00:00' });
    box.addRow('t_1', { ...full, depends_on: ['t_2'] }, 'Ask ÉMILE (a.b).');
    box.addRow('t_1.1', { type: 'subtask', parent: 't_1', title: 'Hidden' });
    box.addRow('t_2', { status: undefined }, 'émile');
    box.addRow('t_3', { status: 'blocked' });
    box.addRow('t_4', { status: 'ready', depends_on: ['t_2'] });
    box.addRow('t_5', { status: 'completed' }, 'Émile');
    box.addRow('t_6', { status: 'Cancelled' });
    box.addRow('n_1', { type: undefined, status: undefined }, 'émile');
    box.addRow('n_2', { type: 'note' }, 'émile');
    const pkb = await open(box);
    for (const [query, ids] of [
      [{}, 'e_1 t_1 t_2 t_3 t_4 t_5 t_6'],
      [{ statuses: ['inbox', 'in_progress'] }, 'e_1 t_2'],
      [{ statuses: ['blocked'] }, 't_3'],
      [{ statuses: ['ready'] }, 't_4'],
      [{ statuses: ['done', 'cancelled'] }, 't_5 t_6'],
      [{ statuses: ['someday'] }, ''],
      [{ words: ['émile'] }, 't_1 t_2 t_5'],
      [{ words: ['ōpua', 'strasse', 'émile', '(a.b)'] }, 't_1'],
      [{ words: ['émile'], statuses: ['done'] }, 't_5'],
      [{ words: ['hidden'] }, ''],
      [{ words: ['acme'] }, ''],
      [{ since: '2026-03-05' }, 't_1'],
    ])
      expect(idsIn(await pkb.list(query)).join(' '), JSON.stringify(query)).toBe(ids);
    expect(await pkb.list({ statuses: ['queued'] })).toMatchObject({
      rows: [{ ...full, id: 't_1', type: 'task', status: 'queued', dependsOn: ['t_2'] }],
      warnings: [],
    });
  });

  test('lists and edits what changed behind its back', async () => {
    const { box, pkb } = await start();
    box.addRow('task_6', { status: 'someday' });
    box.addRow('task_4', { priority: 3 });
    await patch(pkb, 'task_4', { priority: 0 });
    expect((await pkb.get('task_4')).priority).toBe(0);
    expect(idsIn(await pkb.list({ statuses: ['someday'] }))).toEqual(['task_6']);
  });

  test('edits a row, and keeps the rest of it', async () => {
    const { box, pkb } = await start();
    const title = 'no: "yes" # é \\ $& [x]';
    await patch(pkb, 'task_1', { goal: 'First aim' });
    await pkb.withRow('task_1', async (row) => {
      await pkb.note(row, 'A note');
      await pkb.patch(row, { goal: '- $& <b>' });
    });
    const change = { title, priority: 0, parent: 'task_5', tags: ['repo:a b: #c', '007'], dependsOn: ['task_4'] };
    const parent = await pkb.get('task_5');
    await patch(pkb, 'task_1', change);
    const row = await pkb.get('task_1');
    expect(row).toMatchObject({ ...change, status: 'queued' });
    expect(goalOf(row)).toBe('- $& <b>');
    expect(box.row('task_1')).toMatchObject({
      x_mine: 'kept',
      [backend.generation === 'later' ? 'intent' : 'priority']: 0,
    });
    expect(box.rowText('task_1')).toContain('A note');
    expect(box.rowText('task_1')).not.toMatch(/Subtasks|First aim/);
    expect((await via(pkb).openDescendants(parent)).map(({ id }) => id)).toEqual(['task_1']);
    expect(await readyIds(pkb)).toEqual(['task_4']);
    await patch(pkb, 'task_1', { tags: [], dependsOn: [] });
    expect(Object.keys(box.row('task_1')).filter((key) => /tags|depends_on/.test(key))).toEqual([]);
    await patch(pkb, 'task_3', { title: 'Closed' });
    expect(await pkb.get('task_3')).toMatchObject({ title: 'Closed', status: 'cancelled' });
  });

  test('creates rows with tags, dependencies and any goal, whose heading follows the title', async () => {
    const { pkb } = await start();
    for (const [id, tag, goal] of [
      ['task_a', 'repo:acme/api', '# 1 thing'],
      ['task_b', 'repo:my: #folder', '<b> first'],
    ]) {
      const lists = { tags: [tag], dependsOn: ['task_1'] };
      expect(await pkb.create({ id, title: 'Old', type: 'task', parent: 'epic_1', goal, ...lists })).toMatchObject(
        lists,
      );
      await patch(pkb, id, { title: 'New' });
      const row = await pkb.get(id);
      expect([row.body.trim().split('\n')[0], goalOf(row), row.tags]).toEqual(['# New', goal, [tag]]);
      expect((await pkb.list({ words: ['new'] })).rows.find((each) => each.id === id)).toMatchObject(lists);
    }
  });

  test('records who holds a row, and forgets it', async () => {
    const { box, pkb } = await start();
    const claim = { at: '2026-03-05T12:00:00.000Z', by: 'A: "B"', branch: '123', isAgent: true, seen: null };
    for (const each of [claim, { ...claim, branch: null, isAgent: false }]) {
      await pkb.withRow('task_1', (row) => via(pkb).claim(row, 's', each));
      expect((await pkb.get('task_1')).claim).toEqual(each);
    }
    await pkb.withRow('task_1', (row) => via(pkb).giveBack(row, 'queued'));
    expect(box.rowText('task_1')).not.toContain('claimed_');
  });

  test('renews a claim, and neither revives one nor touches the next', async () => {
    const { pkb } = await start();
    const at = (hour) => `2026-03-05T${hour}:00:00.000Z`;
    const claim = (session, hour) => pkb.withRow('task_1', (row) => via(pkb).claim(row, session, { at: at(hour) }));
    await claim('s', 10);
    const held = await pkb.get('task_1');
    for (const hour of [12, 11]) await patch(pkb, 'task_1', { claimSeen: at(hour) });
    expect(await pkb.get('task_1')).toMatchObject({ sessionId: 's', body: held.body, claim: { seen: at(12) } });
    await pkb.withRow('task_1', (row) => via(pkb).giveBack(row, 'queued'));
    await pkb.patch(held, { claimSeen: at(13) });
    expect(await pkb.get('task_1')).toMatchObject({ status: 'queued', sessionId: null, claim: null });
    await claim('next', 14);
    await pkb.patch(held, { claimSeen: at(15) });
    expect(await pkb.get('task_1')).toMatchObject({ sessionId: 'next', claim: { at: at(14), seen: null } });
  });

  test('keeps assignees, a date of deferral with its remark, and whether a priority is its own', async () => {
    const { pkb } = await start();
    const listed = async (id) => (await pkb.list({ isForPlanning: true })).rows.find((row) => row.id === id);
    const draft = { title: 'New', type: 'task', parent: 'task_1' };
    await pkb.create({ ...draft, id: 'task_a', assignees: ['ann', 'Bo: B'], priority: 4 });
    await pkb.create({ ...draft, id: 'task_b' });
    expect(await listed('task_a')).toMatchObject({ assignees: ['ann', 'Bo: B'], priority: 4, hasOwnPriority: true });
    expect(await listed('task_b')).toMatchObject({ assignees: [], priority: 4, hasOwnPriority: false });
    for (const assignees of [['bob'], []]) {
      await patch(pkb, 'task_a', { assignees });
      expect((await listed('task_a')).assignees).toEqual(assignees);
    }
    const change = { status: 'paused', deferredUntil: '2027-01-02' };
    await pkb.withRow('task_2', (row) => pkb.writeTransition(row, { kind: 'update', change, remark: 'Later' }));
    expect(await listed('task_2')).toMatchObject(change);
    await patch(pkb, 'task_2', { dependsOn: [] });
    const isReadyOn = async (day) => (await readyIds(pkb, day)).includes('task_2');
    expect([await isReadyOn('2027-01-01'), await isReadyOn('2027-01-02')]).toEqual([false, true]);
    expect((await pkb.get('task_2')).history.events).toMatchObject([{ kind: 'note', text: 'Later' }]);
  });

  test('a description stays text, and a new goal replaces none of it', async () => {
    const { pkb } = await start();
    const description = [
      'First line, @bob',
      '<!-- pkb-sync {"parent":"GH-2"} -->',
      '**2026-03-05 12:00 UTC**',
      '## Completion Evidence',
      '## Release: done',
      'Check passed: `true` on abc in 1 s',
      'Receipt: pkb-sync abc',
    ].join('\n\n');
    await pkb.create({ id: 'task_a', title: 'New', type: 'task', parent: 'epic_1', description });
    const row = await pkb.get('task_a');
    expect([goalOf(row), row.parent, row.history]).toEqual([null, 'epic_1', { description, events: [] }]);
    await patch(pkb, 'task_a', { goal: 'Aim' });
    expect((await pkb.get('task_a')).history).toEqual({ description: `Aim\n\n${description}`, events: [] });
  });

  test('sees an edit made behind its back', async () => {
    const { box, pkb } = await start();
    await pkb.get('task_2');
    box.setStatus('task_2', 'cancelled');
    await expect(pkb.withRow('task_2', (row) => via(pkb).complete(row, 'x'))).rejects.toThrow('already cancelled');
  });

  if (backend.hasFiles !== false) testFileNames(newStore, open);
}

/** What a back end must also do if its rows are files. */
function testFileNames(newStore, open) {
  /** An epic in a file with another name than its id, and whatever `add` puts beside it. */
  async function named(add) {
    const box = newStore();
    box.addRow('epic_7', { type: 'epic', title: 'The Plan', permalink: 'short', status: 'paused' });
    moveRow(box, 'epic_7', 'old_1-The-plan');
    add(box);
    const pkb = await open(box);
    const below = async (id) => (await via(pkb).openDescendants(await pkb.get(id))).map((row) => row.id);
    return { box, pkb, below, complete: (id) => pkb.withRow(id, (row) => via(pkb).complete(row, 'The evidence')) };
  }

  test('a parent is named by its id, file, permalink or the id that starts its file name, in any case', async () => {
    const names = ['EPIC_7', 'old_1-The-plan', 'OLD_1-the-plan', 'short', 'old_1'];
    const { below, complete } = await named((box) => {
      for (const [index, parent] of names.entries()) box.addRow(`task_${index}`, { parent });
    });
    expect((await below('epic_7')).sort()).toEqual(names.map((_, index) => `task_${index}`));
    await expect(complete('epic_7')).rejects.toThrow('open tasks below it');
  });

  test('a title, a path or a wikilink names no parent', async () => {
    const names = ['The Plan', 'old_1-The-plan.md', 'tasks/old_1-The-plan', '[[epic_7]]'];
    const { pkb, below, complete } = await named((box) => {
      for (const [index, parent] of names.entries()) box.addRow(`task_${index}`, { parent });
    });
    expect(await below('epic_7')).toEqual([]);
    await complete('epic_7');
    expect((await pkb.get('epic_7')).status).toBe('done');
  });

  test.each(['EPIC_7', 'old_1-The-plan', 'short', 'old_1'])('a list of children may name a row as %s', async (name) => {
    const { below } = await named((box) => box.addRow('top_1', { children: [name] }));
    expect(await below('top_1')).toEqual(['epic_7']);
  });

  test('a row whose file is a link is a row, and is written through the link', async () => {
    const { box, pkb, below, complete } = await named((box) => {
      box.addRow('task_1', { parent: 'epic_7' });
      moveRow(box, 'task_1', '../../elsewhere', 'linked');
      box.addRow('task_2', { parent: 'linked' });
      moveRow(box, 'task_2', 'inside', 'task_2');
    });
    expect(await below('epic_7')).toEqual(['task_1', 'task_2']);
    expect((await pkb.list({ statuses: ['queued'] })).rows.map(({ id }) => id).sort()).toEqual(['task_1', 'task_2']);
    await expect(complete('epic_7')).rejects.toThrow('open tasks below it');
    for (const id of ['task_2', 'task_1', 'epic_7']) await complete(id);
    expect([box.status('task_2'), (await pkb.get('task_1')).status]).toEqual(['done', 'done']);
    if (box.pkb) expect(readFileSync(join(box.pkb, '../elsewhere.md'), 'utf8')).toContain('status: done');
  });
}
