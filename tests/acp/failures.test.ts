import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { commandLine } from "../../src/adapters/acp/command-line.ts";
import { createTail } from "../../src/adapters/acp/tail.ts";
import { cleanUp } from "../support/cleanup.ts";
import { until } from "../support/rest.ts";
import { isRunning, script } from "../support/scripted-agent.ts";
import { busServer, setUp } from "./open.ts";

describe("a failure says what happened and what to do", () => {
  test("cannot launch: no such program, or no such folder", async () => {
    const { agent, cwd, refusal } = setUp();
    const missing = await refusal({ launch: agent.launch({}, { command: [join(cwd, "nothing")] }) });
    expect(missing).toMatchObject({ kind: "cannot_launch", code: "UPSTREAM_FAILED" });
    expect(missing.message).toMatch(/nothing.*parley agents check scripted/s);
    expect((await refusal({ cwd: join(cwd, "gone") })).message).toContain("gone does not exist");
  });

  test("cannot launch: it ends before the handshake", async () => {
    const initialize = [{ stdout: "Usage: tool [login | run]\n" }, { stderr: "unknown flag --acp\n" }, { crash: 2 }];
    const failure = await setUp({ before: { initialize } }).refusal();
    expect(failure.kind).toBe("cannot_launch");
    expect(failure.message).toMatch(/exit code was 2.*unknown flag --acp.*Usage: tool/s);
  });

  test.each(["initialize", "session/new"])("handshake timed out at %s", async (method) => {
    const { agent, refusal } = setUp({ before: { [method]: [{ hang: true }] } });
    const failure = await refusal({ timing: { handshakeMs: method === "initialize" ? 300 : 2500 } });
    expect(failure).toMatchObject({ kind: "handshake_timeout", evidence: { exitCode: null } });
    expect(failure.message).toContain("speaks ACP");
    expect(agent.pids().filter(isRunning)).toEqual([]);
  });

  test("login needed: it says so and ends before the handshake", async () => {
    const initialize = [{ stderr: "Error: not logged in\n" }, { crash: 1 }];
    expect((await setUp({ before: { initialize } }).refusal()).kind).toBe("login_needed");
  });

  test("no session id", async () => {
    const failure = await setUp({ results: { "session/new": { ok: true } } }).refusal();
    expect(failure.kind).toBe("no_session_id");
    expect(failure.message).toContain('{"ok":true}');
  });

  test.each([
    [{ code: -32000, message: "Authentication required" }, "login_needed"],
    [{ code: -32603, message: "Internal error", data: { details: "API key is missing" } }, "login_needed"],
    [{ code: -32000, message: "Rate limit reached for this API key" }, "agent_error"],
    [{ code: -32603, message: "Disk on fire" }, "agent_error"],
  ])("%j at the prompt is %s", async (fail, kind) => {
    const session = await setUp().open();
    const { failure } = await session.run({ fail });
    expect(failure).toMatchObject({ kind });
    expect(failure!.message).toContain(kind === "login_needed" ? "parley agents login scripted" : fail.message);
    expect((await session.run()).status).toBe("completed");
  });

  test("crashed: the turn keeps what it had, and no secret is shown", async () => {
    const { agent, open } = setUp({ mcp: "ignore" });
    let closed = 0;
    const launch = agent.launch({}, { secrets: ["sk-very-secret", "1"] });
    const session = await open({ launch, busServer, handlers: { closed: () => closed++ } });
    const turn = session.start(
      { say: "Half" },
      { tool: { status: "in_progress" } },
      { spawn: "marked" },
      { stdout: "key sk-very-secret\n" },
      { stderr: "\x1b[31mpanic 1\x1b[0m ``` sk-very-secret seat-token\n" },
      { crash: 3 },
    );
    const { status, text, failure } = await turn.result;
    expect([status, text, failure!.kind]).toEqual(["failed", "Half", "crashed"]);
    expect(failure!.evidence).toEqual({
      exitCode: 3,
      signal: null,
      stderr: "panic 1 ``` •••• ••••",
      stdout: "key ••••",
    });
    expect(failure!.message).toContain("````\npanic");
    expect(turn.card.parts[1]).toMatchObject({ status: "cancelled" });
    await until(() => closed);
    expect([closed, session.alive, agent.pids().filter(isRunning)]).toEqual([1, false, []]);
    expect((await session.run()).failure).toMatchObject({ kind: "crashed" });
  });

  test("no output, unless the prompt was a slash command", async () => {
    const session = await setUp({ steps: [] }).open();
    expect((await session.run({ think: "Hm" })).failure).toMatchObject({ kind: "no_output" });
    expect((await session.run({ stop: "max_tokens" })).failure!.message).toContain("(max_tokens)");
    expect((await session.prompt([{ type: "text", text: "/compact" }]).result).status).toBe("completed");
  });

  test("silent for a long time", async () => {
    const { agent, open } = setUp();
    const session = await open({ timing: { silenceMs: 200 } });
    expect((await session.run({ hang: true })).failure).toMatchObject({ kind: "silent" });
    await session.stop();
    expect(agent.pids().filter(isRunning)).toEqual([]);
  });

  test("a line over 64 MiB, while one just under it is read", async () => {
    const session = await setUp().open();
    const piece = "x".repeat(32 * 1024);
    expect(await session.run({ stdout: piece, times: 2048 }, { stdout: "\n" }, { say: "Fine" })).toMatchObject({
      text: "Fine",
      ignoredLines: 1,
    });
    const { failure } = await session.run({ stdout: piece, times: 2049 }, { hang: true });
    expect(failure!.message).toContain("over the limit of 64 MiB");
    expect(session.alive).toBe(false);
  });

  test("only the end of a flood is kept", async () => {
    const text = "noise\n".repeat(1000);
    const session = await setUp().open();
    const result = await session.run(
      { stderr: text, times: 500 },
      { stdout: text, times: 50 },
      { stderr: "end" },
      { crash: 1 },
    );
    expect(result.ignoredLines).toBe(50_000);
    expect(result.stderr).toEndWith("noise\nend");
    expect(result.failure!.message.length).toBeLessThan(5000);
  });

  test("no part of a secret is left where the tail was cut", () => {
    const secret = "S".repeat(300);
    for (let padding = 0; padding < 400; padding += 7) {
      const tail = createTail([secret]);
      tail.add(`${secret} `.repeat(30) + ".".repeat(padding));
      expect(tail.text()).not.toContain("S");
    }
  });
});

