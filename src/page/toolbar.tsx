import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Address, clearFilters, FILTERS, go } from './address.js';
import { board, epics, people, repos, tags } from './data.js';
import { countWords } from './parts.js';

type Option = [value: string, text: string];

const named = (names: string[]): Option[] => names.map((name) => [name, name]);
const CHOICES: [key: keyof Address, label: string, options: Option[]][] = [
  ['repo', 'Repository', repos.length > 1 ? named(repos) : []],
  ['person', 'Person', named(people)],
  ['tag', 'Tag', named(tags)],
  ['epic', 'Epic', epics.map(({ id, title }) => [id, title])],
];

export function Toolbar({ address, count }: { address: Address; count: number }): VNode {
  const search = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target === search.current) return;
      event.preventDefault();
      search.current?.focus();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  const isFiltered = FILTERS.some((key) => address[key] !== '');
  const clear = (): void => {
    clearFilters();
    search.current?.focus();
  };
  return (
    <search class="toolbar">
      <input
        ref={search}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Search titles, goals and notes"
        value={address.q}
        onInput={(event) => go({ q: event.currentTarget.value })}
      />
      {CHOICES.map(([key, label, options]) => (
        <Choice key={key} label={label} options={options} value={address[key]} set={(value) => go({ [key]: value })} />
      ))}
      <p role="status">
        {isFiltered && `${countWords(count)} of `}
        {countWords(board.rows.length)} {board.rows.length === 1 ? 'task' : 'tasks'}
      </p>
      {isFiltered && (
        <button type="button" onClick={clear}>
          Clear filters
        </button>
      )}
    </search>
  );
}

interface ChoiceProps {
  label: string;
  options: Option[];
  value: string;
  set(value: string): void;
}

function Choice({ label, options, value, set }: ChoiceProps): VNode | null {
  // An old link may name what this board no longer has.
  const all: Option[] =
    value === '' || options.some(([each]) => each === value) ? options : [[value, value], ...options];
  if (all.length === 0) return null;
  return (
    <select
      aria-label={label}
      class={value && 'set'}
      value={value}
      onChange={(event) => set(event.currentTarget.value)}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {all.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}
