import { expect } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import type { BuiltBus } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { inThread } from "../support/team.ts";

export interface Teammate {
  /** An adapter, which the first mention seats. */
  id: string;
  /** What to write so that it answers `text`, after running `command` if there is one. */
  toSay(text: string, command?: string): string;
}

interface Stage {
  bus: BuiltBus;
  workspace: string;
  open(bus: BuiltBus, path: string): Promise<Page>;
  teammates: Teammate[];
}

/** In one thread, a person in the console, an MCP agent on each transport and ACP agents talk across a restart. */
export async function runMainJob({ bus, workspace, open, teammates }: Stage) {
  const thread = inThread(bus.operator, await bus.thread({ workspace }));
  const page = await open(bus, `/threads/${thread.thread}`);
  const connect = () => Promise.all((["2.x", "2.x over SSE"] as const).map((kind) => connectMcp(bus.url, { kind })));
  const shown = (text: string) => page.locator("article", { hasText: text }).first().waitFor({ timeout: 120_000 });
  const answers: string[] = [];
  const newAnswer = (id: string) => answers[answers.push(`Answer ${answers.length + 1} of ${id}.`) - 1]!;

  async function write(text: string) {
    await page.getByLabel("Message", { exact: true }).fill(text);
    await page.getByLabel("Message", { exact: true }).press("Enter");
  }

  let clients = await connect();
  const tokens: string[] = [];
  for (const client of clients) tokens.push((await client.join({ thread_id: thread.thread })).reply_token);

  async function mcpAgentAsks(at: number, { id, toSay }: Teammate) {
    const call = async (tool: string, args: object) => {
      const reply = await clients[at]!.json(tool, { reply_token: tokens[at], ...args });
      tokens[at] = reply.reply_token;
      return reply;
    };
    const answer = newAnswer(id);
    const post = { content: `@${id} ${toSay(answer)}` };
    if ((await call("msg_post", post)).error) expect((await call("msg_post", post)).error).toBeUndefined();
    const heard = ({ messages }: any) => messages.some(({ content }: any) => content.includes(answer));
    await until(async () => heard(await call("msg_wait", { return_format: "json" })), 120_000);
    await shown(answer);
  }

  async function round(name: string) {
    for (const teammate of teammates) {
      const { id, toSay } = teammate;
      const answer = newAnswer(id);
      const file = `${name}-${id}.txt`;
      await write(`@${id} ${toSay(answer, `touch ${file}`)}`);
      const decision = await until(async () => (await thread.decisions())[0], 120_000);
      const allow = page.getByRole("button", {
        name: decision.options.find(({ kind }: any) => kind === "allow_once").label,
        exact: true,
      });
      await allow.waitFor();
      expect(await page.getByText(`touch ${file}`).count()).toBeGreaterThan(0);
      expect(existsSync(join(workspace, file))).toBe(false);
      await allow.click();
      await shown(answer);
      expect(existsSync(join(workspace, file))).toBe(true);
      for (const at of clients.keys()) await mcpAgentAsks(at, teammate);
    }
    await thread.settled();
  }

  await round("before");
  await Promise.all(clients.map(({ client }) => client.close()));
  await bus.restart();
  clients = await connect();
  await round("after");

  // Each answer is there once: the history that a loaded session replays is not posted again.
  const said = (await thread.messages()).flatMap(({ content }) => content.match(/Answer \d+ of \w+\./g) ?? []);
  expect(said).toEqual(answers);
  expect((await thread.turns()).map(({ status }) => status)).toEqual(answers.map(() => "completed"));
}
