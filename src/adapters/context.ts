import type { Config } from "../config.ts";
import type { Env, Home } from "../home.ts";
import type { Log } from "../log.ts";
import type { Store } from "../store/open.ts";
import type { AdapterEvents } from "./views.ts";

export interface AdaptersOptions {
  store: Store;
  config: Config;
  home: Home;
  env: Env;
  log: Log;
  emit<Type extends keyof AdapterEvents>(type: Type, payload: AdapterEvents[Type]): void;
}

export interface Context extends AdaptersOptions {
  /** Fires when the bus stops. */
  closing: AbortSignal;
}
