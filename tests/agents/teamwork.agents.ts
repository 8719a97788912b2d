import { expect } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { checkoutAt } from "../sharing/repository.ts";
import { useBrowser } from "../support/browser.ts";
import { startExecutable } from "../support/executable.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { inThread } from "../support/team.ts";
import { useRealAgents } from "./agents.ts";

const setUp = useRealAgents();
const { test, open } = useBrowser();
const PATIENCE_MS = 180_000;

test("a lead delegates two tasks into worktrees, one asks, another agent reviews, and both are merged", async () => {
  const { model, env, workspace } = await setUp();
  const repo = checkoutAt(workspace);
  repo.git("init", "--quiet", "--initial-branch=main");
  repo.commit({ "README.md": "# Shop\n" });
  const bus = await startExecutable(["--delegation"], env);
  const team = inThread(bus.operator, await bus.thread({ topic: "Build the shop", workspace }));
  await bus.operator.post(`${team.path}/seats`, { adapter: "claude", handle: "lead" });
  await bus.operator.post(`${team.path}/seats`, { adapter: "opencode", handle: "reviewer", role: "Review branches." });
  const events = await bus.operator.events();

  /** The worktree's path is only known once the model is asked for this move. */
  const writeAs = (handle: string, name: string, content: string) => ({
    content,
    get write() {
      const made = events.seen.find(({ type, payload }) => type === "worktree.changed" && payload.handle === handle);
      return join(made!.payload.path, name);
    },
  });
  const finish = model.task({ say: "Both branches are ready to merge." });
  const review = model.task(
    { shell: "git log -p '--branches=parley/*' --not main", description: "Read both branches" },
    { say: ([log]) => `I read ${log?.match(/\+export const \w+/g)?.sort()}. ${finish}` },
  );
  const cart = model.task(writeAs("copilot", "cart.ts", "export const cart = [];\n"), {
    say: `The cart is written. ${model.task({ say: "One task is done." })}`,
  });
  const questions = [{ question: "Which currency?", options: ["Euro", "Yen"] }];
  const prices = model.task(
    { bus: "ask_user_question", args: { questions } },
    writeAs("codex", "prices.ts", "export const prices = {};\n"),
    {
      say: ([answer]) =>
        `Prices are in ${answer?.match(/Euro|Yen/)}. ${model.task({ say: `@reviewer your turn. ${review}` })}`,
    },
  );
  const delegate = (agent_type: string, task: string) => ({
    bus: "delegate_to_agent",
    args: { agent_type, task, worktree: true },
  });
  const lead = model.task(
    delegate("copilot", `Write the cart. ${cart}`),
    delegate("codex", `Write the prices. ${prices}`),
    {
      say: "I have delegated both.",
    },
  );
  const said = (text: string) =>
    until(async () => (await team.messages()).find(({ content }) => content.includes(text)), PATIENCE_MS);

  const page = await open(bus, `/threads/${team.thread}`);
  page.setDefaultTimeout(PATIENCE_MS);
  await page.getByRole("textbox", { name: "Message" }).fill(`Build the shop. ${lead}`);
  await page.keyboard.press("Enter");
  await said("One task is done.");

  await page.goto(`${bus.url}/needs-you`);
  await page.getByText("Yen", { exact: true }).click();
  await page.getByRole("button", { name: "Answer" }).click();
  await said("Prices are in Yen.");

  await page.goto(`${bus.url}/threads/${team.thread}`);
  await page.getByRole("button", { name: /^Allow once/ }).click();
  await said("I read +export const cart,+export const prices.");
  await said("Both branches are ready to merge.");
  await team.settled();
  expect(readdirSync(workspace).sort()).toEqual([".git", "README.md"]);

  for (const [handle, line] of Object.entries({ copilot: "export const cart", codex: "export const prices" })) {
    await page.getByRole("button", { name: `Review changes of ${handle}` }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText(line).waitFor();
    await dialog.getByRole("button", { name: "Merge", exact: true }).click();
    await dialog.waitFor({ state: "hidden" });
  }
  expect([repo.git("show", "main:cart.ts"), repo.read("prices.ts")]).toEqual([
    "export const cart = [];",
    "export const prices = {};\n",
  ]);
  expect([repo.git("status", "--porcelain"), repo.git("branch", "--list", "parley/*")]).toEqual(["", ""]);
  expect(readdirSync(bus.home.worktrees)).toEqual([]);
});

test("a task asks before a command, although its agent's defaults would let it run", async () => {
  const { model, env, workspace } = await setUp();
  const bus = await startExecutable(["--delegation"], env);
  const mcp = await connectMcp(bus.url);
  const { reply_token } = await mcp.join({ thread_id: await bus.thread({ workspace }) });
  const unasking = { codex: { mode: "agent" }, copilot: { allow_all: "on" }, gemini: { mode: "yolo" } };
  for (const [agent_type, defaults] of Object.entries(unasking)) {
    await bus.operator.patch(`/api/adapters/${agent_type}`, { defaults });
    const task = model.task({ shell: "touch ran", description: "Make a file" }, { say: "Done." });
    const { task_id } = await mcp.json("delegate_to_agent", { reply_token, agent_type, task });
    const { blocked_on } = await until(async () => {
      const [now] = (await mcp.json("get_delegation_status", { reply_token, task_ids: [task_id], wait_ms: 500 })).tasks;
      return (now.blocked_on || now.status !== "running") && now;
    }, PATIENCE_MS);
    expect([agent_type, blocked_on?.kind, readdirSync(workspace)]).toEqual([agent_type, "permission", []]);
    await mcp.json("cancel_delegation", { reply_token, task_id });
  }
});
