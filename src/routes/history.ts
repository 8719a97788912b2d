import * as v from "valibot";
import { described, words } from "../input.ts";
import type { Services } from "../services.ts";
import { operator, type Route } from "./route.ts";

const Transcripts = v.object({
  path: described(words(4096), "A folder of transcripts, or one file, as an absolute path on the bus's machine"),
});

const Sessions = v.object({
  adapter: words(80),
  folder: v.optional(described(words(4096), "Only the sessions that were started in this folder")),
});

export function historyRoutes(services: Services): Route[] {
  let previous: Promise<unknown> = Promise.resolve();
  /** Two imports at once could both find the same session new. */
  function inTurn(run: () => Promise<unknown>): Promise<unknown> {
    previous = previous.then(run, run);
    return previous;
  }

  return [
    operator(
      "POST /api/imports/transcripts",
      "Make threads of Parley's or Codeg's ACP transcripts. A second time adds only what is new.",
      Transcripts,
      async ({ path }, call) => {
        const { importTranscripts } = await import("../team/history/from-transcripts.ts");
        return inTurn(() => importTranscripts(services, path, call.signal()));
      },
    ),
    operator(
      "POST /api/imports/sessions",
      "Make threads of the sessions that an agent remembers. A second time adds only what is new.",
      Sessions,
      async (input, call) => {
        const { importSessions } = await import("../team/history/from-agent.ts");
        return inTurn(() => importSessions(services, input, call.signal()));
      },
    ),
  ];
}
