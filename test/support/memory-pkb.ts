import { stringify } from 'yaml';
import { SyncError } from '../../src/base/errors.js';
import { Patience } from '../../src/base/time.js';
import { newBody, patchBody } from '../../src/pkb/body.js';
import { storedFields } from '../../src/pkb/fields.js';
import { Pkb } from '../../src/pkb/pkb.js';
import { isWork, matches } from '../../src/pkb/query.js';
import { rowOf } from '../../src/pkb/row.js';
import { patchStillDue, storedWrite } from '../../src/pkb/stored-write.js';
import { goesBy } from './stand-in-names.mjs';

/** A back end in memory, with the helpers that a sandbox has for its folder. */
export class MemoryPkb {
  rows = new Map();
  isAway = false;
  isReadOnly = false;
  damaged = new Set();

  open(dryRun = false) {
    return new Pkb(this.backend, { label: 'memory', patience: new Patience(), dryRun });
  }

  addRow(id, fields = {}, body = '') {
    this.rows.set(id, { fields: { id, title: `Title of ${id}`, type: 'task', status: 'queued', ...fields }, body });
  }

  nameFile(id, stem) {
    this.rows.get(id).stem = stem;
  }

  names = (name, id) => goesBy(name, this.row(id), [this.rows.get(id).stem ?? id]);
  row = (id) => this.rows.get(id).fields;
  rowText = (id) => `---\n${stringify(this.row(id))}---\n\n${this.rows.get(id).body}\n`;
  status = (id) => this.row(id).status;
  setStatus = (id, status) => Object.assign(this.row(id), { status });
  evidenceCount = (id) => this.rowText(id).split('## Completion Evidence').length - 1;

  outage() {
    this.isAway = true;
    return () => {
      this.isAway = false;
    };
  }

  read(id) {
    if (this.isAway) throw new SyncError('unreachable', 'The PKB is away.', 'Bring it back.');
    if (this.damaged.has(id)) throw new SyncError('unreadable', `${id} is damaged.`, 'Correct it.');
    const stored = this.rows.get(id);
    return stored ? rowOf(id, stored.fields, stored.body) : null;
  }

  write(id, changes, section?) {
    if (this.isReadOnly) throw new SyncError('refused', 'The PKB is read-only.', 'Make it writable.');
    const stored = this.rows.get(id);
    for (const [key, value] of Object.entries({ ...changes, modified: new Date().toISOString() })) {
      if (value === null) delete stored.fields[key];
      else if (value !== undefined) stored.fields[key] = value;
    }
    if (section)
      stored.body += `\n\n**${new Date().toISOString().slice(0, 16).replace('T', ' ')} UTC**\n\n${section}\n`;
  }

  backend = {
    get: async (id) => this.read(id),
    glance: async (ids) =>
      new Map(ids.flatMap((id) => (this.damaged.has(id) || !this.read(id) ? [] : [[id, this.read(id)]]))),
    childIds: async (row) =>
      [...this.rows.keys()].filter(
        (id) =>
          this.names(this.row(id).parent, row.id) || this.row(row.id).children?.some((name) => this.names(name, id)),
      ),
    list: async (query) => {
      this.read('');
      const ids = [...this.rows.keys()].filter((id) => !this.damaged.has(id) && isWork(this.row(id)));
      return {
        rows: ids.map((id) => this.read(id)).filter((row) => matches(row, query)),
        warnings: [...this.damaged].map((id) => `${id} is damaged. Correct it.`),
      };
    },
    create: async (row) => {
      const fields = Object.entries(storedFields(row)).filter(([, value]) => value != null);
      const created = new Date(this.rows.size).toISOString();
      this.addRow(row.id, { ...Object.fromEntries(fields), created, modified: new Date().toISOString() }, newBody(row));
      return this.read(row.id);
    },
    write: async (seen, write) => {
      const row = this.read(seen.id);
      const patch = write.patch && patchStillDue(write.patch, seen, row);
      if (patch === null) return;
      const { fields, section } = storedWrite({ ...write, patch }, false);
      // To the millisecond, since a test does all within one second.
      this.write(row.id, { ...fields, released_at: fields.released_at && new Date().toISOString() }, section);
      if (patch) this.rows.get(row.id).body = patchBody(row.body, row.title, patch);
    },
    lockFolder: () => null,
    close: async () => {},
  };
}
