// The small pieces that several sections use.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Progress } from '../plan/rows/progress.js';
import type { PageData, PageRow } from '../view/page-data.js';
import { go } from './address.js';
import { board } from './data.js';

export const countWords = (count: number): string => count.toLocaleString('en');

export function Heading({ id, text, count }: { id: string; text: string; count: number }): VNode {
  return (
    <h2 id={id}>
      {text} <span class="count">{countWords(count)}</span>
    </h2>
  );
}

export function Opener({ row }: { row: PageRow }): VNode {
  return (
    <button type="button" class="opener" dir="auto" onClick={() => go({ row: row.id })}>
      {row.title}
    </button>
  );
}

/** Our own sentences put a command between backticks. */
export function Sentence({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 === 1 ? <code key={part}>{part}</code> : part))}</>;
}

export function Status({ row }: { row: PageRow }): VNode {
  const words = row.column === 'done' ? 'Done' : row.column ? board.words.columns[row.column] : 'Open';
  return <span class={`badge ${row.column ?? 'later'}`}>{words}</span>;
}

/** All but an http or https address stays text. */
export function PullRequest({ url, isShort = false }: { url: string; isShort?: boolean }): VNode {
  if (!/^https?:\/\/\S+$/i.test(url)) return <span>{url}</span>;
  const number = /\/(\d+)\/?$/.exec(url)?.[1];
  return (
    <a href={url} title={url} target="_blank" rel="noreferrer noopener">
      {isShort ? `Pull request${number ? ` ${number}` : ''}` : url}
    </a>
  );
}

export function Bar({ progress: { done, handedOff = 0, total } }: { progress: Progress }): VNode {
  const share = (count: number): { width: string } => ({ width: `${(count / (total || 1)) * 100}%` });
  return (
    <div class="progress">
      <div class="bar" aria-hidden="true">
        <span class="done" style={share(done)} />
        <span class="inReview" style={share(handedOff)} />
      </div>
      <span>
        {done} of {total} done{handedOff > 0 && `, ${handedOff} to merge`}
      </span>
    </div>
  );
}

const COPIED_MS = 1500;

function Step({ does, command }: { does: string; command: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState('Copy');
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command);
      setLabel('Copied');
    } catch {
      // A page that is served over plain http has no clipboard.
      getSelection()?.selectAllChildren(code.current as Node);
      setLabel('Selected');
    }
    setTimeout(() => setLabel('Copy'), COPIED_MS);
  };
  return (
    <div class="step">
      <span>To {does}</span>
      <code ref={code}>{command}</code>
      <button type="button" onClick={copy} aria-live="polite">
        {label}
        <span class="unseen"> the command to {does}</span>
      </button>
    </div>
  );
}

export function Steps({ steps }: Pick<PageData['needs'][number], 'steps'>): VNode {
  return (
    <div class="steps">
      {steps.map((step) => (
        <Step key={step.command} {...step} />
      ))}
    </div>
  );
}

interface ListProps<T> {
  items: T[];
  first: number;
  class: string;
  children: (item: T) => ComponentChildren;
}

const MORE_AT_ONCE = 50;

/** Draws only its first items, which is why 10,000 rows open at once. */
export function LongList<T>({ items, first, class: name, children }: ListProps<T>): VNode {
  const [[before, most], setShown] = useState([0, first]);
  const list = useRef<HTMLUListElement>(null);
  // The keyboard goes on at the first new item.
  useLayoutEffect(() => {
    if (before > 0) list.current?.children[before]?.querySelector('button')?.focus();
  }, [before]);
  const rest = items.length - most;
  return (
    <>
      <ul class={name} ref={list}>
        {items.slice(0, most).map(children)}
      </ul>
      {rest > 0 && (
        <button type="button" class="more" onClick={() => setShown([most, most + MORE_AT_ONCE])}>
          Show {rest > MORE_AT_ONCE ? `${MORE_AT_ONCE} of ${countWords(rest)}` : rest} more
        </button>
      )}
    </>
  );
}
