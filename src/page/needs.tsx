import type { VNode } from 'preact';
import type { PageData } from '../view/page-data.js';
import { board, repos, rowWith } from './data.js';
import { Heading, LongList, Opener, PullRequest, Steps } from './parts.js';

const FIRST_NEEDS = 5;

export function Needs({ needs, isFiltered }: { needs: PageData['needs']; isFiltered: boolean }): VNode {
  return (
    <section class="panel" aria-labelledby="needs">
      <Heading id="needs" text="Needs you" count={needs.length} />
      {needs.length === 0 && <p class="empty">Nothing {isFiltered && 'among these '}waits for a person.</p>}
      <LongList class="needs" items={needs} first={FIRST_NEEDS}>
        {({ kind, id, title, why, by, repo, pr, steps }) => {
          const row = rowWith(id);
          return (
            <li key={id ?? title}>
              <span class={`badge ${kind}`}>{board.words.needs[kind]}</span>
              <div class="about">
                {row ? <Opener row={row} /> : <strong dir="auto">{title}</strong>}
                <p class="facts">
                  {by && <span>{by}</span>}
                  {repos.length > 1 && repo && <span>{repo}</span>}
                  {pr && <PullRequest url={pr} isShort />}
                </p>
                <p class="why">{why}</p>
              </div>
              <Steps steps={steps} />
            </li>
          );
        }}
      </LongList>
    </section>
  );
}
