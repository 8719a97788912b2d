import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { connectAgent } from "../../src/adapters/acp/connection.ts";
import { cleanUp } from "../support/cleanup.ts";
import { until } from "../support/rest.ts";
import { isRunning, script } from "../support/scripted-agent.ts";
import { busServer, setUp } from "./open.ts";

const CURSOR = { sendsInitialized: true, authMethod: "cursor_login", resumesUnadvertised: true };
const values = (session: any) => Object.fromEntries(session.options.map(({ id, value }: any) => [id, value]));

/** The id of a session that was prompted once and then stopped. */
async function earlierSession(open: ReturnType<typeof setUp>["open"]) {
  const session = await open();
  await session.run({ say: "Earlier answer" });
  await session.stop();
  return session.id;
}

describe("opening", () => {
  test("Cursor: initialize, initialized, authenticate, then load, resume and new", async () => {
    const { agent, open } = setUp({ login: "cursor_login", resume: "unadvertised" });
    const session = await open({ launch: agent.launch(CURSOR), previousId: "forgotten" });
    await session.run();
    expect(session.continued).toBe(false);
    expect(agent.methods()).toEqual([
      "initialize",
      "initialized",
      "authenticate",
      "session/load",
      "session/resume",
      "session/new",
      "session/prompt",
    ]);
    expect(agent.received("authenticate")).toEqual([{ methodId: "cursor_login" }]);
  });

  test("Cursor with an API key goes on when its login is refused", async () => {
    const errors = { authenticate: { code: -32603, message: "No browser" } };
    const { agent, open } = setUp({ login: "cursor_login", errors, results: { "session/new": { sessionId: "a" } } });
    expect((await open({ launch: agent.launch(CURSOR) })).id).toBe("a");
  });

  test("Copilot: no load or resume that is not advertised", async () => {
    const { agent, open } = setUp({ load: false });
    await (await open({ previousId: "earlier" })).run();
    expect(agent.methods()).toEqual(["initialize", "session/new", "session/prompt"]);
  });

  test("any other auth method is never run unasked", async () => {
    const { agent, refusal } = setUp({ login: "oauth" });
    expect((await refusal()).kind).toBe("login_needed");
    expect(agent.methods()).toEqual(["initialize", "session/new"]);
  });

  test("a loaded session's replay reaches neither the turn nor the transcript, and its servers are passed again", async () => {
    const { agent, open, transcripts } = setUp({ mcp: "ignore" });
    const previousId = await earlierSession(open);
    const session = await open({ previousId, busServer });
    const turn = session.start({ say: "Now" });
    await turn.result;
    expect(session).toMatchObject({ id: previousId, continued: true });
    expect(turn.card.parts).toEqual([{ type: "text", text: "Now" }]);
    expect((await Bun.file(join(transcripts, turn.place!.file)).text()).match(/Earlier answer/g)).toHaveLength(1);
    expect(agent.received("session/load")[0].mcpServers).toHaveLength(1);
  });

  test.each([-32002, -32603])("a load refused with %d falls back to resume", async (code) => {
    const { agent, open } = setUp({ resume: true, errors: { "session/load": { code, message: "No" } } });
    const previousId = await earlierSession(open);
    expect(await open({ previousId })).toMatchObject({ id: previousId, continued: true });
    expect(agent.methods().slice(-2)).toEqual(["session/load", "session/resume"]);
  });

  test("a session whose load crashes the agent is replaced", async () => {
    const { open } = setUp({ before: { "session/load": [{ crash: 1 }] } });
    const session = await open({ previousId: "poison" });
    expect(session.continued).toBe(false);
    expect((await session.run()).status).toBe("completed");
  });

  test("a remote session has its own path, a local folder for the process and no fs", async () => {
    const { agent, cwd, open } = setUp();
    const files = { read: async () => "secret", write: async () => {} };
    const session = await open({ cwd: "/srv/elsewhere", localCwd: cwd, handlers: { files } });
    expect((await session.run({ echo: "cwd" }, { read: "a" })).text).toMatch(/^\/srv\/elsewhereerror: .*not found/);
    expect(agent.starts()[0]!.cwd).toBe(cwd);
    expect(agent.received("initialize")[0].clientCapabilities.fs).toEqual({
      readTextFile: false,
      writeTextFile: false,
    });
  });

  test("aborting while it starts leaves no process", async () => {
    const { agent, refusal } = setUp({ before: { "session/new": [{ hang: true }] } });
    const stop = new AbortController();
    const failed = refusal({ signal: stop.signal });
    await until(() => agent.methods().includes("session/new"));
    stop.abort();
    expect((await failed).name).toBe("AbortError");
    expect(agent.pids().filter(isRunning)).toEqual([]);
  });
});

