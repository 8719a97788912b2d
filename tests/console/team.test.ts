import { expect } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { seriousViolations, useBrowser } from "../support/browser.ts";
import { startBus } from "../support/bus.ts";
import { connectMcp } from "../support/mcp.ts";
import { until } from "../support/rest.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";
import { inThread, startTeam } from "../support/team.ts";
import { button, choose, decisionsReady, dialog, field, message, panel, send, sidebar, untilTitle } from "./page.ts";

const { test, open } = useBrowser();

test("from the first screen: pick an agent and a folder, save the team, and get an answer", async () => {
  const bus = await startBus();
  const workspace = join(bus.env.HOME!, "shop");
  mkdirSync(workspace);
  for (const name of ["ann", "bob"]) await bus.operator.post("/api/adapters", scriptedAgent({ name }).adapter);
  const page = await open(bus);
  await page.getByText(`${bus.url}/mcp`).waitFor();
  await button(page, /@ann/).click();
  await field(page, "First message").fill("Fix the cart\nIt is slow.");
  await button(page, "Browse").click();
  await button(dialog(page), "shop").click();
  await button(page, "Add bob").click();
  await field(page.getByRole("group", { name: "bob" }), "Role").fill("Review");
  await button(page, "Save this team as a template").click();
  await field(page, "Name").fill("My pair");
  await button(page, "Save").click();
  await button(page, "Start").click();
  await message(page, "Hello from ann").waitFor();

  await page.goto(`${bus.url}/settings/templates`);
  await button(page.getByRole("listitem").filter({ hasText: "My pair" }), "Use").click();
  await page.getByRole("group", { name: "bob" }).waitFor();
  await button(page, "Start").click();
  await panel(page).getByText("Review").waitFor();

  const { threads } = await bus.operator.get("/api/threads");
  expect(threads).toMatchObject([{ template_id: "my-pair" }, { topic: "Fix the cart", workspace }]);
  for (const { id } of threads) {
    expect(await bus.operator.get(`/api/threads/${id}/seats`)).toMatchObject([
      { handle: "ann" },
      { handle: "bob", role: "Review" },
    ]);
  }
});

test("a turn streams in its card, survives a reload, and folds to one line", async () => {
  const team = await startTeam();
  const diff = { path: "a.ts", oldText: "let a = 1;\n", newText: "let a = 2;\n" };
  const ann = await team.seat("ann", {
    steps: [
      { think: "Pondering" },
      { plan: [{ content: "Change a", status: "in_progress" }] },
      { tool: { title: "Edit a.ts", kind: "edit", diff, output: "```console\nSaved\n```" } },
      { usage: { used: 50, size: 200, cost: { amount: 0.5, currency: "USD" } } },
      { stderr: "a warning\n" },
      { say: "One\n\nTwo\n\nThree\n\nFirst **ha" },
      { wait: "more" },
      { say: "lf**, then the rest" },
      { wait: "end" },
    ],
  });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await send(page, "Go");
  const live = page.locator("article[aria-busy]");
  await live.getByText("First **ha").waitFor();
  await sidebar(page).getByRole("img", { name: "Working" }).waitFor();
  await page.reload();
  for (const text of ["Pondering", "Change a", "25% context"]) await live.getByText(text).waitFor();
  await ann.release("more");
  await live.getByText("then the rest").waitFor();
  expect(await live.locator(".markdown p").allTextContents()).toEqual([
    "One",
    "Two",
    "Three",
    "First half, then the rest",
  ]);

  await ann.release("end");
  await button(page, /Worked for .*1 tool call/).click();
  await button(page, /Edit a.ts/).click();
  expect(await page.locator(".added span").textContent()).toBe("let a = 2;");
  expect(await page.locator(".output pre").textContent()).toBe("Saved");
  await panel(page)
    .getByText(/1 turn · .* \$0.50/)
    .first()
    .waitFor();
  await button(page, "stderr").click();
  await dialog(page).getByText("a warning").waitFor();
  await page.getByRole("tab", { name: "Transcript" }).click();
  await dialog(page).getByText('"k":"turn_end"').waitFor();
});

