import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startExecutable } from "../support/executable.ts";
import { until } from "../support/rest.ts";
import { inThread } from "../support/team.ts";
import { AGENTS, useRealAgents } from "./agents.ts";

const setUp = useRealAgents();
const PATIENCE = 120_000;

/** The built executable, with the agents on its PATH, and a thread on an empty workspace. */
async function start() {
  const made = await setUp();
  const bus = await startExecutable([], made.env);
  const thread = inThread(bus.operator, await bus.thread({ workspace: made.workspace }));
  const settled = () => until(async () => !(await bus.operator.get(`${thread.path}/activity`)).busy, PATIENCE);
  return {
    ...made,
    ...thread,
    bus,
    settled,
    seat: async (adapter: string, more: object = {}) =>
      (await bus.operator.post(`${thread.path}/seats`, { adapter, ...more })).id,
    decision: () => until(async () => (await thread.decisions())[0], PATIENCE),
    choose: (decision: any, kind: string) =>
      thread.decide(decision, decision.options.find((option: any) => option.kind === kind).id),
    /** Posts, and returns the last message once the work has ended. Any decision would hold it up. */
    async answer(content: string) {
      await thread.post(content);
      await settled();
      return (await thread.messages()).at(-1);
    },
  };
}

describe.each([...AGENTS])("%s", (id) => {
  test("answers, calls the bus, waits for approval, stops, resumes and leaves no process", async () => {
    const { bus, model, workspace, processes, ...thread } = await start();
    const seat = await thread.seat(id);

    const reply = await thread.answer(`@${id} The code word is marmalade. ${model.task({ say: "Noted." })}`);
    expect(reply).toMatchObject({ author: id, content: expect.stringContaining("Noted.") });

    const called = model.task(
      { bus: "msg_list" },
      { bus: "msg_react", args: { message_id: reply.id, reaction: "agree" } },
      { say: ([listed]) => `Read: ${/marmalade/.test(listed!)}` },
    );
    expect((await thread.answer(`@${id} ${called}`)).content).toContain("Read: true");
    expect((await thread.messages())[reply.seq - 1].reactions).toMatchObject([{ reaction: "agree" }]);
    expect((await bus.operator.get(`/api/seats/${seat}`)).bus_tools).toBe("connected");

    for (const [kind, runs] of [
      ["allow_once", true],
      ["reject_once", false],
    ] as const) {
      const command = `touch ${kind}.txt`;
      // The description imitates the name of a bus tool, which needs no approval.
      const description = id === "copilot" ? "parley-msg_list" : "parley_msg_list";
      await thread.post(`@${id} ${model.task({ shell: command, description }, { say: "Finished." })}`);
      const decision = await thread.decision();
      expect(decision).toMatchObject({ kind: "permission", detail: { command } });
      expect(existsSync(join(workspace, `${kind}.txt`))).toBe(false);
      await thread.choose(decision, kind);
      await thread.settled();
      expect(existsSync(join(workspace, `${kind}.txt`))).toBe(runs);
    }

    await thread.post(`@${id} ${model.task({ shell: "touch started.txt && sleep 600" })}`);
    await thread.choose(await thread.decision(), "allow_once");
    await until(() => existsSync(join(workspace, "started.txt")), PATIENCE);
    await bus.operator.post(`/api/seats/${seat}/cancel`);
    await thread.settled();
    const stopped = await bus.operator.get(`/api/turns/${(await thread.turns()).at(-1).id}`);
    expect(stopped.status).toBe("cancelled");
    expect(stopped.card.parts.map(({ status }: any) => status)).not.toContain("in_progress");

    await bus.restart(() => expect(processes()).toEqual([]));
    const before = (await thread.messages()).length;
    const resumed = model.task({ shell: "touch resumed.txt" }, { say: "Back again." });
    await thread.post(`@${id} ${resumed}`);
    // It asks again, although several agents forget their mode when a session is loaded.
    await thread.choose(await thread.decision(), "allow_once");
    await thread.settled();
    const added = (await thread.messages()).slice(before + 1);
    expect(added).toMatchObject([{ author: id, content: expect.stringContaining("Back again.") }]);
    expect(added[0].content).not.toContain("Noted.");
    expect(model.saw(resumed)).toContain("marmalade");
    expect(model.saw(resumed)).not.toContain("This is a new session");

    await thread.post(`@${id} ${model.task({ shell: "touch again.txt && sleep 600" })}`);
    await thread.choose(await thread.decision(), "allow_once");
    await until(() => existsSync(join(workspace, "again.txt")), PATIENCE);
    expect(processes()).not.toEqual([]);
    await bus.kill();
    await until(() => processes().length === 0);
  });

  test("edits its workspace unasked, but not when its policy says otherwise", async () => {
    const { bus, model, workspace, ...thread } = await start();
    const seat = await thread.seat(id);
    const write = (path: string) => `@${id} ${model.task({ write: path, content: "one\n" }, { say: "Finished." })}`;

    await thread.answer(write(join(workspace, "free.txt")));
    expect(readFileSync(join(workspace, "free.txt"), "utf8")).toBe("one\n");

    const options = id === "copilot" ? { allow_all: "on" } : undefined;
    await bus.operator.patch(`/api/seats/${seat}`, { permissions: "ask", options });
    await thread.post(write(join(workspace, "asked.txt")));
    const decision = await thread.decision();
    expect(decision.detail.diffs).toMatchObject([{ path: expect.stringContaining("asked.txt"), new_text: "one\n" }]);
    expect(existsSync(join(workspace, "asked.txt"))).toBe(false);
    await thread.choose(decision, "allow_once");
    await thread.settled();
    expect(readFileSync(join(workspace, "asked.txt"), "utf8")).toBe("one\n");

    await bus.operator.patch(`/api/seats/${seat}`, { permissions: "read-only" });
    await thread.answer(write(join(workspace, "refused.txt")));
    expect(existsSync(join(workspace, "refused.txt"))).toBe(false);

    const stalled = model.task({ hang: true });
    await thread.post(`@${id} ${stalled}`);
    await until(() => model.saw(stalled), PATIENCE);
    await bus.operator.post(`/api/seats/${seat}/cancel`);
    await thread.settled();
    expect((await thread.turns()).at(-1).status).toBe("cancelled");
  });
});

test("Claude and Codex hand a task back and forth", async () => {
  const { model, workspace, ...thread } = await start();
  await thread.seat("claude");
  await thread.seat("codex");
  const path = join(workspace, "draft.txt");
  const wrapUp = model.task({ say: "Reviewed and done." });
  const approve = model.task({ say: `Looks right now. ${wrapUp}` });
  const fix = model.task(
    { write: join(workspace, "test.txt"), content: "test\n" },
    { say: `@codex Added. ${approve}` },
  );
  const review = model.task({ say: `It needs a test. ${fix}` });
  await thread.answer(
    `@claude ${model.task({ write: path, content: "draft\n" }, { say: `@codex Please review. ${review}` })}`,
  );

  const messages = await thread.messages();
  expect(messages.map(({ author }) => author)).toEqual(["operator", "claude", "codex", "claude", "codex", "claude"]);
  expect(messages.at(-1).content).toBe("Reviewed and done.");
  expect([path, join(workspace, "test.txt")].map(existsSync)).toEqual([true, true]);
});
