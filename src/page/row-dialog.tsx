import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { RowNote } from '../plan/rows/row-notes.js';
import type { PageRow } from '../view/page-data.js';
import { go } from './address.js';
import { board, detailsOf, needOf, rowWith } from './data.js';
import { dayWords, momentWords } from './dates.js';
import { EpicGraph } from './graph.js';
import { Bar, Opener, PullRequest, Sentence, Status, Steps } from './parts.js';

/** The browser's own dialog keeps the focus inside, closes on Escape, and gives the focus back. */
export function RowDialog({ row }: { row: PageRow | undefined }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (!row) return dialog.current?.close();
    if (!dialog.current?.open) dialog.current?.showModal();
    dialog.current?.querySelector('button')?.focus();
  }, [row]);
  const onClose = (): void => {
    if (!dialog.current?.open) go({ row: '' });
  };
  return (
    <dialog ref={dialog} aria-labelledby="row-title" closedby="any" onClose={onClose}>
      {row && <Whole key={row.id} row={row} />}
    </dialog>
  );
}

function Part({ name, children }: { name: string; children: ComponentChildren }): VNode | null {
  return children ? (
    <>
      <h3>{name}</h3>
      {children}
    </>
  ) : null;
}

function Timeline({ entries }: { entries: RowNote[] }): VNode {
  return (
    <ol class="timeline">
      {entries.map(({ at, text }) => (
        <li key={at + text}>
          <time>{momentWords(at)}</time>
          <p class="text">{text}</p>
        </li>
      ))}
    </ol>
  );
}

function Relatives({ ids }: { ids: string[] }): VNode {
  return (
    <ul class="relatives">
      {ids.map((id) => {
        const row = rowWith(id);
        return (
          <li key={id}>
            {row ? <Opener row={row} /> : <code>{id}</code>} {row && <Status row={row} />}
          </li>
        );
      })}
    </ul>
  );
}

function Whole({ row }: { row: PageRow }): VNode {
  const [details, need] = [detailsOf(row), needOf.get(row.id)];
  const { goal, description, notes, history, checks } = details ?? {};
  const facts: [string, ComponentChildren][] = [
    ['Priority', `P${row.priority}`],
    ['Why', !need && row.column && row.why],
    ['People', row.people?.join(', ')],
    ['Repository', row.repo],
    ['Tags', row.tags?.join(', ')],
    ['Due', row.due && dayWords(row.due)],
    ['Branch', row.branch && <code>{row.branch}</code>],
    ['Pull request', row.pr && <PullRequest url={row.pr} />],
    ['Proof', checks ? <Sentence text={checks.join('\n')} /> : row.proof && board.words.proofs[row.proof]],
  ];
  return (
    <article>
      <div class="top">
        <Status row={row} />
        <code>{row.id}</code>
        <button type="button" onClick={() => go({ row: '' })}>
          Close
        </button>
      </div>
      <h2 id="row-title" dir="auto">
        {row.title}
      </h2>
      {need && (
        <div class={`callout ${need.kind}`}>
          <p class="text">
            <strong>{board.words.needs[need.kind]}:</strong> <Sentence text={need.why} />
          </p>
          <Steps steps={need.steps} />
        </div>
      )}
      <dl>
        {facts.map(
          ([name, value]) =>
            value && (
              <div key={name}>
                <dt>{name}</dt>
                <dd class="text">{value}</dd>
              </div>
            ),
        )}
      </dl>
      <Part name="Goal">{goal && <p class="text">{goal}</p>}</Part>
      <Part name="Details">{description && <p class="text">{description}</p>}</Part>
      <Part name="Part of">{row.above && <Relatives ids={row.above} />}</Part>
      <Part name="Comes after">{row.after && <Relatives ids={row.after} />}</Part>
      <Part name="Tasks">
        {row.progress && (
          <>
            <Bar progress={row.progress} />
            <EpicGraph epic={row} />
          </>
        )}
      </Part>
      <Part name="Notes">{notes && <Timeline entries={notes} />}</Part>
      <Part name="History">{history && <Timeline entries={history} />}</Part>
      {!details && (
        <p class="empty">
          Its goal, notes and history are not in this page. <code>{`${board.program} show ${row.id}`}</code> has them.
        </p>
      )}
    </article>
  );
}
