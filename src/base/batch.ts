/** Turns the questions that are asked in one turn of the event loop into calls of `askAll`, of up to `most` keys. */
export function batched<K, V>(
  most: number,
  askAll: (keys: K[]) => Promise<Map<K, V>>,
): (key: K) => Promise<V | undefined> {
  let open: { keys: Set<K>; answers: Promise<Map<K, V>> } | undefined;
  return async (key) => {
    if (!open || open.keys.size === most) {
      const keys = new Set<K>();
      const answers = new Promise((resolve) => setImmediate(resolve)).then(() => {
        if (open?.keys === keys) open = undefined;
        return askAll([...keys]);
      });
      open = { keys, answers };
    }
    open.keys.add(key);
    return (await open.answers).get(key);
  };
}
