/** A copy of `list` with `item` in place of the one that has its id, or else at the end. */
export function upsert<Item extends { id: string }>(list: Item[], item: Item): Item[] {
  const at = list.findIndex(({ id }) => id === item.id);
  return at < 0 ? [...list, item] : list.with(at, item);
}

export const without = <Item extends { id: string }>(list: Item[], id: string): Item[] =>
  list.filter((item) => item.id !== id);
