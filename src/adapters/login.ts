import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { newId } from "../ids.ts";
import { described, text, whole } from "../input.ts";
import { commandLine } from "./acp/command-line.ts";
import type { Connection } from "./acp/connection.ts";
import type { AuthMethod } from "./acp/session-types.ts";
import { maskSecrets } from "./acp/tail.ts";
import type { Catalog } from "./catalog.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import { endGroup, linesOf } from "./run.ts";
import type { Trials } from "./trial.ts";
import type { AuthMethodView, TerminalEvent } from "./views.ts";

const Size = { cols: v.optional(whole(1, 1000)), rows: v.optional(whole(1, 1000)) };

export const LoginInput = v.object({
  adapter: v.string(),
  method: v.optional(
    described(v.string(), "One of the agent's auth methods. It may be left out if there is only one."),
  ),
});
export const TerminalLoginInput = v.object({ ...LoginInput.entries, ...Size });
export const Keystrokes = v.object({ id: v.string(), input: v.optional(text(65_536), ""), ...Size });

function choose({ id }: Adapter, methods: AuthMethod[], asked: string | undefined): AuthMethod {
  const method = asked === undefined && methods.length === 1 ? methods[0] : methods.find((each) => each.id === asked);
  if (method) return method;
  const detail = methods.length
    ? `method: must be one of ${methods.map((each) => each.id).join(", ")}.`
    : `${id} offers no way to log in. Log in with its own program, or set its API key among its variables.`;
  throw new ParleyError("INVALID_ARGUMENT", detail, { field: "method" });
}

/** An agent's own ways to log in. They run where the agent runs, with its variables, which so never leave the bus. */
export function createLogin({ emit }: Context, catalog: Catalog, trials: Trials) {
  const terminals = new Map<string, Bun.Terminal>();

  const connected = <Result>(adapter: Adapter, hangUp: AbortSignal, work: (agent: Connection) => Promise<Result>) =>
    trials.start(adapter, hangUp, async (options) => {
      const agent = await (await import("./acp/connection.ts")).connectAgent(options);
      return work(agent).finally(agent.stop);
    });

  const methodsOf = (adapter: Adapter, hangUp: AbortSignal): Promise<AuthMethod[]> =>
    connected(adapter, hangUp, async ({ info }) => info.authMethods);

  return {
    async methods(name: string, hangUp: AbortSignal): Promise<AuthMethodView[]> {
      const methods = await methodsOf(catalog.get(name), hangUp);
      return methods.map(({ id, name, description = "", terminal }) => ({
        id,
        name,
        description,
        terminal: !!terminal,
      }));
    },

    /** Runs a method that the agent handles itself, as by opening a browser. */
    async authenticate(input: v.InferOutput<typeof LoginInput>, hangUp: AbortSignal): Promise<void> {
      const adapter = catalog.get(input.adapter);
      await connected(adapter, hangUp, async (agent) => {
        const { id, terminal } = choose(adapter, agent.info.authMethods, input.method);
        if (!terminal) return agent.authenticate(id);
        throw new ParleyError(
          "CONFLICT",
          `This method needs a terminal. Run \`parley agents login ${adapter.id} ${id}\`.`,
        );
      });
      emit("adapter.logged_in", { id: adapter.id });
    },

    /** Finds a terminal method, and returns the function that runs it in a pseudo-terminal until it ends. */
    async inTerminal(
      { cols = 80, rows = 24, ...input }: v.InferOutput<typeof TerminalLoginInput>,
      hangUp: AbortSignal,
    ) {
      const adapter = catalog.get(input.adapter);
      const { id, terminal: method } = choose(adapter, await methodsOf(adapter, hangUp), input.method);
      if (!method) throw new ParleyError("INVALID_ARGUMENT", `method: ${id} needs no terminal.`, { field: "method" });

      return (send: (event: TerminalEvent) => void): Promise<void> =>
        trials.start(adapter, hangUp, async ({ launch, cwd, localCwd, signal }) => {
          signal.throwIfAborted();
          const decoder = new TextDecoder();
          const drained = Promise.withResolvers<void>();
          const env = { TERM: "xterm-256color", ...launch.env, ...method.env };
          const child = Bun.spawn({
            ...commandLine(method.command, env),
            env,
            cwd: localCwd ?? cwd,
            terminal: {
              cols,
              rows,
              data: (_, bytes) =>
                send({ output: maskSecrets(decoder.decode(bytes, { stream: true }), linesOf(launch.secrets)) }),
              exit: () => drained.resolve(),
            },
          });
          await using terminal = child.terminal as Bun.Terminal;
          const terminalId = newId();
          const stop = (): void => endGroup(child);
          terminals.set(terminalId, terminal);
          signal.addEventListener("abort", stop);
          send({ terminal_id: terminalId });
          const code = await child.exited;
          signal.removeEventListener("abort", stop);
          terminals.delete(terminalId);
          // A browser that the login opened may keep the terminal open.
          await Promise.race([drained.promise, Bun.sleep(500)]);
          if (code === 0) emit("adapter.logged_in", { id: adapter.id });
          send({ exit_code: code });
        });
    },

    type({ id, input, cols, rows }: v.InferOutput<typeof Keystrokes>): void {
      const terminal = terminals.get(id);
      if (!terminal) throw new ParleyError("NOT_FOUND", "That login has ended.");
      if (cols && rows) terminal.resize(cols, rows);
      terminal.write(input);
    },
  };
}