describe("stopping", () => {
  test("an agent that obeys a cancel keeps its process, and its open call is closed", async () => {
    const session = await setUp().open();
    const turn = session.start({ tool: { status: "in_progress" } }, { hang: true });
    await until(() => turn.card.parts.length);
    session.cancel();
    expect(await turn.result).toMatchObject({ status: "cancelled", failure: null });
    expect(turn.card.parts).toMatchObject([{ status: "cancelled" }]);
    expect((await session.run()).status).toBe("completed");
  });

  test("one that ignores cancel, a closed stdin and SIGTERM is killed, with descendants outside its group", async () => {
    const { agent, open } = setUp({ stubborn: true });
    const session = await open({ timing: { cancelMs: 100 } });
    const turn = session.start({ spawn: "bare" }, { spawn: "marked" }, { say: "Busy" }, { hang: true });
    await until(() => turn.card.parts.length);
    expect(agent.pids().map(isRunning)).toEqual([true, true, true]);
    session.cancel();
    expect(await turn.result).toMatchObject({ status: "cancelled", text: "Busy" });
    expect(session.alive).toBe(false);
    await session.stop();
    expect(agent.pids().filter(isRunning)).toEqual([]);
  });

  test("one that ends on a closed stdin does not leave its descendants behind", async () => {
    const { agent, open } = setUp();
    const session = await open();
    await session.run({ spawn: "bare" });
    await session.stop();
    expect(agent.pids().map(isRunning)).toEqual([false, false]);
  });

  test.each([true, false])("nothing outlives a client that is killed with SIGKILL (stubborn: %p)", async (stubborn) => {
    const { agent, cwd } = setUp({ stubborn });
    const text = script({ spawn: stubborn ? "bare" : "marked" }, { hang: true });
    const program = `
      const { openSession } = await import(${JSON.stringify(join(import.meta.dir, "../../src/adapters/acp/session.ts"))});
      const session = await openSession({ ...${JSON.stringify({ launch: agent.launch(), cwd })}, handlers: {} });
      await session.prompt([{ type: "text", text: "${text}" }]).result;`;
    const client = Bun.spawn([process.execPath, "-e", program]);
    cleanUp(() => client.kill("SIGKILL"));
    await until(() => agent.pids().length === 2);
    client.kill("SIGKILL");
    await until(() => !agent.pids().some(isRunning));
    expect(agent.pids().map(isRunning)).toEqual([false, false]);
  });
});

describe("a command line on Windows", () => {
  const env = { SystemRoot: "C:\\Win" };

  test("a program, and anything on another system, is left as it is", () => {
    expect(commandLine(["C:\\a.exe", "a b"], env, "win32").cmd).toEqual(["C:\\a.exe", "a b"]);
    expect(commandLine(["/bin/a.cmd", "&"], env, "linux").cmd).toEqual(["/bin/a.cmd", "&"]);
  });

  test("a .ps1 launcher is run as a file, so its arguments are not script", () => {
    const { cmd, windowsVerbatimArguments } = commandLine(["C:\\My Tools\\agent.PS1", "acp", "$x; y"], env, "win32");
    expect(cmd[0]).toBe("C:\\Win\\System32\\WindowsPowerShell\\v1.0\\powershell.exe");
    expect([cmd.slice(-4), windowsVerbatimArguments]).toEqual([
      ["-File", "C:\\My Tools\\agent.PS1", "acp", "$x; y"],
      false,
    ]);
  });

  test("a .cmd launcher goes through cmd.exe with every special character escaped", () => {
    expect(commandLine(["C:\\R&D (x86)\\copilot.cmd", "--acp", 'a"&b', "%PATH%", "dir\\"], env, "win32")).toEqual({
      cmd: [
        "C:\\Win\\System32\\cmd.exe",
        ...["/d", "/v:off", "/s", "/c"],
        String.raw`"C:\R^&D^ ^(x86^)\copilot.cmd ^^^"--acp^^^" ^^^"a\^^^"^^^&b^^^" ^^^"^^^%PATH^^^%^^^" ^^^"dir\\^^^""`,
      ],
      windowsVerbatimArguments: true,
    });
    expect(() => commandLine(["a.bat", "x\ny"], env, "win32")).toThrow("line break");
  });
});
