import type { Config } from "../config.ts";
import type { Env, Home } from "../home.ts";
import type { Log } from "../log.ts";
import type { Store } from "../store/open.ts";

export interface AdapterEvents {
  "adapter.changed": { id: string };
}

export interface AdaptersOptions {
  store: Store;
  config: Config;
  home: Home;
  env: Env;
  log: Log;
  emit<Type extends keyof AdapterEvents>(type: Type, payload: AdapterEvents[Type]): void;
}

export type Adapters = ReturnType<typeof createAdapters>;

export function createAdapters(_options: AdaptersOptions) {
  return { async close(): Promise<void> {} };
}
