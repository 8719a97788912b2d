import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { SELF } from "../../src/self.ts";
import { addAgent, firstDecision, startPair } from "../sharing/seats.ts";
import { cleanEnv, scratch, type TestBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { runParley, spawnParley } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { script, scriptedAgent, scriptFor } from "../support/scripted-agent.ts";

const threadsOf = async (bus: TestBus) => (await bus.operator.get("/api/threads")).threads;
const linesOf = (stdout: string) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** `parley ask` in a real terminal, with `piped` on its standard input. */
function inTerminal(bus: TestBus, args: string[], piped?: string) {
  let screen = "";
  const command = [...SELF, "ask", ...args];
  const child = Bun.spawn(piped ? ["sh", "-c", 'echo "$0" | "$@"', piped, ...command] : command, {
    env: { ...bus.env, NO_COLOR: "1" },
    cwd: scratch(),
    terminal: {
      data(_, bytes) {
        screen += Buffer.from(bytes).toString().replaceAll("\r", "");
      },
    },
  });
  cleanUp(() => child.kill("SIGKILL"));
  const sees = (text: string) => until(() => screen.includes(text));
  return {
    exited: child.exited,
    screen: () => screen,
    sees,
    async type(after: string, keys: string) {
      await until(() => screen.endsWith(after));
      child.terminal!.write(keys);
    },
  };
}

describe("parley ask", () => {
  test("does not count a task that its lead cancels as a stop", async () => {
    const { bus } = await startPair({ delegation: true });
    const slow = await addAgent(bus, "slow", { stubborn: true, steps: [{ hang: true }] });
    const delegates = { mcp: "delegate_to_agent", args: { agent_type: "slow", task: "Wait" } };
    const lead = await addAgent(bus, "lead", { steps: [delegates, { wait: "go" }] });
    const ask = spawnParley(["ask", "lead", "Go"], { env: bus.env, cwd: scratch() });
    await until(() => slow.prompts().length);
    const task = (await threadsOf(bus)).find(({ parent_id }) => parent_id);
    const [seat] = await bus.operator.get(`/api/threads/${task.parent_id}/seats`);
    const asLead = await connectMcp(bus.url, { bearer: bus.app.bus.identity.bearerOf(seat.id) });
    await asLead.json("cancel_delegation", { task_id: task.id });
    await lead.release("go");
    expect((await ask.ended).code).toBe(0);
  });

  test("holds an agent that already has a seat to the flags", async () => {
    const { bus } = await startPair();
    const thread = await bus.thread({ workspace: scratch() });
    const seats = `/api/threads/${thread}/seats`;
    await bus.operator.post(seats, { adapter: "alice", permissions: "allow" });
    const again = (...args: string[]) =>
      runParley(["ask", "custom:alice", "--thread", thread, ...args], { env: bus.env });
    const { stdout } = await again("--permissions", "read-only", script({ write: "a.txt", content: "a" }));
    expect(stdout).toContain("does not allow writing");
    expect(await bus.operator.get(seats)).toMatchObject([{ handle: "alice", permissions: "read-only" }]);
    expect(await again("--worktree", "go")).toMatchObject({ code: 1, stderr: expect.stringContaining("worktree") });
  });

  test("seats the agents on this folder, and keeps their answers apart", async () => {
    const { bus, alice, bob } = await startPair();
    const cwd = scratch();
    const prompt = [
      scriptFor("alice", { say: "One, " }, { wait: "go" }, { say: "two.\u001b[2J" }),
      scriptFor("bob", { wait: "go" }, { tool: { command: "ls -l" } }, { say: "Three." }),
    ];
    const ask = spawnParley(["ask", "alice, @BOB", "Count", ...prompt], { env: bus.env, cwd });
    await until(() => ask.stdout.includes("One, "));
    await Promise.all([bob.release("go"), alice.release("go")]);
    const { code, stdout, stderr } = await ask.ended;
    expect([code, stdout]).toEqual([0, "@alice\nOne, two.\uFFFD[2J\n\n@bob\nThree.\n"]);
    expect(stderr).toContain("@bob › ls -l");
    expect(await threadsOf(bus)).toMatchObject([{ workspace: cwd, topic: "Count…" }]);
  });

  test("follows a hand-off back to its start, hides PASS, and goes on in the same thread", async () => {
    const { bus } = await startPair();
    await addAgent(bus, "carol", {
      turns: [[{ say: "Over to @dave" }], [{ say: "PA" }, { say: "SS" }], [{ say: "Again" }]],
    });
    await addAgent(bus, "dave", { steps: [{ say: "Checked" }] });
    const thread = await bus.thread({ workspace: scratch() });
    await bus.operator.post(`/api/threads/${thread}/seats`, { adapter: "dave" });
    const ask = () => runParley(["ask", "carol", "--thread", thread, "Go"], { env: bus.env });
    expect((await ask()).stdout).toBe("@carol\nOver to @dave\n\n@dave\nChecked\n");
    expect((await ask()).stdout).toBe("@carol\nAgain\n");
  });

  test("adds standard input as a block that wakes nobody, and prints JSON lines", async () => {
    const { bus, alice, bob } = await startPair();
    const { stdout } = await runParley(["ask", "alice", "Review", "--json"], {
      env: bus.env,
      stdin: "\uFEFF@bob\n```\n",
    });
    expect(alice.prompts()[0]).toContain("Review\n\n````\n@bob\n```\n````");
    expect(bob.prompts()).toEqual([]);
    expect(linesOf(stdout)).toMatchObject([
      { type: "thread", handles: ["alice"] },
      { type: "text", handle: "alice", text: "Hello from alice" },
      { type: "turn_end", status: "completed" },
      { type: "end", status: "completed" },
    ]);
  });

  test("with no terminal declines a permission, and says so in its exit code", async () => {
    const { bus } = await startPair();
    const prompt = script({ ask: { command: "make deploy" } });
    const { code, stdout, stderr } = await runParley(["ask", "alice", prompt], { env: bus.env });
    expect([code, stdout]).toEqual([4, "@alice\nrejected\n"]);
    expect(stderr).toContain("make deploy");
    const allowed = await runParley(["ask", "alice", "--permissions", "allow", prompt], { env: bus.env });
    expect([allowed.code, allowed.stdout]).toEqual([0, "@alice\nallowed\n"]);
  });

  test("leaves alone a decision that was open before it came", async () => {
    const { bus } = await startPair();
    const thread = await bus.thread({ workspace: scratch() });
    await bus.operator.post(`/api/threads/${thread}/messages`, {
      content: `@bob ${script({ ask: { command: "make" } })}`,
    });
    const { id } = await firstDecision(bus);
    const ask = spawnParley(["ask", "alice", "--thread", thread, script({ say: "Here" })], { env: bus.env });
    await until(() => ask.stderr.includes("Left open"));
    await bus.operator.post(`/api/decisions/${id}`, { option: "yes" });
    expect((await ask.ended).stdout).toContain("allowed");
  });

  test("fails, and repeats nothing, when a restart cuts its turn off", async () => {
    const { bus } = await startPair();
    const ask = spawnParley(["ask", "alice", script({ say: "Begun" }, { hang: true })], { env: bus.env });
    await until(() => ask.stdout.includes("Begun"));
    await bus.restart();
    const { code, stdout } = await ask.ended;
    // It may also have looked for the bus in the moment that there was none.
    expect([1, 3]).toContain(code);
    expect(stdout).toBe("@alice\nBegun\n");
  });

  test("does not wait for ever on an input that stays open and empty", async () => {
    const { bus } = await startPair();
    const child = Bun.spawn([...SELF, "ask", "alice", "Hi"], {
      env: bus.env,
      cwd: scratch(),
      stdin: "pipe",
      stderr: "pipe",
    });
    cleanUp(() => child.kill("SIGKILL"));
    expect([await child.exited, await child.stdout.text()]).toEqual([0, "@alice\nHello from alice\n"]);
    expect(await child.stderr.text()).toContain("Nothing has come on standard input");
  });

  test("reports a failed turn, and leaves no thread when it cannot begin", async () => {
    const { bus } = await startPair();
    const run = (...args: string[]) => runParley(["ask", ...args], { env: bus.env });
    expect(await run("alice,nobody", "Hi")).toMatchObject({ code: 1, stderr: expect.stringContaining("nobody") });
    expect((await run("alice")).code).toBe(2);
    expect(await threadsOf(bus)).toEqual([]);
    const { code, stderr } = await run("alice", script({ stderr: "out of memory" }, { crash: 3 }));
    expect([code, stderr.split("out of memory").length]).toEqual([1, 2]);
  });

  test("starts the bus when none runs, and ends when the bus is killed", async () => {
    const env = cleanEnv(scratch(), { PARLEY_PORT: "0" });
    cleanUp(() => runParley(["stop"], { env }));
    const agent = scriptedAgent();
    const { cmd, args } = agent.distribution.command;
    await Bun.write(`${env.HOME}/opencode`, `#!/bin/sh\nexec ${[cmd, ...args].map((word) => `'${word}'`).join(" ")}\n`);
    await Bun.$`chmod +x ${env.HOME}/opencode`;
    env.PATH += `:${env.HOME}`;
    const ask = spawnParley(["ask", "opencode", script({ say: "Here" }, { hang: true })], { env });
    await until(() => ask.stdout.includes("Here") || ask.child.exitCode !== null);
    process.kill(JSON.parse(readFileSync(`${env.PARLEY_HOME}/bus.json`, "utf8")).pid, "SIGKILL");
    expect(await ask.ended).toMatchObject({ code: 3, stdout: "@opencode\nHere\n" });
  });
});

describe("parley ask in a terminal", () => {
  const CHOOSE = "y, n or a number: ";

  test("shows the whole command or diff, and asks even when its input is a pipe", async () => {
    const { bus } = await startPair();
    const diff = { path: "/etc/motd", oldText: "old\n", newText: "new\n" };
    const prompt = script({ ask: { title: "List", command: "ls\nrm -r x" } }, { ask: { diff } });
    const terminal = inTerminal(bus, ["alice", prompt], "some log");
    await terminal.type(CHOOSE, "maybe\n");
    await terminal.type(`maybe\n${CHOOSE}`, "y\n");
    await terminal.sees("-old\n+new");
    await terminal.type(CHOOSE, "n\n");
    expect(await terminal.exited).toBe(0);
    await terminal.sees("rejected\n");
    expect(terminal.screen()).toMatch(/\$ ls\nrm -r x.*allowed.*rejected/s);
  });

  test("asks an agent's questions", async () => {
    const { bus } = await startPair();
    const options = [{ label: "SQLite" }, { label: "Postgres" }];
    const questions = [
      { question: "Which database?", options },
      { question: "And for tests?", options },
    ];
    const terminal = inTerminal(bus, ["alice", script({ mcp: "ask_user_question", args: { questions } })]);
    await terminal.type("own words: ", "2\n");
    await terminal.sees("And for tests?");
    await terminal.type("own words: ", "In memory\n");
    expect(await terminal.exited).toBe(0);
    await until(() => /@alice\n.*Postgres.*In memory/s.test(terminal.screen()));
  });

  test("takes a question back when the console answers it, and Ctrl-C stops the turn", async () => {
    const { bus } = await startPair();
    const terminal = inTerminal(bus, ["alice", script({ ask: { command: "first" } }, { ask: { command: "second" } })]);
    await terminal.sees(CHOOSE);
    const { id, thread_id } = await firstDecision(bus);
    await bus.operator.post(`/api/decisions/${id}`, { option: "yes" });
    await terminal.sees("$ second");
    await terminal.type(CHOOSE, "\x03");
    expect(await terminal.exited).toBe(130);
    expect(terminal.screen()).toContain("Answered in the console.");
    expect(await bus.operator.get(`/api/threads/${thread_id}/turns`)).toMatchObject([{ status: "cancelled" }]);
    expect(await bus.operator.get("/api/decisions")).toEqual([]);
  });
});
