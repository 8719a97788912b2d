import { createInterface } from "node:readline/promises";
import type { AuthMethodView, TerminalEvent } from "../adapters/views.ts";
import { ParleyError } from "../errors.ts";
import { adapterPath } from "./agents-report.ts";
import { type Client, eventsOf } from "./client.ts";
import type { Cli } from "./context.ts";
import { oneLine } from "./output.ts";

async function choose({ out }: Cli, methods: AuthMethodView[]): Promise<AuthMethodView | undefined> {
  for (const [at, { id, name, description }] of methods.entries()) {
    out.note(oneLine(`${at + 1}. ${name} (${id}) ${description}`));
  }
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = (await prompt.question("Which one? ").finally(() => prompt.close())).trim();
  return methods.find(({ id }, at) => answer === id || Number(answer) === at + 1);
}

/** Joins this terminal to the one in which the bus runs the login. Returns the program's exit code. */
async function attach(bus: Client, id: string, method: string): Promise<number | undefined> {
  const { stdin, stdout } = process;
  const size = (): object => ({ cols: stdout.columns || undefined, rows: stdout.rows || undefined });
  const body = JSON.stringify({ method, ...size() });
  const response = await bus.request(`${adapterPath(id)}/login/terminal`, { method: "POST", body });

  function forwardKeys(terminal: string): void {
    let sent: Promise<unknown> = Promise.resolve();
    const send = (input: string): void => {
      // In order. A key that comes too late is refused, and the stream tells why.
      sent = Promise.allSettled([sent.then(() => bus.post(`/api/login-terminals/${terminal}`, { input, ...size() }))]);
    };
    if (stdin.isTTY) stdin.setRawMode(true);
    stdin.setEncoding("utf8").on("data", send).resume();
    stdout.on("resize", () => send(""));
  }

  try {
    for await (const { data } of eventsOf(response)) {
      const event: TerminalEvent = JSON.parse(data);
      if ("exit_code" in event) return event.exit_code;
      if ("terminal_id" in event) forwardKeys(event.terminal_id);
      // Unfiltered, since the person asked to be in front of this program.
      else stdout.write(event.output);
    }
    return undefined;
  } finally {
    if (stdin.isTTY) stdin.setRawMode(false);
    stdin.destroy();
  }
}

export async function logIn(cli: Cli, bus: Client, id: string, asked: string | undefined): Promise<void> {
  const url = `${adapterPath(id)}/login`;
  const methods = await bus.get<AuthMethodView[]>(url);
  let method = methods.find((each) => (asked === undefined ? methods.length === 1 : each.id === asked));
  if (asked === undefined && methods.length > 1 && process.stdin.isTTY) method = await choose(cli, methods);
  if (method?.terminal) {
    const code = await attach(bus, id, method.id);
    if (code !== 0)
      throw new ParleyError("UPSTREAM_FAILED", `The login did not finish (exit code ${code ?? "unknown"}).`);
  } else {
    if (method) cli.out.note(`Logging in with ${oneLine(method.name)}. It may open a browser on the bus's machine.`);
    await bus.post(url, { method: method?.id ?? asked });
  }
  cli.out.result({ logged_in: id }, () =>
    cli.out.print(`Logged in to ${id}. Turns that failed for want of it are retried.`),
  );
}
