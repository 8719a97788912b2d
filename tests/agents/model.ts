import { LLMock } from "@copilotkit/aimock";
import { cleanUp } from "../support/cleanup.ts";

/** What the model does next. `results` are those of the tool calls that it has made in this task. */
export type Move =
  | { say: string | ((results: string[]) => string) }
  /** Calls the agent's own shell tool. */
  | { shell: string; description?: string }
  /** Calls a tool of the bus. */
  | { bus: string; args?: object | ((results: string[]) => object) }
  /** Calls the agent's own tool for creating a file. The path is absolute. */
  | { write: string; content: string }
  /** Never answers. */
  | { hang: true };

const SERVER = "parley";

const textOf = ({ content }: any): string =>
  typeof content === "string" ? content : (content ?? []).map((part: any) => part.text ?? "").join("\n");

/** Each agent is told by the tools that it offers its model. */
function callFor(move: any, tools: string[], results: string[]): [string, object] {
  const has = (name: string) => tools.includes(name);
  if (move.shell) {
    const { shell: command, description = "Run a command" } = move;
    if (has("exec_command")) {
      return ["exec_command", { cmd: command, sandbox_permissions: "require_escalated", justification: description }];
    }
    if (has("run_shell_command")) {
      return [
        "run_shell_command",
        has("replace") ? { command, description } : { command, description, is_background: false },
      ];
    }
    return [has("Bash") ? "Bash" : "bash", { command, description }];
  }
  if (move.write) {
    const { write: path, content } = move;
    if (has("exec_command")) {
      const patch = `*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd().replaceAll("\n", "\n+")}\n*** End Patch`;
      return ["exec_command", { cmd: `apply_patch <<'PATCH'\n${patch}\nPATCH` }];
    }
    if (has("create")) return ["create", { path, file_text: content }];
    if (has("write")) return ["write", { filePath: path, content }];
    return [has("Write") ? "Write" : "write_file", { file_path: path, content }];
  }
  const args = typeof move.args === "function" ? move.args(results) : (move.args ?? {});
  const listed = tools.find((name) => name.includes(SERVER) && name.endsWith(move.bus));
  return [listed ?? `mcp__${SERVER}__${move.bus}`, args];
}

export type Model = Awaited<ReturnType<typeof startModel>>;

/** A mock of every model API that the agents use, on loopback until the test ends. */
export async function startModel() {
  const tasks = new Map<string, Move[]>();
  const seen: { task: string; text: string }[] = [];
  const over = Promise.withResolvers<void>();

  async function respond({ messages, tools: offered = [] }: any) {
    const tools = offered.map((tool: any) => tool.function?.name ?? "");
    const taskIn = (message: any) =>
      message.role === "user" &&
      textOf(message)
        .match(/task-\d+-x/g)
        ?.at(-1);
    const start = messages.findLastIndex(taskIn);
    // Requests for a title or a summary race the real one, and offer few tools or none.
    if (tools.length < 3 || start === -1) return { content: "OK" };
    const task = taskIn(messages[start]) as string;
    seen.push({ task, text: messages.map(textOf).join("\n") });
    const results = messages.slice(start).flatMap((message: any) => (message.role === "tool" ? textOf(message) : []));
    const move: any = tasks.get(task)?.[results.length] ?? { say: "Done" };
    if (move.hang) return over.promise.then(() => ({ content: "Too late" }));
    if (move.say) return { content: typeof move.say === "string" ? move.say : move.say(results) };
    const [name, args] = callFor(move, tools, results);
    return { toolCalls: [{ name, arguments: JSON.stringify(args) }] };
  }

  const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 4000 });
  mock.addFixture({ match: { predicate: () => true }, response: respond });
  const origin = await mock.start();

  // Codex wants an MCP tool's server in a `namespace` field, which the mock does not write.
  const proxy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { pathname, search } = new URL(request.url);
      const { method, headers } = request;
      const reply = await fetch(origin + pathname + search, { method, headers, body: await request.blob() });
      const named = new RegExp(`"name":"(mcp__${SERVER})__(\\w+)"`, "g");
      const body = await reply.text();
      const fixed = pathname.endsWith("/responses") ? body.replace(named, '"namespace":"$1","name":"$2"') : body;
      return new Response(fixed, {
        status: reply.status,
        headers: { "content-type": reply.headers.get("content-type")! },
      });
    },
  });
  cleanUp(async () => {
    over.resolve();
    await proxy.stop(true);
    await mock.stop();
  });

  return {
    url: proxy.url.origin,
    /** A word that makes the model do these moves when it is the last such word in a prompt. */
    task(...moves: Move[]): string {
      const word = `task-${tasks.size}-x`;
      tasks.set(word, moves);
      return word;
    },
    /** The whole conversation as the model was last sent it for a task, if it has been. */
    saw: (task: string): string | undefined => seen.findLast((request) => request.task === task)?.text,
  };
}
