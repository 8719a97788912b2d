import { expect, test } from "bun:test";
import { scratch, startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { firstDecision, startPair } from "./seats.ts";

function receiver(reply: () => Response | Promise<Response> = () => new Response("ok")) {
  const received: { headers: Record<string, string>; body: any }[] = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      received.push({ headers: request.headers.toJSON(), body: await request.json() });
      return reply();
    },
  });
  cleanUp(() => void server.stop(true));
  return { received, webhookUrl: `${server.url}secret-topic`, nth: (at: number) => until(() => received[at]) };
}

test("a decision, then quiet, then done: each is reported once, without the command or any message", async () => {
  const { webhookUrl, received, nth } = receiver();
  const { bus } = await startPair({ webhookUrl, webhookQuietTimeout: 0.05 });
  const thread = await bus.thread({ topic: "Release", workspace: scratch() });
  await bus.operator.post(`/api/threads/${thread}/messages`, {
    content: `@alice ${script({ ask: { command: "mysql -phunter2" } })}`,
  });
  expect((await nth(0)).body).toMatchObject({
    event: "decision",
    title: "Needs you: Release",
    message: "@alice asks for permission.",
    url: `${bus.url}/threads/${thread}`,
  });
  await bus.operator.post(`/api/decisions/${(await firstDecision(bus)).id}`, { option: "yes" });
  expect((await nth(1)).body).toMatchObject({ event: "quiet", message: "@alice finished. Nobody has worked since." });
  await bus.operator.post(`/api/threads/${thread}/state`, { state: "done" });
  expect((await nth(2)).body).toMatchObject({ event: "done", title: "Done: Release" });
  expect(JSON.stringify(received)).not.toMatch(/hunter2|allowed|script:/);
});

test("an agent's words ping nobody and reach no header", async () => {
  const { webhookUrl, nth } = receiver();
  const bus = await startBus({ webhookUrl, webhookQuietTimeout: 0.05 });
  const topic = `<!channel> @here {{.url}} 日本語 & ${"long ".repeat(80)}`;
  await (await (await connectMcp(bus.url)).join({ thread_name: topic })).post("private words");
  const { headers, body } = await nth(0);
  expect(body.title).toStartWith("Quiet: <!channel> @here {{.url}} 日本語 & long");
  expect(body.text).toStartWith("Quiet: &lt;!channel&gt; @\u200Bhere {{.url}} 日本語 &amp; long");
  expect(body.text.length).toBeLessThan(300);
  expect(headers).toMatchObject({ "x-template": "yes", "x-title": "{{.title}}", "x-message": "{{.message}}" });
  expect(JSON.stringify(headers)).not.toContain("channel");
  expect(JSON.stringify(body)).not.toContain("private");
});

test("a webhook that hangs holds up nothing", async () => {
  const { webhookUrl, nth } = receiver(() => new Promise(() => {}));
  const bus = await startBus({ webhookUrl });
  for (let count = 0; count < 52; count++) await bus.operator.post(`/api/threads/${await bus.thread()}/close`);
  await nth(0);
  expect(bus.app.log.recent().at(-1)?.text).toContain("50 are waiting");
});

test("the test route reports a failure, as the log does, without the address", async () => {
  const { webhookUrl, received } = receiver(() => new Response("no such secret-topic", { status: 404 }));
  const bus = await startBus();
  const tryIt = async () => (await bus.operator.send("POST", "/api/webhook/test")).body;
  expect((await tryIt()).detail).toContain("Set webhookUrl first");
  await bus.operator.put("/api/settings", { webhook_url: webhookUrl.replace("//", "//user:p%40ss@") });
  expect((await tryIt()).detail).toBe("The webhook answered 404. Check the setting webhookUrl.");
  expect(received[0]?.headers.authorization).toBe(`Basic ${btoa("user:p@ss")}`);
  await bus.operator.post(`/api/threads/${await bus.thread()}/close`);
  const line = await until(() => bus.app.log.recent().find(({ text }) => text.includes("not sent")));
  expect(line.text).not.toContain("secret-topic");
  expect((await bus.guest.send("POST", "/api/webhook/test")).status).toBe(401);
});