describe("MCP servers", () => {
  test("the bus goes over HTTP where the agent can, else over stdio", async () => {
    const mcpServers = [
      { name: "docs", type: "sse" as const, url: "http://127.0.0.1:9/sse", headers: {} },
      { name: "db", command: "/bin/db", args: ["-v"], env: { A: "1" } },
    ];
    const db = { name: "db", command: "/bin/db", args: ["-v"], env: [{ name: "A", value: "1" }] };
    const headers = [{ name: "Authorization", value: "Bearer seat-token" }];
    const forms = {
      http: { name: "parley", type: "http", url: busServer.url, headers },
      stdio: { name: "parley", command: "/bin/parley", args: ["stdio"], env: [{ name: "TOKEN", value: "seat-token" }] },
    };
    for (const [transport, form] of Object.entries(forms)) {
      const { agent, open } = setUp({ http: transport === "http", mcp: "ignore" });
      expect((await open({ busServer, launch: agent.launch({}, { mcpServers }) })).busTransport).toBe(transport as any);
      expect(agent.received("session/new")[0].mcpServers).toEqual([form, db]);
    }
  });

  test("an agent that rejects them is started again without, and still continues its session", async () => {
    const { agent, open } = setUp({ mcp: "reject" });
    const previousId = await earlierSession(open);
    expect(await open({ busServer, previousId })).toMatchObject({
      id: previousId,
      continued: true,
      busTransport: null,
    });
    expect(agent.pids().map(isRunning)).toEqual([false, false, true]);
  });
});

describe.each(["config", "modes"] as const)("options offered as %s", (options) => {
  test("a session starts in its asking mode, and options can be set", async () => {
    let changes = 0;
    const session = await setUp({ options }).open({ handlers: { changed: () => changes++ } });
    expect(values(session)).toMatchObject({ mode: "default", model: "small" });
    await session.setOption("model", "large");
    expect([values(session).model, changes]).toEqual(["large", 1]);
    expect(JSON.parse((await session.run({ echo: "options" })).text)).toMatchObject({
      mode: "default",
      model: "large",
    });
    await expect(session.setOption("model", "huge")).rejects.toThrow("model must be one of: small, large");
    await expect(session.setOption("colour", "red")).rejects.toThrow('no option "colour"');
  });

  test("they are set again after a resume, less those that are no longer offered", async () => {
    const { open } = setUp({ options });
    const chosen = { model: "large", fast: true, mode: "retired", gone: "x" };
    const session = await open({ previousId: await earlierSession(open), options: chosen });
    const expected = { mode: "default", model: "large", fast: options === "config" };
    expect(JSON.parse((await session.run({ echo: "options" })).text)).toEqual(expected);
  });

  test("a strict turn overrides a mode that does not ask, until it is over", async () => {
    const session = await setUp({ options }).open({ options: { mode: "auto" } });
    const mode = async () => JSON.parse((await session.run({ echo: "options" })).text).mode;
    await session.setStrict(true);
    await session.setStrict(true);
    expect(await mode()).toBe("default");
    await session.setStrict(false);
    expect(await mode()).toBe("auto");
  });
});

test("a strict turn also holds for Copilot's modes and its allow_all", async () => {
  const select = (id: string, ...values: string[]) => {
    return { id, currentValue: values[0], options: values.map((value) => ({ value })) };
  };
  const configOptions = [select("mode", "u#autopilot", "u#plan", "u#agent"), select("allow_all", "on", "off")];
  const results = { "session/new": { sessionId: "s", configOptions }, "session/set_config_option": {} };
  const { agent, open } = setUp({ results });
  const session = await open({ options: { mode: "u#autopilot" } });
  await session.setStrict(true);
  await session.setStrict(false);
  const sent = agent.received("session/set_config_option").map(({ value }) => value);
  expect(sent).toEqual(["u#agent", "off", "u#autopilot", "on"]);
});

