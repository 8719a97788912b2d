import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { SELF } from "../../src/self.ts";
import { addAgent, firstDecision, startPair } from "../sharing/seats.ts";
import { scratch, startBus, type TestBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { executable, runParley } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { script, scriptFor } from "../support/scripted-agent.ts";

/** The official client, with `parley acp` as its agent. A test answers the requests that it collects. */
async function openEditor(bus: TestBus, args: string[] = [], clientCapabilities = {}) {
  const child = Bun.spawn([...SELF, "acp", ...args], {
    env: bus.env,
    stdin: "pipe",
    stdout: "pipe",
    stderr: "inherit",
  });
  cleanUp(() => child.kill("SIGKILL"));
  const updates: any[] = [];
  const requests: { params: any; signal: AbortSignal; answer(reply: object): void }[] = [];
  const collect = ({ params, signal }: any) => new Promise<any>((answer) => requests.push({ params, signal, answer }));
  const input = new WritableStream({ write: (bytes) => void child.stdin.write(bytes) });
  const { agent } = client({ name: "editor" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", collect)
    .onRequest("elicitation/create", collect)
    .connect(ndJsonStream(input, child.stdout));
  await agent.request("initialize", { protocolVersion: 1, clientCapabilities });
  const place = { cwd: scratch(), mcpServers: [] };

  return {
    agent,
    place,
    updates,
    request: (at: number) => until(() => requests[at]),
    text: (kind = "agent_message_chunk") =>
      updates.flatMap((each) => (each.sessionUpdate === kind ? each.content.text : [])).join(""),
    session: async () => (await agent.request("session/new", place)).sessionId,
    prompt: async (sessionId: string, text: string, ...more: any[]) =>
      (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] })).stopReason,
    hangUp() {
      child.stdin.end();
      return child.exited;
    },
  };
}

const selected = (optionId: string) => ({ outcome: { outcome: "selected", optionId } });
const QUESTION = {
  mcp: "ask_user_question",
  args: { questions: [{ question: "Which database?", options: [{ label: "SQLite" }, { label: "Postgres" }] }] },
};

