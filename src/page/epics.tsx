import type { VNode } from 'preact';
import type { PageRow } from '../view/page-data.js';
import { epics, repos } from './data.js';
import { EpicGraph } from './graph.js';
import { Bar, Heading, LongList, Opener } from './parts.js';

const FIRST_EPICS = 6;

/** Those that are among the rows, or have a task among them. */
export function Epics({ rows }: { rows: PageRow[] }): VNode | null {
  const ids = new Set(rows.flatMap(({ id, above = [] }) => [id, ...above]));
  const shown = epics.filter(({ id }) => ids.has(id));
  if (shown.length === 0) return null;
  return (
    <section aria-labelledby="epics">
      <Heading id="epics" text="Epics" count={shown.length} />
      <LongList class="epics" items={shown} first={FIRST_EPICS}>
        {(epic) => (
          <li key={epic.id} class="panel">
            <h3>
              <Opener row={epic} /> {repos.length > 1 && <span class="facts">{epic.repo}</span>}
            </h3>
            {epic.progress && <Bar progress={epic.progress} />}
            <EpicGraph epic={epic} />
          </li>
        )}
      </LongList>
    </section>
  );
}
