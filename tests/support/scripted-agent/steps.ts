import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Context } from "./main.ts";

/** ACP's fields of a tool call, with short forms for its command, paths and diff. */
export interface Call {
  toolCallId?: string;
  title?: string;
  kind?: string;
  command?: string;
  paths?: string[];
  diff?: { path: string; oldText?: string | null; newText: string };
  output?: string;
  [field: string]: unknown;
}

/** A step that gets an answer says it, as shown beside each. */
export type Step =
  | { say: string }
  | { think: string }
  /** Says the prompt, its folder, its options, or one variable. */
  | { echo: "prompt" | "cwd" | "options" | `$${string}` }
  | { plan: { content: string; status?: string }[] }
  /** A call that completes, unless it has a `status`. */
  | { tool: Call }
  /** Asks permission. Says "allowed" (or runs `allowed`), "rejected" or "cancelled". Options: `yes`, `always`, `no`. */
  | { ask: Call; allowed?: Step[]; options?: object[] }
  /** `fs/read_text_file`. Says the content, or "error: …". */
  | { read: string; line?: number; limit?: number }
  /** `fs/write_text_file`. Says "written", or "error: …". */
  | { write: string; content: string }
  /** Writes a file in its folder by itself. */
  | { save: string; content: string }
  /** Runs a shell command in its folder. Says the output. */
  | { run: string }
  /** Calls a tool of the first MCP server that it was handed, or of `server`. Says the result. */
  | { mcp: string; args?: object; server?: string }
  /** Says the tools of that server, with commas between. */
  | { mcpTools: true; server?: string }
  /** Any request to the client. Says the JSON of `{result}` or `{error}`. */
  | { request: string; params?: object }
  | { usage: { used: number; size: number; cost?: { amount: number; currency: string } } }
  | { update: object }
  | { parallel: Step[] }
  /** Until the test calls `release` with this name, or the turn is cancelled. */
  | { wait: string }
  /** Until the turn is cancelled. */
  | { hang: true }
  /** Starts a process that runs for long, in a session of its own, and with no environment if `bare`. */
  | { spawn: "marked" | "bare" }
  | { stdout: string; times?: number }
  | { stderr: string; times?: number }
  /** Says `text` this many times, one update each. */
  | { flood: number; text?: string }
  | { crash: number }
  | { fail: { code: number; message: string } }
  | { stop: string };

const OPTIONS = [
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
  { optionId: "yes", name: "Allow", kind: "allow_once" },
];
const clients = new Map<string, Promise<any>>();
const byName = (pairs: any[]) => Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

async function newClient(server: any) {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client({ name: "scripted-agent", version: "1" });
  await client.connect(
    server.url
      ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: byName(server.headers) } })
      : new StdioClientTransport({ command: server.command, args: server.args, env: byName(server.env) }),
  );
  await client.listTools();
  return client;
}

export function connectMcp(server: any) {
  if (!clients.has(server.name)) clients.set(server.name, newClient(server));
  return clients.get(server.name)!;
}

function toolCall({ command, paths, diff, output, ...fields }: Call) {
  const content = [
    ...(diff ? [{ type: "diff", ...diff }] : []),
    ...(output ? [{ type: "content", content: { type: "text", text: output } }] : []),
  ];
  return {
    toolCallId: crypto.randomUUID(),
    title: command ?? "A tool",
    kind: command ? "execute" : diff ? "edit" : "other",
    rawInput: command && { command },
    locations: paths?.map((path) => ({ path })),
    content,
    ...fields,
  };
}

