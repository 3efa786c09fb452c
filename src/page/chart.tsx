import type { VNode } from 'preact';
import type { PageRow } from '../view/page-data.js';
import { board } from './data.js';
import { dayWords } from './dates.js';
import { countWords } from './parts.js';

const LABEL_EVERY = 3;

/** A list to a screen reader, and bars to the eye. */
export function Chart({ rows }: { rows: PageRow[] }): VNode {
  const finished = rows.flatMap((row) => row.finished?.[1] ?? []);
  const weeks = board.weeks.map((week) => ({ week, count: finished.filter((each) => each === week).length }));
  const most = Math.max(1, ...weeks.map(({ count }) => count));
  const total = weeks.reduce((sum, { count }) => sum + count, 0);
  return (
    <section class="panel chart" aria-labelledby="chart">
      <h2 id="chart">Finished each week</h2>
      <p class="facts">
        {countWords(total)} in {weeks.length} weeks.{total > 0 && ' The last is under way.'}
      </p>
      <ol hidden={total === 0}>
        {weeks.map(({ week, count }, at) => (
          <li key={week} title={`Week of ${dayWords(week)}`}>
            <span class={at % LABEL_EVERY === 1 ? 'week' : 'unseen'}>
              <span class="unseen">Week of </span>
              {dayWords(week)}
              <span class="unseen">: </span>
            </span>
            <span class="pillar" style={{ height: `${(count / most) * 100}%` }}>
              <span>{count}</span>
            </span>
          </li>
        ))}
      </ol>
    </section>
  );
}