describe("parley acp", () => {
  test("refuses a policy that a template's seats would not get", async () => {
    const { bus } = await startPair();
    await bus.operator.post("/api/templates", { id: "solo", name: "Solo", seats: [{ adapter: "alice" }] });
    const editor = await openEditor(bus, ["--template", "solo", "--permissions", "read-only"]);
    await expect(editor.session()).rejects.toThrow("Set them in the template");
    expect((await bus.operator.get("/api/threads")).threads).toEqual([]);
  });

  test("streams a template's team by handle, and another editor continues the thread", async () => {
    const { bus } = await startPair();
    const seats = [
      { adapter: "alice", handle: "builder" },
      { adapter: "bob", handle: "reviewer" },
    ];
    await bus.operator.post("/api/templates", { id: "pair", name: "Pair", seats });
    const editor = await openEditor(bus, ["--template", "pair"]);
    const id = await editor.session();
    const review = scriptFor("bob", { say: `Fine ${scriptFor("alice", { say: "Shipped" })}` });
    const diff = { path: "/a.txt", newText: "a" };
    const work = [{ think: "Hmm" }, { plan: [{ content: "Build" }] }, { tool: { title: "Edit", diff } }];
    expect(await editor.prompt(id, `Build it\n${scriptFor("alice", ...work, { say: `@reviewer ${review}` })}`)).toBe(
      "end_turn",
    );
    expect(editor.text()).toMatch(
      /^\s*\*\*@builder\*\*\n\n@reviewer \S+\n\n\*\*@reviewer\*\*\n\nFine \S+\n\n\*\*@builder\*\*\n\nShipped$/,
    );
    expect(editor.text("agent_thought_chunk")).toBe("**@builder**\n\nHmm");
    expect(editor.updates.find((each) => each.entries).entries).toMatchObject([{ content: "@builder: Build" }]);
    expect(editor.updates.findLast((each) => each.toolCallId)).toMatchObject({
      title: "@builder: Edit",
      status: "completed",
      content: [diff],
    });
    expect(await editor.hangUp()).toBe(0);

    const second = await openEditor(bus);
    expect((await second.agent.request("session/list", { cwd: editor.place.cwd })).sessions).toMatchObject([
      { sessionId: id, title: "Build it" },
    ]);
    await second.agent.request("session/load", { ...editor.place, sessionId: id });
    expect(second.text("user_message_chunk")).toStartWith("Build it");
    expect(second.text()).toEndWith("Shipped");
    await second.prompt(id, script({ say: "More" }));
    expect(second.text()).toEndWith("Shipped**@builder**\n\nMore");
  });

  test("with no team seats the first agent, and a mention but no attached file brings in another", async () => {
    const { bus, alice, bob } = await startPair();
    const editor = await openEditor(bus);
    const id = await editor.session();
    await editor.prompt(id, "Read", { type: "resource", resource: { uri: "file:///a.py", text: "@bob" } });
    expect(alice.prompts()[0]).toContain("Read `file:///a.py`\n\n`file:///a.py`\n```\n@bob\n```");
    expect(bob.prompts()).toEqual([]);
    await editor.prompt(id, "@bob and you?");
    expect(editor.text()).toEndWith("Hello from bob");
  });

  test("passes over a disabled agent when it picks one", async () => {
    const { bus } = await startPair();
    await bus.operator.patch("/api/adapters/alice", { enabled: false });
    const editor = await openEditor(bus);
    await editor.prompt(await editor.session(), "Who is there?");
    expect(editor.text()).toEndWith("Hello from bob");
  });

  test("puts permissions to the editor, and takes back one that the console answers", async () => {
    const { bus } = await startPair();
    const editor = await openEditor(bus, ["alice"]);
    const ended = editor.prompt(
      await editor.session(),
      script({ ask: { command: "make" } }, { ask: { command: "make deploy" } }),
    );
    const first = await editor.request(0);
    expect(first.params.toolCall).toMatchObject({
      title: expect.stringContaining("@alice"),
      rawInput: { command: "make" },
    });
    first.answer(selected("yes"));
    const second = await editor.request(1);
    await bus.operator.post(`/api/decisions/${(await firstDecision(bus)).id}`, { option: "no" });
    expect(await ended).toBe("end_turn");
    expect(editor.text()).toMatch(/allowed.*rejected$/s);
    expect(second.signal.aborted).toBe(true);
    expect(editor.updates.findLast(({ toolCallId }) => toolCallId === second.params.toolCall.toolCallId).status).toBe(
      "failed",
    );
  });

  test("asks a question in a form, or as options where there are no forms", async () => {
    const { bus } = await startPair();
    const withForms = await openEditor(bus, ["alice"], { elicitation: { form: {} } });
    let ended = withForms.prompt(await withForms.session(), script(QUESTION));
    const form = await withForms.request(0);
    const [, ownWords] = Object.keys(form.params.requestedSchema.properties);
    form.answer({ action: "accept", content: { [ownWords!]: "DuckDB" } });
    await ended;
    expect(withForms.text()).toContain("DuckDB");

    const plain = await openEditor(bus, ["alice"]);
    ended = plain.prompt(await plain.session(), script(QUESTION));
    const { params, answer } = await plain.request(0);
    answer(selected(params.options.find(({ name }: any) => name === "Postgres").optionId));
    await ended;
    expect(plain.text()).toContain("Postgres");
  });

  test("waits for a delegated task and the turn that its result starts", async () => {
    const { bus, bob } = await startPair({ delegation: true });
    const task = script({ wait: "go" }, { ask: { command: "make" } });
    await addAgent(bus, "lead", {
      turns: [[{ mcp: "delegate_to_agent", args: { agent_type: "bob", task } }], [{ say: "All done" }]],
    });
    const editor = await openEditor(bus, ["lead"]);
    const id = await editor.session();
    const ended = editor.prompt(id, "Go");
    await until(async () => (await bus.operator.get(`/api/threads/${id}/turns`))[0]?.status === "completed");
    await bob.release("go");
    (await editor.request(0)).answer(selected("yes"));
    expect(await ended).toBe("end_turn");
    expect(editor.text()).toMatch(/\*\*@bob \(delegated\)\*\*\n\nallowed.*All done$/s);
  });

  test("cancel stops every seat, and so does hanging up", async () => {
    const { bus, alice, bob } = await startPair();
    const editor = await openEditor(bus, ["alice,bob"]);
    const sessionId = await editor.session();
    const statuses = async () =>
      (await bus.operator.get(`/api/threads/${sessionId}/turns`)).map(({ status }: any) => status);
    const ended = editor.prompt(sessionId, `@all ${script({ hang: true })}`);
    await until(() => alice.prompts().length && bob.prompts().length);
    await editor.agent.notify("session/cancel", { sessionId });
    expect(await ended).toBe("cancelled");
    expect(await statuses()).toEqual(["cancelled", "cancelled"]);

    const unanswered = editor.prompt(sessionId, script({ hang: true })).catch(() => "gone");
    await until(() => alice.prompts().length === 2);
    await editor.hangUp();
    expect([await unanswered, (await statuses())[2]]).toEqual(["gone", "cancelled"]);
  });

  test("a pause ends the prompt instead of asking an editor that may approve everything", async () => {
    const { bus } = await startPair({ turnLimit: 3 });
    await addAgent(bus, "ping", { steps: [{ say: "@pong" }] });
    await addAgent(bus, "pong", { steps: [{ say: "@ping" }] });
    const editor = await openEditor(bus, ["ping,pong"]);
    expect(await editor.prompt(await editor.session(), "Play")).toBe("max_turn_requests");
    expect(editor.text()).toContain("Paused after 3 turns");
  });

  test("says what is wrong, and puts away a session that was never used", async () => {
    const bus = await startBus();
    const editor = await openEditor(bus);
    await expect(editor.session()).rejects.toThrow("parley agents install");
    await expect(editor.agent.request("session/load", { ...editor.place, sessionId: "nope" })).rejects.toMatchObject({
      code: -32002,
    });
    await addAgent(bus, "alice");
    const id = await editor.session();
    await editor.hangUp();
    expect((await bus.operator.get("/api/threads")).threads).toEqual([]);
    const second = await openEditor(bus);
    expect(await second.prompt(id, "Hi")).toBe("end_turn");
  });

  test("works for acpx, as the built executable", async () => {
    const { bus } = await startPair();
    const agent = [await executable(), "acp", "alice,bob"].map((word) => JSON.stringify(word)).join(" ");
    const command = [process.execPath, join(import.meta.dir, "../../node_modules/.bin/acpx")];
    const prompt = `@all ${scriptFor("alice", { ask: { command: "make" } })}`;
    const { code, stdout } = await runParley(["--agent", agent, "--approve-all", "exec", prompt], {
      env: bus.env,
      command,
    });
    expect(code).toBe(0);
    for (const text of ["allowed", "**@bob**", "Hello from bob", "end_turn"]) expect(stdout).toContain(text);
  });
});
