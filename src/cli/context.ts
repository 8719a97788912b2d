import type { Env, Home } from "../home.ts";
import type { Client, ClientOptions } from "./client.ts";
import type { Output } from "./output.ts";

export const EXIT = { failed: 1, usage: 2, noBus: 3 } as const;

/** What every command is given. `home`, `json` and `url` come from the flags, so read them inside an action. */
export interface Cli {
  env: Env;
  out: Output;
  readonly home: Home;
  readonly json: boolean;
  readonly url: string | undefined;
  client(options?: Pick<ClientOptions, "start" | "asAgent">): Promise<Client>;
}
