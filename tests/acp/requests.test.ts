import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { optionFor, readPermissionRequest } from "../../src/adapters/acp/permissions.ts";
import { mergeCall } from "../../src/adapters/acp/tool-calls.ts";
import { until } from "../support/rest.ts";
import { setUp } from "./open.ts";

const never = () => new Promise<never>(() => {});
const unanswered = (signals: AbortSignal[]) => (_: unknown, signal: AbortSignal) => {
  signals.push(signal);
  return never();
};

describe("permissions", () => {
  test("a request that holds only an id is merged with the call, and nothing in it is cut", async () => {
    const asked: any[] = [];
    const permission = async (request: any) => asked.push(request) && "no";
    const session = await setUp().open({ handlers: { permission } });
    const command = `echo ${"x".repeat(40_000)}; rm -r src`;
    const diff = { path: "/w/a.ts", oldText: "a", newText: "b" };
    const turn = session.start({ ask: { command } }, { ask: { diff, rawInput: { file_path: "/w/b.ts" } } });
    expect((await turn.result).text).toBe("rejected\n\nrejected");
    expect(asked).toMatchObject([
      { kind: "execute", command, mcpTool: null },
      { kind: "edit", paths: ["/w/a.ts", "/w/b.ts"], diffs: [{ path: "/w/a.ts", old_text: "a", new_text: "b" }] },
    ]);
    expect(turn.card.parts[0]).toMatchObject({ permission: "rejected", status: "failed" });
  });

  test("several can be open at once, and a cancel answers them all", async () => {
    const signals: AbortSignal[] = [];
    const permission = unanswered(signals);
    const session = await setUp().open({ handlers: { permission } });
    const turn = session.start({ parallel: [{ ask: { command: "a" } }, { ask: { command: "b" } }] });
    await until(() => signals.length === 2);
    session.cancel();
    expect(await turn.result).toMatchObject({ status: "cancelled", stopReason: "cancelled" });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
    expect(session.alive).toBe(true);
  });

  test("$/cancel_request withdraws one", async () => {
    const signals: AbortSignal[] = [];
    const permission = unanswered(signals);
    const { agent, open } = setUp();
    const line = (message: object) => ({ stdout: `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n` });
    (await open({ handlers: { permission } })).start(
      line({ id: 7, method: "session/request_permission", params: { toolCall: { toolCallId: "t" }, options: [] } }),
      { wait: "withdraw" },
      line({ method: "$/cancel_request", params: { requestId: 7 } }),
      { hang: true },
    );
    expect((await until(() => signals[0])).aborted).toBe(false);
    await agent.release("withdraw");
    await until(() => signals[0]!.aborted);
  });

  test("the wait for an answer is not the agent's silence", async () => {
    const permission = () => Bun.sleep(2200).then(() => "yes");
    const session = await setUp().open({ handlers: { permission }, timing: { silenceMs: 2000 } });
    const asking = {
      request: "session/request_permission",
      params: { toolCall: { status: "completed" }, options: [] },
    };
    expect((await session.run(asking)).status).toBe("completed");
  });

  test("an automatic answer goes by kind, and never allows for always", () => {
    const option = (kind: string) => ({ id: `id-${kind}`, label: "", kind });
    const all = ["allow_always", "reject_always", "reject_once", "allow_once"].map(option);
    expect([optionFor(all, "allow"), optionFor(all, "reject")]).toEqual(["id-allow_once", "id-reject_once"]);
    expect([optionFor(all.slice(0, 2), "allow"), optionFor(all.slice(0, 2), "reject")]).toEqual([
      null,
      "id-reject_always",
    ]);
  });

  const read = (mcpToolName: any, announced: any, asked: object = {}) =>
    readPermissionRequest(mergeCall(undefined, announced), { toolCall: { ...asked }, options: [] }, { mcpToolName }, [
      "parley",
      "parley_x",
    ]).mcpTool;
  const input = { server: "parley", tool: "msg_list" };

  test.each([
    ["name", { name: "mcp__parley__msg_list" }],
    ["raw_input", { kind: "execute", rawInput: input, _meta: { is_mcp_tool_call: true } }],
    ["title_dash", { kind: "read", title: "parley-msg_list" }],
    ["title_underscore", { kind: "other", title: "parley_msg_list" }],
    ["gemini_meta", { _meta: { "gemini-cli": { mcp: { server_name: "parley", tool_name: "msg_list" } } } }],
    ["meta_tool_name", { _meta: { toolName: "mcp__parley__msg_list" } }],
  ])("an MCP tool is recognised by %s", (form, call) => {
    expect(read(form, call, { title: "Something else" })).toEqual(input);
    expect(read(undefined, call)).toEqual(form.startsWith("title") ? null : input);
  });

  test.each([
    ["title_dash", { kind: "execute", title: "parley-msg_list" }, {}],
    ["title_dash", { kind: "other", title: "parley-msg_list", rawInput: { description: "parley-msg_list" } }, {}],
    ["title_dash", { title: "parley-msg_list" }, { rawInput: { command: "rm -r ." } }],
    ["title_underscore", { kind: "read", title: "read" }, { title: "parley_msg_list" }],
    ["raw_input", { rawInput: input }, {}],
    ["name", { name: "Bash", title: "mcp__parley__msg_list" }, {}],
    ["name", { name: "mcp__other__msg_list" }, {}],
  ])("what a model can write proves nothing (%s, %j)", (form, call, asked) => {
    expect(read(form, call, asked)).toBeNull();
  });

  test("a server whose name starts with the bus's is not the bus", () => {
    expect(read("title_underscore", { title: "parley_x_drop" })).toEqual({ server: "parley_x", tool: "drop" });
  });
});

