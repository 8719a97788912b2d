import type { Adapters } from "./adapters/adapters.ts";
import type { Bus } from "./bus/bus.ts";
import type { Config } from "./config.ts";
import type { Env, Home } from "./home.ts";
import type { Log } from "./log.ts";
import type { Settings } from "./settings.ts";
import type { Store } from "./store/open.ts";
import type { Team } from "./team/team.ts";

/** The running parts, as REST routes and MCP tools are given them. */
export interface Services {
  home: Home;
  env: Env;
  log: Log;
  settings: Settings;
  config: Config;
  store: Store;
  bus: Bus;
  adapters: Adapters;
  team: Team;
  /** Where a program on this machine reaches the bus, such as `http://127.0.0.1:39765`. */
  url(): string;
}
