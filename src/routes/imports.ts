import { isAbsolute } from "node:path";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described, words } from "../input.ts";
import type { Services } from "../services.ts";
import { operator, type Route } from "./route.ts";

const Import = v.object({
  path: described(words(4096), "The database file, as an absolute path on the bus's machine"),
  uploads: v.optional(described(words(4096), "The Python server's static/uploads folder")),
});

export function importRoutes({ home, store, bus }: Services): Route[] {
  let previous: Promise<unknown> = Promise.resolve();
  return [
    operator(
      "POST /api/imports/agentchatbus",
      "Bring over an AgentChatBus database, and count what was added. A second time adds only what is new.",
      Import,
      async (input, call) => {
        for (const [field, path] of Object.entries(input)) {
          if (path && !isAbsolute(path))
            throw new ParleyError("INVALID_ARGUMENT", `${field}: must be an absolute path`, { field });
        }
        const { importAgentChatBus } = await import("../bus/import/agentchatbus.ts");
        const run = () => importAgentChatBus({ home, store, bus, ...input, signal: call.signal() });
        // One at a time, since they share a working file.
        previous = previous.then(run, run);
        return previous;
      },
    ),
  ];
}