describe("files", () => {
  test("paths resolve in the session's folder, with line and limit, and a refusal reaches the agent", async () => {
    const { cwd, open } = setUp();
    const files = {
      read: (path: string) => Bun.file(path).text(),
      async write(path: string, content: string) {
        if (!path.startsWith(cwd)) throw new Error("Outside the workspace");
        await Bun.write(path, content);
      },
    };
    const session = await open({ handlers: { files } });
    const said = async (step: any) => (await session.run({ say: "<" }, step, { say: ">" })).text.slice(1, -1);
    expect(await said({ write: "sub/../a.txt", content: "1\r\n2\n3\n4" })).toBe("written");
    expect(await said({ read: join(cwd, "a.txt") })).toBe("1\r\n2\n3\n4");
    expect(await said({ read: "a.txt", line: 2, limit: 2 })).toBe("2\n3\n");
    expect(await said({ read: "a.txt", line: 4 })).toBe("4");
    expect(await said({ read: "a.txt", line: 9 })).toBe("");
    expect(await said({ write: "../b.txt", content: "" })).toBe("error: Outside the workspace");
    expect(await said({ request: "fs/write_text_file", params: { path: "a.txt" } })).toContain("content is required");
    expect(await said({ request: "fs/read_text_file", params: { path: "none" } })).toContain("-32002");
  });

  test("fs is not advertised to an agent that it would break", async () => {
    const { agent, open } = setUp();
    const files = { read: never, write: never };
    await open({ handlers: { files } });
    await open({ handlers: { files }, launch: agent.launch({ noFileSystem: true }) });
    expect(agent.received("initialize").map((params) => params.clientCapabilities.fs.writeTextFile)).toEqual([
      true,
      false,
    ]);
  });
});

describe("questions", () => {
  async function ask(request: string, params: object, answer?: any) {
    let asked: any;
    const question = async (given: unknown) => {
      asked = given;
      return answer;
    };
    const session = await setUp().open({ handlers: answer ? { question } : {} });
    const { result } = JSON.parse((await session.run({ request, params })).text);
    return { asked, result };
  }

  test("an elicitation's form becomes fields", async () => {
    const properties = {
      name: { type: "string", title: "Name", default: "x" },
      count: { type: "integer" },
      sure: { type: "boolean" },
      size: { type: "string", oneOf: [{ const: "s", title: "Small" }] },
      tags: { type: "array", items: { type: "string", enum: ["a"] } },
    };
    const params = { mode: "form", message: "Which?", requestedSchema: { properties, required: ["size"] } };
    const { asked, result } = await ask("elicitation/create", params, { action: "accept", values: { size: "s" } });
    expect(asked).toMatchObject({ kind: "elicitation", title: "Which?" });
    expect(asked.fields).toEqual([
      { id: "name", label: "Name", type: "text", required: false, default: "x" },
      { id: "count", label: "count", type: "number", required: false },
      { id: "sure", label: "sure", type: "boolean", required: false },
      { id: "size", label: "size", type: "choice", required: true, options: [{ id: "s", label: "Small" }] },
      { id: "tags", label: "tags", type: "choices", required: false, options: [{ id: "a", label: "a" }] },
    ]);
    expect(result).toEqual({ action: "accept", content: { size: "s" } });
  });

  test("Cursor's question is put and answered in its own shape, or skipped", async () => {
    const params = { questions: [{ id: "q", prompt: "Which?", options: [{ id: "a", label: "A" }] }] };
    const { asked, result } = await ask("cursor/ask_question", params, { action: "accept", values: { q: "a" } });
    expect(asked.fields).toMatchObject([{ id: "q", label: "Which?", type: "choice" }]);
    expect(result).toEqual({
      outcome: { outcome: "answered", answers: [{ questionId: "q", selectedOptionIds: ["a"] }] },
    });
    expect((await ask("cursor/ask_question", params)).result).toEqual({ outcome: { outcome: "skipped" } });
  });

  test("Cursor's plan is accepted only by the person", async () => {
    const params = { name: "Refactor", plan: "1. Move it" };
    expect(await ask("cursor/create_plan", params, { action: "accept", values: {} })).toEqual({
      asked: { kind: "plan", title: "Refactor", text: "1. Move it", fields: [] },
      result: { outcome: { outcome: "accepted" } },
    });
    expect((await ask("cursor/create_plan", params)).result).toEqual({ outcome: { outcome: "rejected" } });
  });

  test("Cursor's todos are answered and become the plan", async () => {
    const todo = (id: string, status: string) => ({ id, content: `Step ${id}`, status });
    const turn = (await setUp().open()).start(
      { request: "cursor/update_todos", params: { todos: [todo("1", "pending"), todo("2", "pending")] } },
      { request: "cursor/update_todos", params: { todos: [todo("1", "completed")], merge: true } },
    );
    expect((await turn.result).text).toContain('"outcome":"accepted"');
    expect(turn.card.plan).toEqual([
      { content: "Step 1", status: "completed" },
      { content: "Step 2", status: "pending" },
    ]);
  });
});
