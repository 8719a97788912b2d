import { eq } from "drizzle-orm";
import { ParleyError } from "../errors.ts";
import { adapters } from "../store/schema/adapters.ts";
import { BUILT_IN } from "./built-in.ts";
import type { Context } from "./context.ts";
import type { Adapter, AdapterState, Definition } from "./definition.ts";

export type Catalog = ReturnType<typeof createCatalog>;
export type Change = Partial<AdapterState & { definition: Definition }>;

const UNTOUCHED: AdapterState = { enabled: true, env: {}, defaults: {}, installed: null, system: null };

/** The adapters, built-in and custom, as they are stored. */
export function createCatalog({ store, emit }: Context) {
  let cached: { all: Adapter[]; byName: Map<string, Adapter>; enabledIds: string[] } | undefined;

  function read(): NonNullable<typeof cached> {
    const rows = store.db.select().from(adapters).orderBy(adapters.id).all();
    const builtIn = Object.entries(BUILT_IN).map(([id, definition]) => ({
      ...UNTOUCHED,
      ...rows.find((row) => row.id === id),
      id,
      definition,
    }));
    const custom = rows.flatMap((row) => (row.definition ? { ...row, definition: row.definition as Definition } : []));
    const all: Adapter[] = [...builtIn, ...custom];
    const named = (names: (adapter: Adapter) => string[]): [string, Adapter][] =>
      all.flatMap((adapter) => names(adapter).map((name): [string, Adapter] => [name.toLowerCase(), adapter]));
    return {
      all,
      byName: new Map([...named(({ definition }) => definition.aliases ?? []), ...named(({ id }) => [id])]),
      enabledIds: all.filter(({ enabled }) => enabled).map(({ id }) => id),
    };
  }

  const current = (): NonNullable<typeof cached> => (cached ??= read());
  const find = (id: string): Adapter | undefined => current().byName.get(id.toLowerCase().replace(/^custom:/, ""));

  function get(id: string): Adapter {
    const adapter = find(id);
    if (adapter) return adapter;
    throw new ParleyError("NOT_FOUND", `There is no agent "${id.slice(0, 80)}". \`parley agents list\` shows them.`);
  }

  /** The cache is dropped inside the write for its neighbours in the batch, and again in case it is rolled back. */
  async function write(work: () => void): Promise<void> {
    const forget = (): void => {
      cached = undefined;
    };
    await store
      .write(() => {
        work();
        forget();
      })
      .catch((error: unknown) => {
        forget();
        throw error;
      });
  }

  return {
    find,
    get,
    all: (): Adapter[] => current().all,
    enabledIds: (): readonly string[] => current().enabledIds,

    add: (id: string, change: Change & { definition: Definition }): Promise<void> =>
      write(() => {
        const taken = find(id);
        if (taken) {
          const owner = taken.definition.source === "built_in" ? "the built-in agent" : "the agent";
          throw new ParleyError("CONFLICT", `id: "${id}" is taken by ${owner} ${taken.id}. Choose another.`, {
            field: "id",
          });
        }
        store.db
          .insert(adapters)
          .values({ ...UNTOUCHED, ...change, id })
          .run();
        emit("adapter.changed", { id });
      }),

    /** `change` is given the adapter as it is at the moment of writing. */
    update: (name: string, change: (adapter: Adapter) => Change): Promise<void> =>
      write(() => {
        const adapter = get(name);
        const next = { ...adapter, ...change(adapter) };
        const row = { ...next, definition: next.definition.source === "built_in" ? null : next.definition };
        store.db.insert(adapters).values(row).onConflictDoUpdate({ target: adapters.id, set: row }).run();
        emit("adapter.changed", { id: adapter.id });
      }),

    /** `alongside` is part of the same write. */
    remove: (id: string, alongside: () => void): Promise<void> =>
      write(() => {
        store.db.delete(adapters).where(eq(adapters.id, id)).run();
        alongside();
      }),
  };
}
