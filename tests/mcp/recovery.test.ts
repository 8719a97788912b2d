import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { until } from "../support/rest.ts";

/** Ann calls as AgentChatBus's guides teach: every argument, and a ten-minute wait with no reply token. */
async function longForm() {
  const bus = await startBus();
  const mcp = await connectMcp(bus.url);
  const ann = await mcp.join({ thread_name: "t" });
  const bob = await mcp.join({ thread_name: "t" });
  const { thread_id } = ann;
  const post = ({ current_seq, reply_token }, content) =>
    mcp.json("msg_post", { thread_id, author: ann.id, content, expected_last_seq: current_seq, reply_token });
  const wait = (after_seq) =>
    mcp.json("msg_wait", { thread_id, after_seq, timeout_ms: 600_000, return_format: "json", ...ann.login });
  async function expectToBlock(after_seq) {
    const waiting = wait(after_seq);
    await until(() => bus.app.bus.waiting.in(thread_id).length);
    await bob.say("news");
    expect(contents((await waiting).messages)).toEqual(["news"]);
  }
  return { ann, bob, post, wait, expectToBlock };
}

test.each([
  ["MissingSyncFieldsError", () => undefined],
  ["ReplyTokenInvalidError", () => "garbled"],
  ["ReplyTokenReplayError", (spent) => spent],
])("after %s, one wait returns at once with a token that posts", async (error, tokenOf) => {
  const { ann, post, wait, expectToBlock } = await longForm();
  await post(ann.joined, "first");
  expect((await post({ current_seq: 1, reply_token: tokenOf(ann.reply_token) }, "second")).error).toBe(error);
  const sync = await wait(1);
  expect(sync.reply_window).toEqual({ expires_at: "9999-12-31T23:59:59Z", max_new_messages: 0 });
  expect((await post(sync, "second")).seq).toBe(2);
  await expectToBlock(2);
});

test.each([
  [0, ["one"]],
  [1, []],
])("a refused post needs one more try, even with a wait from seq %d in between", async (after_seq, reread) => {
  const { ann, bob, post, wait } = await longForm();
  await bob.post("one");
  expect((await post(ann.joined, "mine")).error).toBe("SeqMismatchError");
  const sync = await wait(after_seq);
  expect(contents(sync.messages)).toEqual(reread);
  await bob.post("two");
  expect(await post(sync, "mine")).toMatchObject({ seq: 3, messages: [{ content: "two" }] });
});

test("an agent that posts with the refusal's own token waits as usual afterwards", async () => {
  const { ann, bob, post, expectToBlock } = await longForm();
  await bob.post("one");
  expect((await post(await post(ann.joined, "mine"), "mine")).seq).toBe(2);
  await expectToBlock(2);
});

test("a post with a spent token needs one more try, whoever posts in between", async () => {
  const { ann, bob, post } = await longForm();
  await post(ann.joined, "first");
  const refusal = await post(ann.joined, "second");
  await bob.say("between");
  expect(await post(refusal, "second")).toMatchObject({ seq: 3, messages: [{ content: "between" }] });
});
