import { expect } from "bun:test";
import { join } from "node:path";
import type { BuiltBus } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { script, scriptedAgent } from "../support/scripted-agent.ts";

export const ROOT = join(import.meta.dir, "../..");

/** The console is served, and a person, an MCP agent and a launched agent talk in one thread. */
export async function expectMainJob(bus: BuiltBus) {
  expect((await bus.guest.get("/health")).status).toBe("ok");
  const [main] = (await bus.guest.get("/")).match(/\/assets\/main-\w+\.js/);
  expect(await bus.guest.get(main)).toContain("import");

  await bus.operator.post("/api/adapters", scriptedAgent({ name: "alice" }).adapter);
  const thread_id = await bus.thread({ topic: "release", workspace: bus.env.HOME });
  await bus.operator.post(`/api/threads/${thread_id}/seats`, { adapter: "alice" });
  const agent = await (await connectMcp(bus.url)).join({ thread_id });
  await agent.post(`@alice ${script({ say: "Here I am" })}`);
  expect((await agent.wait()).messages).toMatchObject([{ content: "Here I am" }]);
  expect(await bus.run("post", "release", `@${agent.handle} thanks`)).toMatchObject({ code: 0 });
  expect((await agent.wait()).messages).toMatchObject([{ content: `@${agent.handle} thanks` }]);
}
