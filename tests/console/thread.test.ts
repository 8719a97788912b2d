import { expect } from "bun:test";
import type { Page } from "playwright-core";
import { useBrowser } from "../support/browser.ts";
import { until } from "../support/rest.ts";
import { startTeam, type TestTeam } from "../support/team.ts";
import { button, choose, composer, dialog, field, message, send, shownSeqs, sidebar } from "./page.ts";

const { test, open } = useBrowser();

function fill({ bus: { app }, thread }: TestTeam, count: number) {
  return app.store.write(() => {
    const record = app.bus.threads.get(thread);
    for (let seq = 1; seq <= count; seq++) {
      app.bus.messages.record(record, {
        authorKind: "mcp",
        authorId: null,
        author: "earlier",
        content: `Message n${seq}x`,
      });
    }
  });
}

const scroll = (page: Page, to: number) =>
  page.locator(".conversation-scroll").evaluate((box, top) => box.scrollTo(0, top), to);
const topOf = async (page: Page, seq: number) => (await page.locator(`[data-seq="${seq}"]`).boundingBox())!.y;
const isOnScreen = async (page: Page, seq: number) => Math.abs((await topOf(page, seq)) - 400) < 350;

test("Markdown has tables, highlighted code to copy, coloured diffs and diagrams", async () => {
  const team = await startTeam();
  const fenced = (language: string, code: string) => `\`\`\`${language}\n${code}\n\`\`\``;
  const blocks = [
    fenced("ts", "const a = b < c;"),
    fenced("diff", "-old\n+new"),
    fenced("mermaid", "flowchart LR\nA --> B"),
    fenced("mermaid", "nonsense"),
  ];
  await team.post(["| a | b |\n|---|---|\n| Q&amp;A | `x &amp; y` |", "Array<string>", ...blocks].join("\n\n"));
  const page = await open(team.bus, `/threads/${team.thread}`, { permissions: ["clipboard-read", "clipboard-write"] });
  expect(await page.locator(".hljs-keyword").textContent()).toBe("const");
  expect(await page.locator(".hljs-addition").textContent()).toBe("+new");
  expect(await page.getByRole("cell").allTextContents()).toEqual(["Q&A", "x &amp; y"]);
  await page.getByText("Array<string>").waitFor();
  await page.getByText("nonsense", { exact: true }).waitFor();
  await page.getByAltText("Diagram").evaluate((image: HTMLImageElement) => image.decode());
  await button(page, "Copy").first().click();
  await button(page, "Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("const a = b < c;");
});

test("a message can be answered, reacted to and edited, and shows its history", async () => {
  const team = await startTeam();
  await team.bus.guest.post(`${team.path}/messages`, { author: "operator", content: "Ship it?" });
  const page = await open(team.bus, `/threads/${team.thread}`);
  const first = page.locator('[data-seq="1"]');
  await first.getByText("Guest").waitFor();
  await choose(first, "React", "👍");
  await button(first, "👍 1").click();
  await button(first, "👍 1").waitFor({ state: "detached" });

  await button(first, "Reply").click();
  await send(page, "On Monday");
  const reply = page.locator('[data-seq="2"]');
  await reply.getByRole("link", { name: /Ship it/ }).waitFor();
  await choose(reply, "More actions", "Edit");
  await field(page, "Edited text").fill("On Tuesday");
  await page.keyboard.press("Control+Enter");
  await button(reply, "edited").click();
  await dialog(page).locator(".removed").getByText("Monday").waitFor();
  expect((await team.messages())[1]).toMatchObject({ content: "On Tuesday", reply_to_msg_id: `${team.thread}.1` });
});

test("a long thread opens at its end, pages both ways with few elements, and holds its place", async () => {
  const team = await startTeam();
  await fill(team, 2000);
  const page = await open(team.bus, `/threads/${team.thread}`);
  await until(() => isOnScreen(page, 2000));

  const pageUntil = (top: number, isThere: (seqs: number[]) => boolean) =>
    until(async () => {
      await scroll(page, top);
      const seqs = await shownSeqs(page);
      expect(seqs.length).toBeLessThanOrEqual(150);
      expect(seqs).toEqual(seqs.map((_, at) => seqs[0]! + at));
      return isThere(seqs);
    });
  await pageUntil(0, (seqs) => seqs[0]! < 1650);
  await pageUntil(1e6, (seqs) => seqs.includes(2000));

  await page.goto(`${team.bus.url}/threads/${team.thread}/1990`);
  await message(page, "n1975x").waitFor();
  const before = await topOf(page, 1990);
  await team.operator.put(`/api/messages/${team.thread}.1980`, { content: "Taller\n\n".repeat(20) });
  await team.post("Newer");
  await message(page, "Newer").waitFor();
  await message(page, "Taller").waitFor();
  expect(await topOf(page, 1990)).toBeCloseTo(before, -0.5);

  await button(page, "Latest").click();
  await team.post("Newest");
  await until(() => isOnScreen(page, 2002));
});

test("search jumps to a hit far back in a thread", async () => {
  const team = await startTeam();
  await fill(team, 500);
  const page = await open(team.bus, "/search");
  await page.getByRole("searchbox", { name: "Search messages" }).fill("n123x");
  expect(await page.locator("mark").textContent()).toBe("n123x");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await until(() => isOnScreen(page, 123));
  expect(page.url()).toEndWith(`/threads/${team.thread}/123`);
  await send(page, "Back at the end");
  await until(() => isOnScreen(page, 501));
});

test("a message of 1 MiB shows its start, and more when asked", async () => {
  const team = await startTeam();
  const page = await open(team.bus, `/threads/${team.thread}`);
  await composer(page).waitFor();
  await team.post(`${"word ".repeat(19)}end\n\n`.repeat(10_000));
  await button(page, "Show more (984,000 characters)").click();
  await button(page, "Show more (936,000 characters)").waitFor();
  expect(await page.locator(".markdown p").count()).toBe(640);
});

test("the sidebar counts what is unread, filters, and reaches threads beyond its first page", async () => {
  const team = await startTeam({}, { topic: "The oldest" });
  const { bus, store } = team.bus.app;
  await store.write(() => Array.from({ length: 150 }, (_, number) => bus.threads.insert({ topic: `Other ${number}` })));
  const page = await open(team.bus);
  const oldest = sidebar(page).getByRole("link", { name: /The oldest/ });
  await button(page, "Show older threads").waitFor();
  expect([await sidebar(page).getByRole("link").count(), await oldest.count()]).toEqual([100, 0]);
  await field(page, "Filter threads").fill("OLDEST");
  await oldest.waitFor();
  await field(page, "Filter threads").fill("");
  await button(page, "Show older threads").click();
  await oldest.waitFor();

  for (const content of ["One", "Two"]) await team.bus.guest.post(`${team.path}/messages`, { content });
  await oldest.getByTitle("Unread").getByText("2").waitFor();
  await store.write(() => Array.from({ length: 150 }, (_, number) => bus.threads.insert({ topic: `Newer ${number}` })));
  await choose(page, "Show: All threads", "Unread");
  await button(page, "Show older threads").waitFor({ state: "detached" });
  await until(async () => (await sidebar(page).getByRole("link").count()) === 1);
  await oldest.click();
  await until(async () => (await team.operator.get(team.path)).read_seq === 2);
});

test("a thread is renamed, exported, closed, archived, deleted, restored and erased", async () => {
  const team = await startTeam();
  await team.post("Hello");
  const page = await open(team.bus, `/threads/${team.thread}`);
  await choose(page, "Thread actions", "Thread settings");
  await field(page, "Topic").fill("Renamed");
  await field(page, "Prompt after (seconds)").fill("90");
  await button(page, "Save").click();
  await dialog(page).waitFor({ state: "detached" });
  expect((await team.operator.get(`${team.path}/settings`)).timeout_seconds).toBe(90);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    choose(page, "Thread actions", "Export as Markdown"),
  ]);
  expect(download.suggestedFilename()).toBe("Renamed.md");
  expect(await Bun.file(await download.path()).text()).toContain("Hello");

  await choose(page, "State: Discuss", "Closed");
  await field(page, "Summary").fill("All settled");
  await button(page, "Close thread").click();
  await page.locator(".summary").getByText("All settled").waitFor();
  await button(page, "Reopen").click();
  await choose(page, "Thread actions", "Archive");
  await sidebar(page).getByText("Renamed").waitFor({ state: "detached" });
  await choose(page, "Show: All threads", "Archived");
  await sidebar(page).getByText("Renamed").waitFor();

  await choose(page, "Thread actions", "Move to the trash");
  await button(page, "Undo").click();
  await message(page, "Hello").waitFor();
  await team.operator.delete(team.path);
  await button(page, "Open the trash").click();
  await button(page, "Delete for good").click();
  await button(dialog(page), "Delete for good").click();
  await page.getByText("The trash is empty").waitFor();
});
