import { expect } from "bun:test";
import { seriousViolations, useBrowser } from "../support/browser.ts";
import { script } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";
import { button, composer, dialog } from "./page.ts";

const { test, open } = useBrowser();

test.each([
  ["light", 1360],
  ["dark", 1360],
  ["light", 390],
] as const)("no screen has a serious axe finding or overflows: %s, %i px", async (colorScheme, width) => {
  const team = await startTeam({}, { topic: "A topic that is long enough not to fit on a telephone's screen" });
  const diff = { path: "a.ts", oldText: "let a = 1;\n", newText: "let a = 2;\n" };
  const answer =
    "# Title\n\n[link](/threads/a) @ann\n\n- [x] done\n\n| a |\n|---|\n| b |\n\n```ts\nconst a = f('b', 1); // c\n```";
  await team.seat("ann", {
    options: "config",
    steps: [{ plan: [{ content: "Edit" }] }, { tool: { title: "Edit a.ts", diff } }, { say: answer }],
  });
  await team.say("Go");
  await team.post(script({ think: "Hm" }, { ask: { kind: "execute", command: "make" } }));
  const page = await open(team.bus, `/threads/${team.thread}`, { colorScheme, viewport: { width, height: 900 } });
  async function check(screen: string) {
    const overflow = await page.evaluate(() =>
      [...document.querySelectorAll("main, .page-scroll, .conversation-scroll, .dialog-body")].some(
        (box) => box.scrollWidth > box.clientWidth,
      ),
    );
    expect([screen, overflow, await seriousViolations(page)]).toEqual([screen, false, []]);
  }

  await button(page, "Allow").waitFor();
  await button(page, /Worked for .* tool call/)
    .first()
    .click();
  await button(page, /Edit a.ts/).click();
  await page.locator(".added").waitFor();
  await page.locator(".hljs-keyword").waitFor();
  await check("thread");
  await composer(page).fill("@");
  await check("suggestions");
  if (width < 800) await button(page, "Participants").click();
  await button(page, "Actions for ann").click();
  await check("menu");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+k");
  await dialog(page).waitFor();
  await check("palette");

  const screens = {
    "/new": "First message",
    "/": "Recent threads",
    "/needs-you": "make",
    "/search?q=title": "done",
    "/settings/general": "Teamwork",
    "/settings/templates": "Brainstorm",
    "/log": "Running for",
  };
  for (const [path, text] of Object.entries(screens)) {
    await page.goto(team.bus.url + path);
    await page.getByText(text).first().waitFor();
    await check(path);
  }
});
