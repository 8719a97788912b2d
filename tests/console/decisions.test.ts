import { expect } from "bun:test";
import type { Page } from "playwright-core";
import { useBrowser } from "../support/browser.ts";
import { startTeam } from "../support/team.ts";
import { button, composer, decisionsReady, message } from "./page.ts";

const { test, open } = useBrowser();

const asking = (command: string) => ({ steps: [{ ask: { title: command, kind: "execute", command } }] });

/** The options that the page has sent, in order. */
function answersOf(page: Page): string[] {
  const options: string[] = [];
  page.on("request", (sent) => /decisions\//.test(sent.url()) && options.push(sent.postDataJSON().option));
  return options;
}

test("a click or a digit that meets a decision as it appears answers nothing", async () => {
  const team = await startTeam();
  await team.seat("ann", asking("ls"));
  await team.seat("bob", asking("make clean"));
  await team.post("@ann go");
  const page = await open(team.bus, `/threads/${team.thread}`);
  const answers = answersOf(page);
  await decisionsReady(page);
  await page.evaluate(() => {
    const watcher = new MutationObserver(() => {
      const card = document.querySelectorAll(".decision")[1];
      if (!card) return;
      watcher.disconnect();
      card.querySelector<HTMLElement>(".urgent")!.click();
      card.dispatchEvent(new KeyboardEvent("keydown", { key: "1" }));
    });
    watcher.observe(document.body, { childList: true, subtree: true });
  });
  await team.post("@bob go");
  await button(page.getByRole("region", { name: /make clean/ }), "Reject").click();
  await message(page, "rejected").waitFor();
  expect(answers).toEqual(["no"]);

  await composer(page).and(page.locator(":focus")).waitFor();
  await decisionsReady(page);
  for (const key of ["Escape", "d", "1"]) await page.keyboard.press(key);
  await message(page, "allowed").waitFor();
  await composer(page).and(page.locator(":focus")).waitFor();
});

test.each(["add 1 test and 3 docs", "do 1 thing"])("%p typed outside the box answers nothing", async (words) => {
  const team = await startTeam();
  await team.seat("ann", asking("ls"));
  await team.post("Go");
  const page = await open(team.bus, `/threads/${team.thread}`);
  const answers = answersOf(page);
  await decisionsReady(page);
  await composer(page).press("Escape");
  await page.evaluate((keys) => {
    for (const key of keys) document.activeElement!.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }, words);
  await button(page, "Reject").click();
  await message(page, "rejected").waitFor();
  expect(answers).toEqual(["no"]);
});

test("digits pick the choices of one question after another, and Enter answers", async () => {
  const team = await startTeam();
  const questions = [
    { question: "Which currency?", options: ["Euro", "Yen"] },
    { question: "Which tests?", multiSelect: true, options: ["Unit", "Browser", "Load"] },
  ];
  await team.seat("ann", { steps: [{ mcp: "ask_user_question", args: { questions } }] });
  await team.post("Go");
  const page = await open(team.bus, "/needs-you");
  await page.locator(".decision:focus").getByText("Yen").waitFor();
  await decisionsReady(page);
  for (const key of ["2", "1", "3", "Enter"]) await page.keyboard.press(key);
  await team.settled();
  const { content } = (await team.messages()).at(-1);
  expect(content.match(/Euro|Yen|Unit|Browser|Load/g)).toEqual(["Yen", "Unit", "Load"]);
});
