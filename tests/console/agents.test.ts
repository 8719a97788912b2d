import { expect, setDefaultTimeout } from "bun:test";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { PLATFORM } from "../../src/adapters/distribution.ts";
import { entry, folderWith, printing, skill, startShop, svg } from "../adapters/shelf.ts";
import { seriousViolations, useBrowser } from "../support/browser.ts";
import { until } from "../support/rest.ts";
import { scriptedAgent } from "../support/scripted-agent.ts";

const { test, open } = useBrowser();
setDefaultTimeout(120_000);

const exact = true;

test("the registry tab retries, searches and adds, and the agent is then installed and upgraded", async () => {
  const { bus, shelf } = await startShop();
  const page = await open(bus, "/settings/agents");
  const button = (name: string) => page.getByRole("button", { name, exact });
  await button("Add custom agent").click();
  await page.getByText("the server answered 404").waitFor();
  const build = { archive: shelf.put("/a", printing("a")), cmd: "a" };
  const acme = { distribution: { binary: { [PLATFORM]: build } }, icon: shelf.put("/acme.svg", svg()) };
  shelf.list(entry("acme", acme), entry("far", { distribution: { binary: { other: build } } }));
  await button("Retry").click();
  await page.getByText("No build available for this platform").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByRole("searchbox", { name: "Search the registry" }).fill("ACME");
  await page.getByText("The far agent").waitFor({ state: "detached" });
  await button("Add").click();
  await page.getByText("Added", { exact }).waitFor();
  await button("Close").first().click();

  await page.getByRole("link", { name: "The acme agent" }).click();
  await button("Install").click();
  await page.getByText("Remote: 1.0.0 · Local: 1.0.0").waitFor();
  shelf.list(entry("acme", { ...acme, version: "1.1.0" }));
  await page.reload();
  await button("Upgrade").click();
  await page.getByText("Remote: 1.1.0 · Local: 1.1.0").waitFor();
  await button("Uninstall").click();
  await page.getByText("Remote: 1.1.0 · Not installed").waitFor();
});

test("the manual tab explains bad input, and its agent is edited and removed", async () => {
  const { bus, operator } = await startShop();
  const page = await open(bus, "/settings/agents");
  const button = (name: string) => page.getByRole("button", { name, exact });
  await button("Add custom agent").click();
  await page.getByRole("tab", { name: "Manual" }).click();
  const json = page.getByLabel("Distribution (JSON)");
  await button("binary").click();
  expect(await json.inputValue()).toContain(PLATFORM);
  await json.fill("{ nope");
  await page.getByText("Not valid JSON").waitFor();
  await json.fill("{}");
  await page.getByText("No npx, uvx, or binary distribution found").waitFor();
  const distribution = { npx: { package: "a", env: { KEY: "secret-value" } }, uvx: { package: "a" } };
  await json.fill(JSON.stringify(entry("codex", { distribution })));
  await page.getByLabel("Launch via").selectOption("uvx");
  await page
    .getByLabel("Icon (optional)")
    .setInputFiles({ name: "a.svg", mimeType: "image/svg+xml", buffer: Buffer.from(svg()) });
  await button("Add agent").click();
  await page.getByRole("alert").getByText("taken by the built-in agent").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByLabel("Registry ID").fill("mine");
  await button("Add agent").click();

  await button("Edit agent").click();
  expect(await page.getByLabel("Registry ID").isDisabled()).toBe(true);
  expect(await json.inputValue()).not.toContain("secret-value");
  await page.getByLabel("Display name").fill("<b>Mine</b>");
  await page.getByRole("dialog").getByRole("button", { name: "Save changes" }).click();
  await page.getByRole("heading", { name: "<b>Mine</b>", exact }).waitFor();
  expect(await operator.get("/api/adapters/mine")).toMatchObject({ channel: "uvx", version: "1.0.0", icon_mono: true });

  const history = folderWith({ "a.jsonl": "" }, join(bus.home.transcripts, "mine"));
  await button("Remove agent").click();
  await page.getByLabel("Also delete its recorded conversation history").check();
  await button("Remove").click();
  await button("Add custom agent").waitFor();
  await until(() => !existsSync(history));
  expect((await operator.send("GET", "/api/adapters/mine")).status).toBe(404);
});

