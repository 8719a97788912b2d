import { join } from "node:path";
import { optionFor } from "../../src/adapters/acp/permissions.ts";
import { openSession } from "../../src/adapters/acp/session.ts";
import type { SessionHandlers, SessionSettings } from "../../src/adapters/acp/session-types.ts";
import { scratch } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { type Behaviour, type Step, script, scriptedAgent } from "../support/scripted-agent.ts";

export type Settings = Partial<Omit<SessionSettings, "handlers">> & { handlers?: Partial<SessionHandlers> };

/** A scripted agent, a folder for it, and a way to open sessions that are stopped after the test. */
export function setUp(behaviour: Behaviour = {}) {
  const agent = scriptedAgent(behaviour);
  const cwd = scratch();
  const transcripts = join(scratch(), "acp-transcripts");

  async function open({ handlers, ...settings }: Settings = {}) {
    const session = await openSession({
      launch: agent.launch(),
      cwd,
      transcripts,
      handlers: { permission: async ({ options }) => optionFor(options, "allow"), ...handlers },
      ...settings,
    });
    cleanUp(() => session.stop());
    const start = (...steps: Step[]) =>
      session.prompt([{ type: "text", text: steps.length ? script(...steps) : "hi" }]);
    return Object.assign(session, { start, run: (...steps: Step[]) => start(...steps).result });
  }

  /** The failure that opening ends in. */
  const refusal = (settings?: Settings): Promise<any> =>
    open(settings).then(
      () => Promise.reject(new Error("The session opened")),
      (error) => error,
    );

  return { agent, cwd, transcripts, open, refusal };
}

/** For an agent that does not connect to its MCP servers. */
export const busServer = {
  name: "parley",
  url: "http://127.0.0.1:9/mcp",
  headers: { Authorization: "Bearer seat-token" },
  stdio: { command: "/bin/parley", args: ["stdio"], env: { TOKEN: "seat-token" } },
};