async function runStep(step: any, context: Context): Promise<unknown> {
  const { update, request, session, signal } = context;
  const chunk = (text: string, kind = "message") => ({
    sessionUpdate: `agent_${kind}_chunk`,
    content: { type: "text", text },
  });
  const say = (text: string) => update(chunk(text));
  const sayReply = ({ result, error }: any, text: string) =>
    say(error ? `error: ${error.message}` : (result.content ?? text));
  const mcp = () => connectMcp(session.mcpServers.find(({ name }) => name === (step.server ?? name)));
  const repeat = async (times: number, action: () => unknown) => {
    for (let count = 0; count < times && !signal.aborted; count++) {
      await action();
      if (count % 1000 === 999) await new Promise(setImmediate);
    }
  };

  const actions: Record<string, (value: any) => unknown> = {
    say,
    think: (text) => update(chunk(text, "thought")),
    echo(what) {
      const known: any = { prompt: context.prompt, cwd: session.cwd, options: JSON.stringify(context.values) };
      return say(known[what] ?? process.env[what.slice(1)] ?? "(not set)");
    },
    plan: (entries) =>
      update({
        sessionUpdate: "plan",
        entries: entries.map((each: object) => ({ status: "pending", priority: "medium", ...each })),
      }),
    async tool(given) {
      const call = toolCall(given);
      await update({ sessionUpdate: "tool_call", status: "in_progress", ...call });
      if (!given.status)
        await update({ sessionUpdate: "tool_call_update", toolCallId: call.toolCallId, status: "completed" });
    },
    async ask(given) {
      const call = toolCall(given);
      const { toolCallId } = call;
      const options = step.options ?? OPTIONS;
      await update({ sessionUpdate: "tool_call", status: "pending", ...call });
      const { result } = await request("session/request_permission", { toolCall: { toolCallId }, options });
      const kind = options.find(({ optionId }: any) => optionId === result?.outcome.optionId)?.kind;
      const isAllowed = kind?.startsWith("allow");
      await update({ sessionUpdate: "tool_call_update", toolCallId, status: isAllowed ? "completed" : "failed" });
      if (isAllowed) return runSteps(step.allowed ?? [{ say: "allowed" }], context);
      return say(kind ? "rejected" : "cancelled");
    },
    read: async (path) =>
      sayReply(await request("fs/read_text_file", { path, line: step.line, limit: step.limit }), ""),
    write: async (path) => sayReply(await request("fs/write_text_file", { path, content: step.content }), "written"),
    save(path) {
      mkdirSync(dirname(resolve(session.cwd, path)), { recursive: true });
      writeFileSync(resolve(session.cwd, path), step.content);
    },
    run: async (command) => say(await Bun.$`sh -c ${command} 2>&1`.cwd(session.cwd).nothrow().text()),
    async mcp(name) {
      const result = await (await mcp()).callTool({ name, arguments: step.args ?? {} }, { signal });
      return say(result.content.map((block: any) => block.text).join("\n"));
    },
    mcpTools: async () => say((await (await mcp()).listTools()).tools.map(({ name }: any) => name).join(",")),
    async request(method) {
      const { result, error } = await request(method, step.params ?? {});
      return say(JSON.stringify({ result, error }));
    },
    usage: (usage) => update({ sessionUpdate: "usage_update", ...usage }),
    update: (given) => update(given),
    parallel: (steps) => Promise.all(steps.map((each: Step) => runStep(each, context))),
    async wait(gate) {
      while (!signal.aborted && !existsSync(join(context.folder, `gate-${gate}`))) await Bun.sleep(10);
    },
    hang: () => new Promise((resolve) => signal.addEventListener("abort", resolve)),
    spawn(how) {
      const env = how === "bare" ? {} : process.env;
      context.log({ spawned: Bun.spawn(["/bin/sleep", "600"], { detached: true, env, stdout: "inherit" }).pid });
    },
    stdout: (text) => repeat(step.times ?? 1, () => context.write(text)),
    stderr: (text) => repeat(step.times ?? 1, () => new Promise((resolve) => process.stderr.write(text, resolve))),
    flood: (times) => repeat(times, () => update(chunk(step.text ?? "word "), false)),
    crash: (code) => process.exit(code),
    fail: (error) => Promise.reject(error),
  };
  const name = Object.keys(step).find((key) => key in actions);
  if (!name) throw new Error(`Unknown step: ${JSON.stringify(step)}`);
  return actions[name]!(step[name]);
}

/** Resolves with the turn's stopReason. */
export async function runSteps(steps: Step[], context: Context): Promise<string> {
  for (const step of steps) {
    if ("stop" in step) return step.stop;
    await runStep(step, context).catch((error) => context.signal.aborted || Promise.reject(error));
    if (context.signal.aborted) return "cancelled";
  }
  return "end_turn";
}