test("decisions of all threads are counted in the title and answered by keyboard", async () => {
  const team = await startTeam();
  await team.seat("ann", { steps: [{ ask: { kind: "execute", command: "rm -r \u202ebuild" } }] });
  const other = inThread(team.operator, await team.bus.thread({ workspace: team.workspace }));
  const questions = [{ question: "Which one?", options: [{ label: "Red" }, { label: "Blue" }] }];
  await other.seat("bob", { steps: [{ mcp: "ask_user_question", args: { questions } }] });
  const page = await open(team.bus);
  await team.post("Go");
  await untilTitle(page, "(1) Home · Parley");
  await other.post("Go");
  await untilTitle(page, "(2) Home · Parley");

  await page.keyboard.press("n");
  await page.locator(".decision:focus").getByText("rm -r \\u{202e}build").waitFor();
  await page.getByRole("radio", { name: "Blue" }).waitFor();
  await decisionsReady(page);
  await page.keyboard.press("1");
  await page.locator(".decision:focus").getByRole("radio", { name: "Blue" }).waitFor();
  await decisionsReady(page);
  for (const key of ["2", "Enter"]) await page.keyboard.press(key);
  await untilTitle(page, "Needs you · Parley");
  await Promise.all([team.settled(), other.settled()]);
  expect((await team.messages()).at(-1).content).toBe("allowed");
  expect((await other.messages()).at(-1).content).toContain("Blue");
});

test("a decision notifies a person who is in another window", async () => {
  const team = await startTeam();
  await team.seat("ann", { steps: [{ ask: { title: "Run ls", kind: "execute", command: "ls" } }] });
  const page = await open(team.bus, "/needs-you", { permissions: ["notifications"] });
  await button(page, "Notify me").click();
  await page.evaluate(() => {
    document.hasFocus = () => false;
    window.Notification = new Proxy(Notification, {
      construct: (real, [title, options]) => Object.assign(window, { notice: new real(title, options) }).notice,
    });
  });
  await team.post("Go");
  expect(await until(() => page.evaluate(() => (window as any).notice?.body))).toContain("Run ls");
});

test("a failed turn shows why and is retried, and Stop all ends a running one", async () => {
  const team = await startTeam();
  await team.seat("ann", {
    turns: [[{ stderr: "out of cheese\n" }, { crash: 3 }], [{ say: "Better" }], [{ hang: true }]],
  });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await send(page, "Go");
  await message(page, "out of cheese").waitFor();
  await button(page, "Retry").click();
  await message(page, "Better").waitFor();
  expect(await button(page, "Retry").count()).toBe(0);
  await send(page, "Again");
  await page.locator("article[aria-busy]").waitFor();
  await button(page, "Stop all").click();
  await panel(page).getByText("Stopped").waitFor();
  expect((await team.turns()).map(({ status }) => status)).toEqual(["failed", "completed", "cancelled"]);
});

test("the panel adds, changes and removes a seat, and sets a budget", async () => {
  const team = await startTeam();
  await team.adapter("ann", { options: "config" });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await button(page, "Add an agent").click();
  await button(page, "Add ann").click();
  await button(page, "Add").click();
  await choose(page, "Permissions: Edit workspace", "Read only");
  await team.say("Hello");
  await choose(page, /model: small/i, "large");
  await button(page, /model: large/i).waitFor();
  expect((await team.operator.get(`${team.path}/seats`))[0].permissions).toBe("read-only");

  await button(page, "Set a budget").click();
  await field(page, "Turns").fill("1");
  await button(page, "Save").click();
  await panel(page).getByText("1 / 1").waitFor();
  await choose(page, "Actions for ann", "Remove");
  await button(dialog(page), "Remove").click();
  await panel(page).getByText("No agent has joined yet.").waitFor();
});

test("an MCP agent shows as waiting, has claims, and can be made administrator and kicked", async () => {
  const team = await startTeam();
  const page = await open(team.bus, `/threads/${team.thread}`);
  const mcp = await connectMcp(team.bus.url);
  const agent = await mcp.join({ thread_id: team.thread, ide: "Cursor" });
  await mcp.json("files_claim", { reply_token: agent.reply_token, paths: ["src/**"] });
  await button(page, "Release src/**").click();
  await panel(page).getByText("Claimed files").waitFor({ state: "detached" });

  const waiting = agent.wait();
  await panel(page).getByText("Waiting").waitFor();
  await choose(page, "Actions for cursor", "Make administrator");
  expect((await waiting).messages[0].content).toContain("you are now the administrator");
  await panel(page).getByText("Admin", { exact: true }).waitFor();
  await choose(page, "Actions for cursor", "Kick");
  await panel(page).getByText("Offline").waitFor();
});