test.each([
  ["auto", "approve"],
  ["agent", "agent"],
])("an unknown agent that starts in the mode %s is put in %s", async (currentModeId, wanted) => {
  const availableModes = [currentModeId, "approve", "ask"].map((id) => ({ id }));
  const results = { "session/new": { sessionId: "s", modes: { currentModeId, availableModes } } };
  expect((await setUp({ results }).open()).options).toMatchObject([{ value: wanted }]);
});

test("an agent that cannot be put in its asking mode is not used", async () => {
  const { agent, refusal } = setUp({
    options: "modes",
    errors: { "session/set_mode": { code: -32603, message: "No" } },
  });
  expect((await refusal()).message).toContain("session/set_mode");
  expect(agent.pids().filter(isRunning)).toEqual([]);
});

test("commands sent before the session's reply, a change of mode and usage are kept", async () => {
  const session = await setUp({ options: "modes" }).open();
  expect(session.commands).toEqual([{ name: "review", description: "Review the changes", hint: "path" }]);
  const cost = { amount: 0.5, currency: "USD" };
  const turn = session.start(
    { usage: { used: 10, size: 100, cost } },
    { usage: { used: 20, size: 100 } },
    { update: { sessionUpdate: "current_mode_update", currentModeId: "plan" } },
    { say: "Done" },
  );
  await turn.result;
  expect([session.usage, turn.card.usage]).toEqual(Array(2).fill({ used: 20, size: 100, cost }));
  expect(values(session).mode).toBe("plan");
});

test("an image is passed where the agent takes it, else the prompt says that one is left out", async () => {
  const image = { type: "image", data: "AAAA", mimeType: "image/png" } as const;
  for (const images of [true, false]) {
    const { agent, open } = setUp({ images });
    await (await open()).prompt([image]).result;
    const note = { type: "text", text: expect.stringContaining("image is left out") };
    expect(agent.received("session/prompt")[0].prompt).toEqual([images ? image : note]);
  }
});

test("a second prompt in mid-turn is never sent", async () => {
  const { agent, open } = setUp();
  const session = await open();
  const turn = session.start({ wait: "go" }, { say: "First" });
  expect(() => session.start()).toThrow("already running");
  await agent.release("go");
  expect((await turn.result).text).toBe("First");
  expect(agent.prompts()).toHaveLength(1);
});

describe("a connection without a session", () => {
  async function connect({ agent, cwd }: ReturnType<typeof setUp>) {
    const connection = await connectAgent({ launch: agent.launch(), cwd });
    cleanUp(connection.stop);
    return connection;
  }

  test("offers the agent's auth methods, and either kind logs it in", async () => {
    const made = setUp({ login: "oauth" });
    const connection = await connect(made);
    expect(connection.info).toMatchObject({ name: "scripted", version: "1.2.3" });
    const [oauth, terminal] = connection.info.authMethods;
    expect(oauth).toEqual({ id: "oauth", name: "Log in" });
    await connection.authenticate("oauth");
    await made.open();
    rmSync(join(made.agent.folder, "logged-in"));
    await Bun.$`${terminal!.terminal!.command}`.quiet();
    expect((await made.open()).alive).toBe(true);
    expect(existsSync(made.transcripts) && readdirSync(made.transcripts)).toBe(false);
  });

  test("leaves the browser that a login opened running", async () => {
    const made = setUp({ login: "oauth", before: { authenticate: [{ spawn: "marked" }] } });
    const connection = await connect(made);
    await connection.authenticate("oauth");
    cleanUp(() => process.kill(made.agent.pids()[1]!, "SIGKILL"));
    await connection.stop();
    expect(made.agent.pids().map(isRunning)).toEqual([false, true]);
  });

  test("lists sessions over all pages", async () => {
    const made = setUp();
    const ids = await Promise.all([1, 2, 3].map(() => earlierSession(made.open)));
    const listed = await Array.fromAsync((await connect(made)).listSessions());
    expect(listed.map(({ id }) => id).sort()).toEqual(ids.sort());
    expect(listed[0]).toMatchObject({ cwd: made.cwd, title: script({ say: "Earlier answer" }).slice(0, 40) });
  });
});
