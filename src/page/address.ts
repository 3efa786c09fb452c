// The page's state lives in its URL, after the `#`, so a view can be reloaded and shared.
import { useLayoutEffect, useState } from 'preact/hooks';

export const FILTERS = ['q', 'repo', 'person', 'tag', 'epic'] as const;
const KEYS = [...FILTERS, 'row', 'theme'] as const;

export type Address = Record<(typeof KEYS)[number], string>;

const CHANGED = 'hashchange';

function current(): Address {
  const params = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, params.get(key) ?? ''])) as Address;
}

/** Only opening a row makes a step in the history, so that Back closes it. */
export function go(change: Partial<Address>): void {
  const query = String(new URLSearchParams(Object.entries({ ...current(), ...change }).filter(([, value]) => value)));
  history[change.row ? 'pushState' : 'replaceState'](null, '', query ? `#${query}` : location.href.replace(/#.*/, ''));
  dispatchEvent(new Event(CHANGED));
}

export function clearFilters(): void {
  go(Object.fromEntries(FILTERS.map((key) => [key, ''])));
}

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useLayoutEffect(() => {
    const follow = (): void => setAddress(current());
    addEventListener(CHANGED, follow);
    return () => removeEventListener(CHANGED, follow);
  }, []);
  return address;
}
