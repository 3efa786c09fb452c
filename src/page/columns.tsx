import type { VNode } from 'preact';
import type { Column } from '../plan/board/card.js';
import { withTitles } from '../plan/board/titles.js';
import type { PageRow } from '../view/page-data.js';
import { board, needOf, repos, rowWith } from './data.js';
import { dayWords } from './dates.js';
import { countWords, LongList, Opener, PullRequest } from './parts.js';

/** In the order in which work moves. What is blocked is under "Needs you". */
const SHOWN: Column[] = ['later', 'waiting', 'ready', 'inProgress', 'inReview', 'done'];
const FIRST_CARDS = 5;
const MOST_TAGS = 3;
const URGENT = 1;

/** A filter also finds what was finished earlier. */
export function Columns({ rows, isFiltered }: { rows: PageRow[]; isFiltered: boolean }): VNode {
  const isShown = ({ finished }: PageRow): boolean => !finished || isFiltered || finished[0] >= board.lately;
  return (
    <div class="columns">
      {SHOWN.map((column) => {
        const own = rows.filter((row) => row.column === column && isShown(row));
        return (
          <section key={column} class={`column ${column}`} aria-labelledby={column}>
            <h2 id={column}>
              {column === 'done' && isFiltered ? 'Done' : board.words.columns[column]}{' '}
              <span class="count">{countWords(own.length)}</span>
            </h2>
            <LongList class="cards" items={own} first={FIRST_CARDS}>
              {(row) => <Card key={row.id} row={row} />}
            </LongList>
          </section>
        );
      })}
    </div>
  );
}

function Card({ row }: { row: PageRow }): VNode {
  const { column, priority, finished, proof, pr, due } = row;
  const [epic, need] = [rowWith(row.above?.[0]), needOf.get(row.id)];
  return (
    <li class="card">
      {epic && <p class="above">{epic.title}</p>}
      <Opener row={row} />
      {row.why && (
        <p class="why">{column === 'inReview' ? row.why : withTitles(row.why, (id) => rowWith(id)?.title)}</p>
      )}
      <p class="facts">
        {need && column !== 'inReview' && <span class={`badge ${need.kind}`}>{board.words.needs[need.kind]}</span>}
        {!finished && <span class={priority <= URGENT ? 'urgent' : undefined}>P{priority}</span>}
        {finished && <span>{dayWords(finished[0])}</span>}
        {row.people && <span>{row.people.join(', ')}</span>}
        {due && !finished && <span>due {dayWords(due)}</span>}
        {proof && proof !== 'none' && <span>{board.words.proofs[proof]}</span>}
        {pr && column === 'inReview' && <PullRequest url={pr} isShort />}
        {repos.length > 1 && row.repo && <span>{row.repo}</span>}
        {row.tags?.slice(0, MOST_TAGS).map((tag) => (
          <span key={tag} class="tag">
            {tag}
          </span>
        ))}
      </p>
    </li>
  );
}
