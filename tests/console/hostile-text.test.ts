import { expect } from "bun:test";
import { useBrowser } from "../support/browser.ts";
import { cleanUp } from "../support/cleanup.ts";
import { connectMcp } from "../support/mcp.ts";
import { script } from "../support/scripted-agent.ts";
import { startTeam } from "../support/team.ts";
import { button, message, sidebar } from "./page.ts";

const { test, open } = useBrowser();

// The policy is a second line of defence, so the first must hold without it.
test.each([false, true])("text stays text, and loads nothing (policy bypassed: %p)", async (bypassCSP) => {
  const requests: string[] = [];
  const elsewhere = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) => new Response(String(requests.push(url))),
  });
  cleanUp(() => elsewhere.stop(true));
  const remote = `${elsewhere.url}x.png`;
  const markup = `<img src=${remote} onerror=alert(1)>`;

  const team = await startTeam({}, { topic: markup });
  const page = await open(team.bus, `/threads/${team.thread}`, { bypassCSP });
  page.on("dialog", (alert) => requests.push(alert.message()));
  const diagram = (source: string) => `\`\`\`mermaid\n${source}\n\`\`\``;
  const content = [
    `needle ${markup} <script>alert(1)</script>`,
    `<style>body{background:url(${remote})}</style><iframe src="${remote}"></iframe>`,
    `![picture](${remote}) ![protocol-relative](${remote.slice(5)}) ![route](/api/log)`,
    "[script](javascript:alert(1)) [entity](java&#115;cript:alert(1)) [data](data:text/html,x) ",
    `[protocol-relative](${remote.slice(5)})`,
    `\`\`\`html\n${markup}\n\`\`\``,
    `\`\`\`${markup}\nx\n\`\`\``,
    diagram(`flowchart LR\nA["${markup}"] --> B@{ img: "${remote}" }\nclick A "javascript:alert(1)"`),
    diagram(
      `%%{init: {"securityLevel": "loose", "themeCSS": "svg{background:url(${remote})}"}}%%\nflowchart LR\nA --> B`,
    ),
  ].join("\n\n");
  const images = [{ url: remote, name: markup, type: "image" }];
  await team.bus.guest.post(`${team.path}/messages`, { author: markup, content, images });
  await team.bus.guest.post(`${team.path}/messages`, { content: `${">".repeat(5000)} deep` });
  await team.bus.guest.post(`/api/messages/${team.thread}.1/reactions`, { reaction: "<img src=x>", agent_id: markup });
  await (await connectMcp(team.bus.url)).join({
    thread_id: team.thread,
    ide: markup,
    model: markup,
    display_name: markup,
  });
  const call = { title: markup, kind: "execute", command: markup, output: markup };
  await team.seat("ann", {}, { role: markup });
  await team.post(script({ think: markup }, { plan: [{ content: markup }] }, { ask: call }));

  await page.locator(".decision").getByText(markup).first().waitFor();
  await message(page, "deep").waitFor();
  await page.locator(".hljs-tag").waitFor();
  await page
    .getByAltText("Diagram")
    .nth(1)
    .evaluate((image: HTMLImageElement) => image.decode());
  await button(page, /Thinking/).click();
  await sidebar(page).getByText(markup).waitFor();
  expect(await page.getByRole("heading", { level: 1 }).textContent()).toBe(markup);
  expect(await message(page, "needle").textContent()).toContain("<script>alert(1)</script>");
  const links = await page.locator(".markdown a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  expect(links.filter((href) => !href?.startsWith(elsewhere.url.href))).toEqual([]);
  const foreign = page.locator("body :is(script, style, iframe, [onerror], img:not([src^='data:']))");
  expect(await foreign.count()).toBe(0);

  await page.goto(`${team.bus.url}/search?q=needle`);
  expect(await page.locator(".hits").textContent()).toContain(`needle ${markup}`);
  expect([await foreign.count(), requests]).toEqual([0, []]);
});
