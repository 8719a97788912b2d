import { expect } from "bun:test";
import { useBrowser } from "../support/browser.ts";
import { startBus } from "../support/bus.ts";
import { rest, until } from "../support/rest.ts";
import { startTeam } from "../support/team.ts";
import { button, dialog, field, message, sidebar } from "./page.ts";

const { test, open } = useBrowser();

test("a setting is saved as it is changed, and a bad one says what is allowed", async () => {
  const bus = await startBus();
  const page = await open(bus, "/settings/general");
  const limit = field(page, "Turns before a pause");
  await page.getByRole("switch", { name: "Delegation" }).click();
  await limit.fill("0");
  await limit.press("Enter");
  await page.getByRole("alert").getByText("from 1 to 10000").waitFor();
  await limit.fill("20");
  await limit.press("Tab");
  await until(() => bus.app.config.delegation && bus.app.config.turnLimit === 20);
  await button(page, "Reset Turns before a pause").click();
  await until(() => bus.app.config.turnLimit === 12);
  expect(await field(page, "Port").isDisabled()).toBe(true);
});

test("a chat token is shown once, and revoked", async () => {
  const bus = await startBus();
  const page = await open(bus, "/settings/connections");
  await button(page, "New token").click();
  await field(page, "Name").fill("laptop");
  await page.keyboard.press("Enter");
  const client = rest(bus.url, (await page.getByText(/^chat_/).textContent())!);
  expect((await client.send("GET", "/api/threads")).status).toBe(200);
  await page.keyboard.press("Escape");
  await button(page, "Revoke").click();
  await button(dialog(page), "Revoke").click();
  await page.getByText("laptop").first().waitFor({ state: "detached" });
  expect((await client.send("GET", "/api/threads")).status).toBe(401);
});

test("the palette changes the theme and opens a thread and the log, by keyboard", async () => {
  const bus = await startBus();
  await bus.thread({ topic: "Release notes" });
  const page = await open(bus);
  await page.getByText("Recent threads").waitFor();
  async function run(typed: string, option: RegExp) {
    await page.keyboard.press("Control+k");
    await page.locator("[role=combobox]:focus").fill(typed);
    await page.getByRole("option", { name: option, selected: true }).waitFor();
    await page.keyboard.press("Enter");
    await dialog(page).waitFor({ state: "detached" });
  }
  await run("dark", /dark theme/);
  await run("relea", /Release notes/);
  await page.locator("textarea:focus").waitFor();
  await run("log", /^Log/);
  await page.getByText("Running for").waitFor();
  bus.app.log.warn("Something odd");
  await page.getByText("Something odd").waitFor();
  await page.reload();
  await page.locator("html[data-theme=dark]").waitFor();
});

test("transcripts are imported, and a wrong path says so", async () => {
  const team = await startTeam();
  await team.seat("ann");
  await team.say("Hello");
  const page = await open(await startBus(), "/settings/import");
  const path = field(page, "Full path of their folder");
  await path.fill(`${team.workspace}/nothing`);
  await path.press("Enter");
  await page.getByRole("alert").getByText("nothing").waitFor();
  await path.fill(team.bus.home.transcripts);
  await path.press("Enter");
  await page.getByText("Threads added: 1. Turns added: 1.").waitFor();
  await sidebar(page).getByRole("link").click();
  await message(page, "Hello from ann").waitFor();
});

test("a link from Connections signs another browser in", async () => {
  const bus = await startBus();
  const page = await open(bus, "/settings/connections");
  await button(page, "Make a link").click();
  const link = await page.getByText("#sign-in=").textContent();
  await button(await open(bus, link!.replace(bus.url, ""), { signedIn: false }), "Start a thread").waitFor();
});
