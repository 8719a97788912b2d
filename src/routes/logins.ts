import * as v from "valibot";
import { Keystrokes, LoginInput, TerminalLoginInput } from "../adapters/login.ts";
import type { TerminalEvent } from "../adapters/views.ts";
import { messageOf } from "../errors.ts";
import type { Services } from "../services.ts";
import { type Call, operator, type Route } from "./route.ts";
import { eventStream } from "./streams.ts";

/** A client that has fallen this many characters behind is no longer reading. */
const BACKLOG = 4 * 1024 * 1024;

export function loginRoutes({ adapters: { login } }: Services): Route[] {
  async function terminal(input: v.InferOutput<typeof TerminalLoginInput>, { signal }: Call): Promise<Response> {
    const ending = new AbortController();
    const ended = AbortSignal.any([signal(), ending.signal]);
    const run = await login.inTerminal(input, ended);
    let unsent = "";

    function take(): string {
      const text = unsent;
      unsent = "";
      return text;
    }

    function watch(ready: () => void): () => void {
      const send = (event: TerminalEvent): void => {
        unsent += `data: ${JSON.stringify(event)}\n\n`;
        if (unsent.length > BACKLOG) ending.abort();
        ready();
      };
      void run(send)
        .catch((error: unknown) => send({ output: `${messageOf(error)}\r\n` }))
        .finally(() => ending.abort());
      return () => ending.abort();
    }

    return eventStream({ take, watch }, ended);
  }

  return [
    operator(
      "GET /api/adapters/:adapter/login",
      "Start the agent and list its ways to log in.",
      v.pick(LoginInput, ["adapter"]),
      ({ adapter }, { signal }) => login.methods(adapter, signal()),
    ),
    operator(
      "POST /api/adapters/:adapter/login",
      "Log in by a method that the agent handles itself. Turns that failed for want of it are retried.",
      LoginInput,
      (input, { signal }) => login.authenticate(input, signal()),
    ),
    operator(
      "POST /api/adapters/:adapter/login/terminal",
      "Log in by a terminal method. Server-sent events give terminal_id, then output, then exit_code.",
      TerminalLoginInput,
      terminal,
    ),
    operator("POST /api/login-terminals/:id", "Type into a login's terminal, or resize it.", Keystrokes, login.type),
  ];
}
