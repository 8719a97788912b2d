import { expect, test } from "bun:test";
import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Page } from "playwright-core";
import { findLocalBus } from "../../src/cli/local-bus.ts";
import { homeAt, readOperatorToken } from "../../src/home.ts";
import { cleanEnv, scratch } from "../support/bus.ts";
import { findChromium, launchChromium } from "../support/chromium.ts";
import { cleanUp } from "../support/cleanup.ts";
import { runParley } from "../support/executable.ts";
import { rest, until } from "../support/rest.ts";
import { script, scriptedAgent } from "../support/scripted-agent.ts";
import { ROOT } from "./main-job.ts";

// Needs Chromium, and code-server on PATH. It leaves a screenshot in dist/vscode.png.

const SETTINGS = {
  "security.workspace.trust.enabled": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "extensions.autoCheckUpdates": false,
};

/** VS Code with the packaged extension, served on loopback. */
async function startEditor() {
  await Bun.$`${process.execPath} run build:vscode`.cwd(ROOT).quiet();
  const folder = scratch();
  // conda-forge's launcher must be run by its real path, and starts no extension unless the Node beside it comes first.
  const launcher = realpathSync(Bun.which("code-server") ?? "code-server");
  const env = cleanEnv(folder, {
    PARLEY_PORT: "0",
    EXTENSIONS_GALLERY: "{}",
    PATH: `${dirname(launcher)}:${process.env.PATH}`,
  });
  const program = [
    launcher,
    "--user-data-dir",
    join(folder, "data"),
    "--extensions-dir",
    join(folder, "extensions"),
    "--disable-telemetry",
    "--disable-update-check",
  ];
  await Bun.write(join(folder, "data/User/settings.json"), JSON.stringify(SETTINGS));
  const vsix = join(ROOT, `dist/parley-${process.platform}-${process.arch}.vsix`);
  await Bun.$`${program} --install-extension ${vsix}`.env(env).quiet();

  cleanUp(() => runParley(["stop"], { env }));
  const log = Bun.file(join(folder, "log"));
  const server = Bun.spawn([...program, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
    env,
    stdout: log,
    stderr: "ignore",
    detached: true,
  });
  cleanUp(async () => {
    process.kill(-server.pid, "SIGKILL");
    await server.exited;
  });
  const [url] = await until(async () => (await Bun.file(log.name!).text()).match(/http:\/\/127\.0\.0\.1:\d+/));
  const browser = await launchChromium(findChromium()!);
  cleanUp(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1400, height: 860 } });
  context.setDefaultTimeout(90_000);

  async function openWindow(name: string) {
    const workspace = join(folder, name);
    mkdirSync(workspace);
    const page = await context.newPage();
    await page.goto(`${url}/?folder=${workspace}`);
    await page.locator(".statusbar .codicon-comment-discussion").waitFor();
    return { page, workspace };
  }
  return { env, home: homeAt(env.PARLEY_HOME!), context, openWindow };
}

async function command(page: Page, title: string) {
  await page.locator(".command-center").click();
  await page.locator(".quick-input-box input").fill(`>${title}`);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: title }).first().click();
}

test("in VS Code, the extension starts a bus, shows a thread, posts, counts a decision and restarts", async () => {
  const { env, home, context, openWindow } = await startEditor();
  const { page, workspace } = await openWindow("project");
  const first = findLocalBus(home)!;
  const operator = rest(first.url, readOperatorToken(home));
  await operator.post("/api/adapters", scriptedAgent({ name: "alice" }).adapter);
  const { id } = await operator.post("/api/threads", { topic: "Fix <b>the</b> cache", workspace });
  const chat = page.frameLocator("iframe.webview").frameLocator("#active-frame").frameLocator("iframe");
  const composer = chat.getByRole("textbox", { name: "Message" }).or(chat.getByRole("combobox", { name: "Message" }));

  await page.locator('.activitybar a[aria-label^="Parley"]').click();
  await page.getByRole("treeitem", { name: "alice" }).waitFor();
  await page.getByRole("treeitem", { name: "Fix <b>the</b> cache" }).click();
  await composer.fill(`@alice run the tests ${script({ ask: { command: "bun test" } }, { say: "All green" })}`);
  await composer.press("Enter");
  await page.locator(".statusbar").getByText("Parley: 1 needs you").waitFor();
  expect(await operator.get(`/api/threads/${id}/messages`)).toMatchObject([{ author_kind: "operator" }]);
  await chat.getByText("bun test").first().waitFor();
  await page.screenshot({ path: join(ROOT, "dist/vscode.png") });
  await operator.post(`/api/threads/${id}/stop`);

  await command(page, "Parley: New Thread");
  await until(async () =>
    (await chat.locator("input").evaluateAll((all) => all.map((each: any) => each.value))).includes(workspace),
  );

  await command(page, "MCP: List Servers");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: "Parley" }).first().waitFor();
  await page.keyboard.press("Escape");

  await command(page, "Parley: Configure Cursor");
  const cursor = Bun.file(join(env.HOME!, ".cursor/mcp.json"));
  await page.getByText(cursor.name!).first().waitFor();
  expect((await cursor.json()).mcpServers.parley.url).toBe(`${first.url}/mcp`);

  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await command(page, "Parley: Open Web Console");
  await page.getByText("on the clipboard").first().waitFor();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  const web = await context.newPage();
  await web.goto(link);
  await web.waitForFunction(() => localStorage.getItem("parley.token"));
  await web.close();

  const other = await openWindow("other");
  expect(findLocalBus(home)).toEqual(first);
  await command(other.page, "Parley: Restart the Bus");
  const second = await until(() => (findLocalBus(home)?.pid === first.pid ? undefined : findLocalBus(home)));
  await other.page.close();
  await command(page, "Parley: Show Server Log");
  await page.locator(".panel .view-line", { hasText: second.url }).first().waitFor();
  await page.getByRole("treeitem", { name: "Fix <b>the</b> cache" }).click();
  await chat.locator("article", { hasText: "run the tests" }).first().waitFor();
}, 900_000);
