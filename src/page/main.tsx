// The page of `board --html`. It runs in a browser, and takes nothing from the rest of src/ but types and `foldText`.
import './page.css';
import { render, type VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { FILTERS, go, useAddress } from './address.js';
import { Chart } from './chart.js';
import { Columns } from './columns.js';
import { board, repos, rowWith } from './data.js';
import { agoWords, momentWords } from './dates.js';
import { Epics } from './epics.js';
import { filterFor } from './filter.js';
import { Needs } from './needs.js';
import { Sentence } from './parts.js';
import { RowDialog } from './row-dialog.js';
import { Toolbar } from './toolbar.js';

const NAME = repos.length > 1 ? `${repos.length} repositories` : repos[0];

function Page(): VNode {
  const address = useAddress();
  const filters = FILTERS.map((key) => address[key]);
  const isFiltered = filters.some(Boolean);
  const { rows, needs } = useMemo(() => {
    const passes = filterFor(address);
    const lineOnly = { id: '', status: '', priority: 0 };
    return {
      rows: board.rows.filter(passes),
      needs: board.needs.filter(({ id, title }) => passes(rowWith(id) ?? { ...lineOnly, title })),
    };
  }, filters);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = address.theme;
  }, [address.theme]);
  const switchTheme = (): void =>
    go({ theme: getComputedStyle(document.documentElement).colorScheme === 'dark' ? 'light' : 'dark' });
  return (
    <>
      <header>
        <h1>Board {NAME && <span>{NAME}</span>}</h1>
        <p>
          Made <time dateTime={board.madeAt}>{momentWords(board.madeAt)}</time>, {agoWords(board.madeAt)}
        </p>
        <button type="button" class="theme" aria-label="Switch between light and dark" onClick={switchTheme} />
      </header>
      <main>
        <Toolbar address={address} count={rows.length} />
        {board.warnings.map((warning) => (
          <p key={warning} class="callout quiet">
            <Sentence text={warning} />
          </p>
        ))}
        <div class="overview">
          <Needs needs={needs} isFiltered={isFiltered} />
          <Chart rows={rows} />
        </div>
        <Columns rows={rows} isFiltered={isFiltered} />
        <Epics rows={rows} />
      </main>
      <RowDialog row={rowWith(address.row)} />
    </>
  );
}

document.title = NAME ? `Board: ${NAME}` : 'Board';
render(<Page />, document.getElementById('app') as HTMLElement);
