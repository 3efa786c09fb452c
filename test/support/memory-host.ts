// A host for a World's pull requests. Real git merges their task files, and nothing else starts a process.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { Sandbox } from './sandbox.js';

export class MemoryHost {
  repo = new Sandbox().emptyRepo();

  constructor(public world) {}

  /** Takes a branch into main, and deletes it. Throws on a conflict. */
  accept(branch, way) {
    const { database, remote } = this.world;
    const [tip, trunk] = [remote.get(branch), new Set(database.ancestry(remote.get('main')))];
    const own = database
      .ancestry(tip)
      .filter((sha) => !trunk.has(sha))
      .reverse();
    const parentOf = (sha) => database.commits.get(sha).parent;
    // A World's commit has one parent, so a merge is recorded as a squash is. Git gives both the same files.
    const steps = way === 'rebase' ? own.map((sha) => [parentOf(sha), sha]) : [[parentOf(own[0]), tip]];
    for (const [from, to] of steps) this.apply(from, to, database.commits.get(to).message);
    remote.delete(branch);
  }

  /** Commits the change between two commits to main. */
  apply(from, to, message) {
    const { database, remote } = this.world;
    const [base, ours, theirs] = [from, remote.get('main'), to].map((sha) => database.commits.get(sha).files);
    const files = new Map(ours);
    for (const path of new Set([...base.keys(), ...theirs.keys()])) {
      const oids = [base, ours, theirs].map((each) => each.get(path));
      if (oids[0] === oids[2]) continue;
      if (oids[0] === oids[1]) oids[2] ? files.set(path, oids[2]) : files.delete(path);
      else if (oids.includes(undefined)) throw new Error(`Two branches add or remove ${path}.`);
      else files.set(path, database.store(this.merge(...oids.map((oid) => database.blobs.get(oid)))));
    }
    remote.set('main', database.commit({ parent: remote.get('main'), files, message }));
  }

  /** `git merge-tree` is what hosts run. `git merge-file` finds its changes by another algorithm. */
  merge(base, ours, theirs) {
    const root = this.commit(base);
    const args = ['merge-tree', '--write-tree', this.commit(ours, root), this.commit(theirs, root)];
    const { dir, box } = this.repo;
    const { status, stdout, stderr } = spawnSync('git', args, { cwd: dir, env: box.env, encoding: 'utf8' });
    if (stdout === '') throw new Error(stderr);
    const merged = this.read(this.read(stdout.slice(0, 40)).subarray(-20).toString('hex'));
    if (status !== 0) throw new Error(`Conflict:\n${merged}`);
    return merged;
  }

  commit(text, parent?) {
    const entry = Buffer.concat([Buffer.from('100644 todo.md\0'), Buffer.from(this.write('blob', text), 'hex')]);
    const people = ['author', 'committer'].map((role) => `${role} Host <host@example.com> 0 +0000\n`).join('');
    const header = `tree ${this.write('tree', entry)}\n${parent ? `parent ${parent}\n` : ''}${people}`;
    return this.write('commit', Buffer.from(`${header}\nwork\n`));
  }

  write(type, bytes) {
    const object = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
    const oid = createHash('sha1').update(object).digest('hex');
    fs.mkdirSync(join(this.pathOf(oid), '..'), { recursive: true });
    if (!fs.existsSync(this.pathOf(oid))) fs.writeFileSync(this.pathOf(oid), deflateSync(object));
    return oid;
  }

  read(oid) {
    const object = inflateSync(fs.readFileSync(this.pathOf(oid)));
    return object.subarray(object.indexOf(0) + 1);
  }

  pathOf = (oid) => join(this.repo.dir, '.git/objects', oid.slice(0, 2), oid.slice(2));
}