test("an agent's page checks it, logs in, and sets its defaults and variables", async () => {
  const { bus, operator } = await startShop();
  await operator.post("/api/adapters", scriptedAgent({ name: "ann", login: "browser", options: "config" }).adapter);
  const page = await open(bus, "/settings/agents/ann");
  const button = (name: string) => page.getByRole("button", { name, exact });
  await button("Run checks").click();
  await page.getByText("ann needs a login").waitFor();
  await button("Show ways to log in").click();
  await page.getByText("parley agents login ann terminal").waitFor();
  await button("Log in").click();
  await page.getByText("Logged in.").waitFor();
  await button("Choose defaults").click();
  await page.getByLabel("model", { exact }).selectOption("large");
  await page.getByLabel("Name", { exact }).fill("API_KEY");
  await page.getByLabel("Value", { exact }).fill("secret-value");
  await button("Set variable").click();
  await button("Remove API_KEY").waitFor();
  expect(await operator.get("/api/adapters/ann")).toMatchObject({
    defaults: { model: "large" },
    env: { API_KEY: "(hidden)" },
  });
  expect(await seriousViolations(page)).toEqual([]);
});

test("a declared folder joins the matrix, whose cells link, unlink and say what is in the way", async () => {
  const { bus, operator } = await startShop();
  await operator.post("/api/adapters", { id: "mine", distribution: { command: { cmd: "cat" } } });
  const own = join(bus.env.HOME!, "own");
  mkdirSync(join(own, "test"), { recursive: true });
  const page = await open(bus, "/settings/agents/mine");
  await page.getByLabel("Dedicated skills directory").fill("~/own");
  await page.getByRole("button", { name: "Save changes" }).click();
  await page.getByText("Saved.").waitFor();
  await page.getByRole("link", { name: "Choose skills" }).click();
  await page.getByRole("button", { name: "Add a pack" }).click();
  await page
    .getByLabel("Folder or git URL")
    .fill(folderWith({ "a/SKILL.md": skill("review"), "b/SKILL.md": skill("test") }));
  await page.keyboard.press("Enter");
  await page.getByLabel("review for mine").check();
  await until(() => existsSync(join(own, "review/SKILL.md")));
  await page.getByRole("button", { name: /test for mine: A folder .* is in the way/ }).waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await page.getByLabel("review for mine").uncheck();
  await until(() => !existsSync(join(own, "review")));
  const [pack] = await operator.get("/api/skills");
  folderWith({ "review/notes.md": "mine" }, join(bus.home.skills, pack.name));
  await page.getByRole("button", { name: /^Actions for/ }).click();
  await page.getByRole("menu").getByText("Update from its source").click();
  await page.getByText(/Your own version is kept in .*\.kept/).waitFor();
});

test("an MCP server is defined and assigned, and an edit keeps its hidden values", async () => {
  const { bus, operator } = await startShop();
  await operator.post("/api/adapters", { id: "mine", distribution: { command: { cmd: "cat" } } });
  const page = await open(bus, "/settings/mcp");
  await page.getByRole("button", { name: "Add MCP server" }).click();
  await page.getByLabel("Name", { exact }).fill("files");
  await page.getByRole("textbox", { name: "Command", exact }).fill("cat");
  await page.getByLabel("Environment variables").fill("KEY=secret-value\nGONE=1");
  await page.getByRole("button", { name: "Save changes" }).click();
  await page.getByRole("button", { name: "Actions for files" }).click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await page.getByLabel("Environment variables").fill("KEY=(hidden)");
  await page.getByLabel("mine", { exact }).check();
  await page.getByRole("button", { name: "Save changes" }).click();
  await page.getByText("@mine").waitFor();
  const [server] = (await bus.app.adapters.launch("mine")).mcpServers;
  expect(server).toHaveProperty("env", { KEY: "secret-value" });
});
