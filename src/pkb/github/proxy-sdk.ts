import { EnvHttpProxyAgent, fetch, type RequestInit } from 'undici';

/** Node's own fetch knows no proxy. */
export function fetchThrough(
  httpsProxy: string,
  noProxy: string,
): (url: string, init: RequestInit) => Promise<unknown> {
  // The agent calls itself experimental, in the middle of somebody's commit.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    const dispatcher = new EnvHttpProxyAgent({ httpProxy: '', httpsProxy, noProxy });
    return (url, init) => fetch(url, { ...init, dispatcher });
  } finally {
    process.emitWarning = emitWarning;
  }
}