test("a delegated task is nested under its thread, which shows its decisions", async () => {
  const team = await startTeam({ delegation: true });
  await team.adapter("bob", { steps: [{ ask: { kind: "execute", command: "make" } }] });
  await team.seat("ann", { turns: [[{ mcp: "delegate_to_agent", args: { agent_type: "bob", task: "Build it" } }]] });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await send(page, "Go");
  await page
    .locator(".decision")
    .getByRole("link", { name: /Build it/ })
    .waitFor();
  const depths = await sidebar(page)
    .getByRole("link")
    .evaluateAll((links) => links.map((link) => link.style.getPropertyValue("--depth")));
  expect(depths).toEqual(["0", "1"]);
  await button(page, "Allow").click();
  await panel(page)
    .getByRole("link", { name: /Build it/ })
    .click();
  await message(page, "allowed").waitFor();
  await button(page, "Go to the parent thread").waitFor();
});

test("a worktree's changes are shown, handed back on a conflict, merged and discarded", async () => {
  const team = await startTeam();
  const file = Bun.file(join(team.workspace, "a.txt"));
  await Bun.write(file, "base\n");
  await Bun.$`git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm base`.cwd(
    team.workspace,
  );
  const saving = (content: string) => ({ steps: [{ save: "a.txt", content }, { say: "Saved" }] });
  await team.seat("ann", saving("from ann\n"), { worktree: true });
  const bob = await team.seat("bob", saving("from bob\n"), { worktree: true });
  await team.say("@all go");
  const page = await open(team.bus, `/threads/${team.thread}`);

  await button(page, "Review changes of ann").click();
  expect(await dialog(page).locator(".added span").textContent()).toBe("from ann");
  await button(page, "Merge").click();
  await panel(page).getByText("Merged").waitFor();
  expect(await seriousViolations(page)).toEqual([]);

  await button(page, "Review changes of bob").click();
  await button(page, "Merge").click();
  await dialog(page).getByText("both sides changed a.txt").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, "Hand back").click();
  await until(() => bob.prompts()[1]?.includes("a.txt"));
  await team.settled();

  await button(page, "Review changes of bob").click();
  await button(page, "Discard").click();
  await button(page.getByRole("dialog", { name: "Discard these changes?" }), "Discard").click();
  await panel(page).getByText("Discarded").waitFor();
  expect(await file.text()).toBe("from ann\n");
});

test("an agent that has no folder asks for one, which is picked in the decision", async () => {
  const team = await startTeam({}, { workspace: undefined });
  await team.adapter("ann", { steps: [{ echo: "cwd" }] });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await send(page, "@ann where are you?");
  await button(page, "Use this folder").click();
  await page.locator(".decision").getByRole("alert").waitFor();
  mkdirSync(join(team.workspace, "shop"));
  await field(page, "Folder").fill(join(team.workspace, "sh"));
  await button(page, "Browse").click();
  await button(page, "shop").click();
  await button(page, "Use this folder").click();
  await message(page, join(team.workspace, "shop")).waitFor();
});

test("a decision shows its diff even when the worker that compares texts cannot be loaded", async () => {
  const team = await startTeam();
  const diff = { path: "/elsewhere/a.txt", oldText: "before", newText: "after" };
  await team.seat("ann", { steps: [{ ask: { kind: "edit", diff } }] });
  const page = await open(team.bus, `/threads/${team.thread}`);
  await page.context().route("**/worker-*", (route) => route.fulfill({ status: 404 }));
  await send(page, "Go");
  expect(await page.locator(".decision .added span").textContent()).toBe("after");
});

test("a crowded thread shows its seats and those online first, and the rest when asked", async () => {
  const team = await startTeam();
  await team.seat("ann");
  const mcp = await connectMcp(team.bus.url);
  await mcp.join({ thread_id: team.thread, ide: "present" });
  for (let count = 0; count < 20; count++) {
    await team.operator.post(
      `/api/agents/${(await mcp.join({ thread_id: team.thread, ide: `gone${count}` })).id}/kick`,
    );
  }
  const page = await open(team.bus, `/threads/${team.thread}`);
  const more = button(panel(page), "Show 9 more");
  await more.waitFor();
  expect(await panel(page).innerText()).toMatch(/ann.*present.*gone9.*gone19/s);
  await more.click();
  await panel(page).getByText("gone0", { exact: true }).first().waitFor();
});
