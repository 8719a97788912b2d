import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { startBus } from "../support/bus.ts";
import { connectMcp } from "../support/mcp.ts";

const step = fc.record({
  agent: fc.nat(2),
  action: fc.constantFrom("post", "post", "wait", "operator", "aside", "burst", "large"),
  /** The reply is lost, so the agent repeats the call with the token that it had. */
  drops: fc.nat(2),
});

test("under random posts, waits, lost replies and retries, each reader gets each message once and in order", async () => {
  const bus = await startBus({ rateLimit: 0 });
  const mcp = await connectMcp(bus.url);
  let runs = 0;

  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 30 }), async (steps) => {
    const thread_name = `run ${runs++}`;
    const joined = [await mcp.join({ thread_name }), await mcp.join({ thread_name }), await mcp.join({ thread_name })];
    const agents = joined.map(({ id, reply_token }) => ({
      id,
      reply_token,
      read: [] as number[],
      posted: [] as string[],
    }));
    const path = `/api/threads/${joined[0]!.thread_id}/messages`;

    async function call(agent, name, args, drops) {
      for (let lost = 0; lost < drops; lost++) await mcp.json(name, { reply_token: agent.reply_token, ...args });
      const reply = await mcp.json(name, { reply_token: agent.reply_token, ...args });
      agent.reply_token = reply.reply_token;
      agent.read.push(...(reply.messages ?? reply.new_messages_1st_read ?? []).map(({ seq }) => seq));
      return reply;
    }
    const wait = (agent, drops = 0) => call(agent, "msg_wait", { timeout_ms: 0, return_format: "json" }, drops);

    async function play(agent, { action, drops }, number) {
      if (action === "wait") return wait(agent, drops);
      if (action === "operator") return bus.operator.post(path, { content: "operator" });
      if (action === "large") return bus.operator.post(path, { content: "x".repeat(30_000) });
      if (action === "aside")
        return bus.operator.post(path, { content: "aside", metadata: { visibility: "human_only" } });
      if (action === "burst")
        return Promise.all(
          Array.from({ length: 45 }, () =>
            bus.app.bus.post({ kind: "operator" }, { thread_id: joined[0]!.thread_id, content: "b" }),
          ),
        );
      const content = `post ${number}`;
      let reply = await call(agent, "msg_post", { content }, drops);
      if (reply.error === "SeqMismatchError") reply = await call(agent, "msg_post", { content }, drops);
      expect(reply.error).toBeUndefined();
      agent.posted.push(content);
    }

    await Promise.all(
      agents.map(async (agent, index) => {
        for (const [number, each] of steps.entries()) if (each.agent === index) await play(agent, each, number);
      }),
    );
    const stored = await bus.guest.get(`${path}?limit=1000`);
    for (const agent of agents) {
      while ((await wait(agent)).has_more);
      expect(agent.read).toEqual(stored.filter(({ author_id }) => author_id !== agent.id).map(({ seq }) => seq));
      expect(stored.filter(({ author_id }) => author_id === agent.id).map(({ content }) => content)).toEqual(
        agent.posted,
      );
    }
  });
  await fc.assert(property, { seed: 20_270_102, numRuns: 25 });
});
