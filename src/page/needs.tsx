import type { VNode } from 'preact';
import type { PageData } from '../view/page-data.js';
import { board, repos, rowWith } from './data.js';
import { Heading, LongList, Opener, PullRequest, Sentence, Steps } from './parts.js';

const FIRST_NEEDS = 5;

/** So that a long list of one kind hides no other. */
function tally(needs: PageData['needs']): string[] {
  return Object.entries(board.words.needs).flatMap(([kind, words]) => {
    const count = needs.filter((need) => need.kind === kind).length;
    return count > 0 ? `${words} ${count}` : [];
  });
}

export function Needs({ needs, isFiltered }: { needs: PageData['needs']; isFiltered: boolean }): VNode {
  return (
    <section class="panel" aria-labelledby="needs">
      <div class="heading">
        <Heading id="needs" text="Needs you" count={needs.length} />
        {needs.length > FIRST_NEEDS && (
          <p class="facts">
            {tally(needs).map((words) => (
              <span key={words}>{words}</span>
            ))}
          </p>
        )}
      </div>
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
                <p class="why">
                  <Sentence text={why} />
                </p>
              </div>
              <Steps steps={steps} />
            </li>
          );
        }}
      </LongList>
    </section>
  );
}
