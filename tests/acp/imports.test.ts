import { describe, expect, test } from "bun:test";
import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { replayedAfter } from "../../src/adapters/acp/history.ts";
import { scratch, startBus, type TestBus } from "../support/bus.ts";
import { runParley } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { isRunning, script } from "../support/scripted-agent.ts";
import { inThread, startTeam } from "../support/team.ts";
import { setUp } from "./open.ts";

const T = 1_750_000_000_000;
const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const text = (text: string) => ({ type: "text", text });
const header = (session_id: string, more: object = {}) => {
  return { v: 1, kind: "header", agent: "custom:goose", session_id, cwd: "/gone", started_at_ms: T, ...more };
};
const update = (p: object) => ({ t: T + 2, k: "update", p });
const chunk = (from: string, said: string) => update({ sessionUpdate: `${from}_message_chunk`, content: text(said) });
const prompt = (...p: object[]) => ({ t: T + 1, k: "prompt", p });
const end = (stopReason = "end_turn") => ({ t: T + 3, k: "turn_end", p: { stopReason } });
const turn = (asked: string, answer: string) => [prompt(text(asked)), chunk("agent", answer), end()];
const jsonl = (lines: object[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");

function folderWith(files: Record<string, object[] | string>) {
  const folder = scratch();
  mkdirSync(join(folder, "goose"));
  for (const [name, lines] of Object.entries(files)) {
    writeFileSync(join(folder, "goose", name), typeof lines === "string" ? lines : jsonl(lines));
  }
  return folder;
}

async function threadsOf({ operator }: TestBus) {
  const listed = await operator.get("/api/threads");
  return Promise.all(
    (listed.threads ?? listed).map(async (view: any) => {
      const thread = inThread(operator, view.id);
      const said = (await thread.messages()).map(({ author, content }) => `${author}: ${content}`);
      return { ...view, ...thread, said };
    }),
  );
}

describe("importing transcripts", () => {
  const run = (bus: TestBus, path: string) => bus.operator.post("/api/imports/transcripts", { path });

  test("Codeg's become threads with their times, images and cards, and a chain is one thread", async () => {
    const bus = await startBus();
    const call = update({ sessionUpdate: "tool_call", toolCallId: "t", title: "Read a.ts", status: "completed" });
    const image = { type: "image", data: PNG, mimeType: "image/png" };
    const folder = folderWith({
      "a-later.jsonl": [header("b", { continues_from: "a" }), ...turn("And now?", "Done")],
      "b-first.jsonl": [
        header("a"),
        prompt(text("Fix it, @all"), image),
        chunk("user", "echo"),
        call,
        chunk("agent", "Fixed"),
        end(),
      ],
      "never-prompted.jsonl": [header("c")],
    });
    expect(await run(bus, folder)).toEqual({ threads: 1, turns: 2, unchanged: 0, skipped: 0, problems: [] });
    const [thread] = await threadsOf(bus);
    expect(thread).toMatchObject({
      topic: "Fix it, @all",
      workspace: null,
      created_at: new Date(T + 1).toISOString(),
      read_seq: 4,
    });
    expect(thread.said).toEqual(["operator: Fix it, @all", "goose: Fixed", "operator: And now?", "goose: Done"]);
    expect(JSON.stringify((await thread.messages())[0])).toContain("image/png");
    const turns = await thread.turns();
    expect(turns).toMatchObject([
      { status: "completed", message_seq: 2, tool_calls: 1 },
      { status: "completed", message_seq: 4 },
    ]);
    expect((await bus.operator.get(`/api/turns/${turns[0].id}`)).card.parts).toMatchObject([
      { title: "Read a.ts" },
      text("Fixed"),
    ]);
    expect(await bus.operator.get(`${thread.path}/seats`)).toMatchObject([{ adapter: "goose", is_lead: true }]);
  });

  test("a second run adds only what is new, even the rest of a torn line, and two at once add it once", async () => {
    const bus = await startBus();
    const rest = jsonl([chunk("agent", "the rest"), end(), ...turn("Two", "2")]);
    const folder = folderWith({
      "a.jsonl": jsonl([header("a"), prompt(text("One")), chunk("agent", "Half")]) + rest.slice(0, 30),
    });
    await run(bus, folder);
    expect(await run(bus, folder)).toMatchObject({ threads: 0, turns: 0, unchanged: 1 });
    appendFileSync(join(folder, "goose/a.jsonl"), rest.slice(30));
    writeFileSync(join(folder, "goose/b.jsonl"), jsonl([header("b", { continues_from: "a" }), ...turn("Three", "3")]));
    await Promise.all([run(bus, folder), run(bus, folder)]);
    expect(await run(bus, bus.home.transcripts)).toMatchObject({ turns: 0, unchanged: 2 });
    expect((await threadsOf(bus)).map(({ said }) => said.join("|"))).toEqual([
      "operator: One|goose: Half|goose: the rest|operator: Two|goose: 2|operator: Three|goose: 3",
    ]);
  });

  test("a file with a BOM, CRLF and blank lines, or made of a replay, reads like any other", async () => {
    const bus = await startBus();
    const replayed = [
      header("a"),
      chunk("user", "On"),
      chunk("user", "e"),
      chunk("agent", "1"),
      chunk("user", "Two"),
      chunk("agent", "2"),
    ];
    await run(bus, folderWith({ "A.JSONL": `\uFEFF${jsonl(replayed).replaceAll("\n", "\r\n\r\n")}` }));
    expect((await threadsOf(bus))[0].said).toEqual(["operator: One", "goose: 1", "operator: Two", "goose: 2"]);
  });

  test("a damaged line in the middle of a file is reported", async () => {
    const bus = await startBus();
    const start = jsonl([header("a"), ...turn("One", "1")]);
    const result = await run(
      bus,
      folderWith({ "a.jsonl": `${start}{"k":"prompt",}\n${jsonl(turn("Two", "2"))}{"t":` }),
    );
    expect(result).toMatchObject({
      turns: 2,
      problems: [{ reason: expect.stringContaining(`1, the first at byte ${start.length}.`) }],
    });
  });

  test("a bad file costs only itself, secrets are masked, and a long answer is split", async () => {
    const bus = await startBus();
    const long = "word ".repeat(300_000).trim();
    const result = await run(
      bus,
      folderWith({
        "a.jsonl": [
          header("a", { continues_from: "a", agent: "../up" }),
          ...turn(`Use ${bus.token}`, long),
          prompt(text("Stop")),
          end("cancelled"),
        ],
        "future.jsonl": [header("b", { v: 2 }), ...turn("x", "y")],
        "other.jsonl": "not json\n",
      }),
    );
    expect(result).toMatchObject({ threads: 1, skipped: 2 });
    expect(result.problems.map(({ reason }: any) => reason)).toEqual([
      expect.stringContaining("version 1"),
      expect.stringContaining("no header"),
    ]);
    const [thread] = await threadsOf(bus);
    const messages = await thread.messages();
    expect(JSON.stringify([thread.topic, messages])).not.toContain(bus.token.slice(0, 20));
    expect(messages[1].content + messages[2].content).toBe(long);
    expect(messages.at(-1).content).toEndWith("was stopped.");
    expect(readdirSync(bus.home.transcripts)).toEqual([expect.stringMatching(/^_up-/)]);
  });

  test("a thread that was deleted or has gone on is left alone", async () => {
    const bus = await startBus();
    const folder = folderWith({
      "a.jsonl": [header("a"), ...turn("A", "1")],
      "b.jsonl": [header("b"), ...turn("B", "1")],
    });
    await run(bus, folder);
    const [deleted, goneOn] = await threadsOf(bus);
    await bus.operator.delete(deleted.path);
    await goneOn.post("A note", { metadata: { visibility: "human_only" } });
    expect(await run(bus, folder)).toMatchObject({ turns: 0, unchanged: 2 });
    for (const name of ["a", "b"]) appendFileSync(join(folder, `goose/${name}.jsonl`), jsonl(turn("More", "2")));
    expect(await run(bus, folder)).toMatchObject({ threads: 0, turns: 0, skipped: 2 });
  });

  test("the user's home does not become a workspace", async () => {
    const bus = await startBus();
    await run(bus, folderWith({ "a.jsonl": [header("a", { cwd: bus.env.HOME }), ...turn("A", "1")] }));
    expect((await threadsOf(bus))[0].workspace).toBeNull();
  });

  test("Parley's own give the messages back without the briefing, and add nothing to the bus that wrote them", async () => {
    const team = await startTeam();
    await team.seat("ann", {
      forgets: true,
      turns: [[{ say: "@bob your turn" }], [{ say: "Thanks" }], [{ say: "Still here" }]],
    });
    await team.seat("bob");
    await team.say("@ann start");
    await team.bus.restart();
    await team.say("@ann again");
    expect(await run(team.bus, team.bus.home.transcripts)).toMatchObject({ turns: 0, unchanged: 3 });

    const other = await startBus();
    const { stdout } = await runParley(["import", "transcripts", join(team.bus.home.transcripts, "ann")], {
      env: other.env,
    });
    expect(stdout).toBe("Imported 3 turns, with 1 new thread.\n");
    const original = (await team.messages()).map(({ author, content }) => `${author}: ${content}`);
    expect(await threadsOf(other)).toMatchObject([{ workspace: team.workspace, said: original }]);
  });

  test("it needs the operator, and a folder that holds transcripts", async () => {
    const bus = await startBus();
    const send = (path: string, rest = bus.operator) => rest.send("POST", "/api/imports/transcripts", { path });
    expect((await send(scratch(), bus.guest)).status).toBe(401);
    for (const [path, why] of [
      ["relative", "absolute"],
      [join(bus.folder, "none"), "cannot be read"],
      [scratch(), "no .jsonl"],
    ]) {
      expect(await send(path!)).toMatchObject({ status: 400, body: { detail: expect.stringContaining(why!) } });
    }
  });
});

describe("importing an agent's own sessions", () => {
  test("each becomes a thread once, grows with its session, and can be continued", async () => {
    const { agent, cwd, open } = setUp({ name: "ann" });
    const bus = await startBus();
    await bus.operator.post("/api/adapters", agent.adapter);
    const run = () => bus.operator.post("/api/imports/sessions", { adapter: "ann" });
    const outside = await open();
    await outside.run();
    expect(await run()).toMatchObject({ threads: 1, turns: 1 });
    const starts = agent.starts().length;
    expect(await run()).toMatchObject({ turns: 0, unchanged: 1 });
    expect(agent.starts()).toHaveLength(starts + 1);

    await outside.run({ tool: { command: "ls" } }, { say: "Second" });
    await outside.stop();
    expect(await run()).toMatchObject({ threads: 0, turns: 1 });
    expect(agent.pids().filter(isRunning)).toEqual([]);
    const [thread] = await threadsOf(bus);
    expect(thread).toMatchObject({ topic: "hi", workspace: cwd });
    expect(thread.said).toEqual([
      "operator: hi",
      "ann: Hello from ann",
      expect.stringContaining("script:"),
      "ann: Second",
    ]);

    expect(await thread.say(`Go on ${script({ say: "Third" })}`)).toEqual(["ann: Third"]);
    expect(agent.received("session/prompt").at(-1).sessionId).toBe(outside.id);
    expect(agent.prompts().at(-1)).not.toContain("Hello from ann");
    const own = inThread(bus.operator, await bus.thread({ workspace: cwd }));
    await own.say("@ann hello");
    expect(await run()).toMatchObject({ threads: 0, turns: 0 });
  });

  test("a turn that was running at the first import is completed by the next", async () => {
    const { agent, open } = setUp({ name: "ann" });
    const bus = await startBus();
    await bus.operator.post("/api/adapters", agent.adapter);
    const run = () => bus.operator.post("/api/imports/sessions", { adapter: "ann" });
    const outside = await open();
    const running = outside.start({ say: "Half" }, { wait: "go" }, { tool: { command: "ls" } }, { say: "the rest" });
    await until(() => running.card.parts.length);
    await run();
    await agent.release("go");
    await running.result;
    await outside.run();
    expect(await run()).toMatchObject({ threads: 0, turns: 2 });
    const [thread] = await threadsOf(bus);
    expect(thread.said.slice(1)).toEqual(["ann: Half", "ann: the rest", "operator: hi", "ann: Hello from ann"]);
    expect(await thread.turns()).toMatchObject([{ tool_calls: 0 }, { tool_calls: 1 }, { tool_calls: 0 }]);
  });

  test("a replay that is chunked differently gives only the text that is new", async () => {
    async function* replay() {
      for (const entry of turn("One", "Half and the rest")) yield { ...entry, offset: 0 };
    }
    const reached = { position: 0, progress: 0 };
    const entries = await Array.fromAsync(replayedAfter(replay(), { position: 1, progress: 4 }, reached));
    expect(entries).toMatchObject([{ k: "prompt", p: [] }, chunk("agent", " and the rest"), end()]);
    expect(await Array.fromAsync(replayedAfter(replay(), reached, { position: 0, progress: 0 }))).toEqual([]);
  });

  test("a session that cannot be loaded is named, and an agent with no list says so", async () => {
    const { agent, open } = setUp({ name: "ann", forgets: true });
    await (await open()).run();
    const team = await startTeam();
    await team.operator.post("/api/adapters", agent.adapter);
    await team.adapter("bob", { list: false });
    const run = (...args: string[]) => runParley(["import", "sessions", ...args], { env: team.bus.env });
    expect(await run("ann")).toMatchObject({
      stdout: "Nothing new to import.\n",
      stderr: expect.stringContaining("Left out hi: "),
    });
    expect((await run("ann", "--folder", team.workspace)).stderr).not.toContain("Left out");
    expect(await run("bob")).toMatchObject({ code: 1, stderr: expect.stringContaining("does not offer session/list") });
  });
});
