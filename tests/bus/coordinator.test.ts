import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";

const TIMEOUT_MS = 300;

async function meeting() {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t", ide: "ann" });
  const bob = await mcp.join({ thread_name: "t", ide: "bob" });
  // The API allows no timeout under 30 s.
  bus.app.store.sqlite.run("update threads set timeout_seconds = ?1, switch_timeout_seconds = ?1", [TIMEOUT_MS / 1000]);
  const quiet = async (...agents) =>
    (await Promise.all(agents.map((agent) => agent.wait({ timeout_ms: TIMEOUT_MS * 3 })))).flatMap(
      ({ messages }) => messages,
    );
  return { bus, mcp, ann, bob, quiet, path: `/api/threads/${ann.thread_id}` };
}

/** Waits in turns that are each shorter than the thread's timeout. */
const listen = async (agent) =>
  contents(
    await until(
      async () => await agent.wait({ timeout_ms: TIMEOUT_MS / 3 }).then(({ messages }) => messages.length && messages),
    ),
  );

test("the administrator is nudged once, and again only after someone else has posted", async () => {
  const { ann, bob, quiet } = await meeting();
  const nudge = [expect.stringContaining("@ann everyone is waiting")];
  expect(await Promise.all([listen(ann), listen(bob)])).toEqual([nudge, nudge]);
  await ann.post("carry on");
  await bob.wait();
  expect(await quiet(ann, bob)).toEqual([]);
  await bob.post("done");
  await ann.wait();
  expect(await Promise.all([listen(ann), listen(bob)])).toEqual([nudge, nudge]);
});

test("nobody is nudged while an agent or a seat is working, or with the coordinator off", async () => {
  const { bus, ann, bob, quiet, path } = await meeting();
  expect(await quiet(ann)).toEqual([]);
  bus.app.bus.presence.setWorking("seat", ann.thread_id, true);
  expect(await quiet(ann, bob)).toEqual([]);
  await bus.guest.post(`${path}/settings`, { auto_coordinator_enabled: false });
  bus.app.bus.presence.setWorking("seat", ann.thread_id, false);
  expect(await quiet(ann, bob)).toEqual([]);
});

test.each(["decision", "AgentChatBus's route"])(
  "with the administrator gone, the operator is asked, and answers by %s",
  async (way) => {
    const { bus, ann, bob, path } = await meeting();
    await bus.guest.post(`/api/agents/${ann.id}/kick`);
    const hearing = listen(bob);
    const decision = await until(async () => (await bus.operator.get("/api/decisions"))[0]);
    expect([decision.kind, decision.options.map(({ id }) => id)]).toEqual(["admin_switch", ["switch", "keep"]]);
    const body = { action: "switch", candidate_admin_id: bob.id, source_message_id: decision.id };
    if (way === "decision") await bus.operator.post(`/api/decisions/${decision.id}`, { option: "switch" });
    else expect((await bus.operator.post(`${path}/admin/decision`, body)).already_decided).toBe(false);
    expect(await hearing).toEqual([expect.stringContaining("@bob you are now the administrator")]);
    expect(await bus.guest.get(`${path}/admin`)).toMatchObject({ admin_id: bob.id, admin_type: "auto_assigned" });
    expect((await bus.operator.post(`${path}/admin/decision`, body)).already_decided).toBe(true);
    expect(await bus.operator.get("/api/decisions")).toEqual([]);
  },
);
