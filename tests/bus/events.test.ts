import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { until } from "../support/rest.ts";

const posted = (stream) => stream.seen.filter(({ type }) => type === "msg.new").map(({ payload }) => payload.content);

async function dropped() {
  const bus = await startBus();
  const id = await bus.thread();
  const post = (content: string, metadata?: object) =>
    bus.operator.post(`/api/threads/${id}/messages`, { content, metadata });
  const stream = await bus.guest.events();
  await post("seen");
  await stream.first("msg.new");
  stream.close();
  await post("missed");
  await post("aside", { visibility: "human_only" });
  return { bus, id, post, lastId: stream.lastId };
}

test("a reader that comes back gets each event it missed, once", async () => {
  const { bus, id, post, lastId } = await dropped();
  await bus.guest.post(`/api/threads/${id}/state`, { state: "review" });
  const stream = await bus.guest.events(lastId);
  await post("live");
  await until(() => posted(stream).includes("live"));
  expect(stream.seen.map(({ type }) => type)).toEqual(["msg.new", "thread.state", "msg.new"]);
});

test.each(["a restart", "more events than are kept"])(
  "after %s a reader is told to reset, and gets the messages it missed",
  async (gap) => {
    const { bus, post, lastId } = await dropped();
    if (gap === "a restart") await bus.restart();
    else for (let count = 0; count < 5000; count++) bus.app.bus.events.emit("agent.updated", { agent_id: "x" });
    const stream = await bus.guest.events(lastId);
    await post("live");
    await until(() => posted(stream).includes("live"));
    expect([stream.seen[0]!.type, posted(stream)]).toEqual(["bus.reset", ["missed", "live"]]);
  },
);

test("a reader knows its place before any event, and an id that makes no sense only resets it", async () => {
  const bus = await startBus();
  const first = await bus.guest.events();
  await until(() => first.lastId);
  first.close();
  const id = await bus.thread();
  expect((await (await bus.guest.events(first.lastId)).first("thread.created")).id).toBe(id);
  expect(await (await bus.guest.events("nonsense")).first("bus.reset")).toEqual({});
});
