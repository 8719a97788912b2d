import { expect } from "bun:test";
import { useBrowser } from "../support/browser.ts";
import { startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { PNG } from "../support/samples.ts";
import { startTeam } from "../support/team.ts";
import { button, composer, field, message, send, shownSeqs, sidebar } from "./page.ts";

const { test, open } = useBrowser();

test("the first load of a thread is at most 100 KB", async () => {
  const team = await startTeam();
  await team.seat("ann");
  await team.say("Hello");
  const page = await open(team.bus, `/threads/${team.thread}`);
  await button(page, /^Worked for/).waitFor();
  const sizes = await page.evaluate(() =>
    performance
      .getEntries()
      .flatMap((entry: any) => (/\/(api|events)\b/.test(entry.name) ? [] : (entry.encodedBodySize ?? []))),
  );
  expect(sizes.reduce((sum, size) => sum + size)).toBeWithin(30_000, 100_000);
});

test("signed out it reads and says how to sign in, and a link signs in once", async () => {
  const team = await startTeam();
  await team.post("For everyone");
  await team.post("For me", { metadata: { visibility: "human_only" } });
  const page = await open(team.bus, `/threads/${team.thread}`, { signedIn: false });
  await message(page, "For everyone").waitFor();
  await page.getByText("parley open").waitFor();
  expect([await shownSeqs(page), await composer(page).count()]).toEqual([[1], 0]);

  const { hash } = new URL(team.bus.app.signInLink());
  await page.goto(page.url() + hash);
  await message(page, "For me").getByText("Hidden from agents").waitFor();
  expect(page.url()).not.toContain("sign-in");
  expect(await page.context().cookies()).toEqual([]);

  const other = await open(team.bus, `/${hash}`, { signedIn: false });
  await other.getByText("This link has been used").waitFor();
});

test("from another machine it asks for a token, and then shows stored images", async () => {
  const team = await startTeam();
  await team.post("Look", { images: [{ data: PNG, name: "dot.png" }] });
  const remote = { signedIn: false, extraHTTPHeaders: { "x-forwarded-proto": "http" } };
  const page = await open(team.bus, `/threads/${team.thread}`, remote);
  await field(page, "Or paste a link or a token").fill("wrong");
  await button(page, "Sign in").click();
  await page.getByRole("alert").getByText("not valid").waitFor();
  await field(page, "Or paste a link or a token").fill(` ${team.bus.token} `);
  await button(page, "Sign in").click();
  const width = await page
    .getByAltText("dot.png")
    .evaluate((image: HTMLImageElement) => image.decode().then(() => image.naturalWidth));
  expect(width).toBe(1);
});

test("a token that the bus no longer takes is forgotten", async () => {
  const page = await open({ ...(await startBus()), token: "stale" });
  await page.getByRole("link", { name: "Not signed in" }).waitFor();
  expect(await page.evaluate(() => localStorage.getItem("parley.token"))).toBeNull();
});

test("it reconnects after a restart, misses nothing, and keeps the text of a send that failed", async () => {
  const team = await startTeam();
  await team.post("Before");
  const page = await open(team.bus, `/threads/${team.thread}`);
  await message(page, "Before").waitFor();
  await team.bus.restart(async () => {
    await page.getByText("Reconnecting").waitFor();
    await send(page, "While it was down");
    await page.getByRole("alert").waitFor();
    await page.route("**/events", (route) => route.abort());
  });
  await team.post("Missed");
  await team.operator.put(`/api/messages/${team.thread}.1`, { content: "Edited meanwhile" });
  await team.bus.thread({ topic: "Made meanwhile" });
  await page.unroute("**/events");

  await message(page, "Edited meanwhile").waitFor();
  await sidebar(page).getByText("Made meanwhile").waitFor();
  await composer(page).press("Enter");
  await message(page, "While it was down").waitFor();
  expect(await shownSeqs(page)).toEqual([1, 2, 3]);
});

test("a page that frames the console gets no sign-in but the one it passes", async () => {
  const team = await startTeam();
  const page = await open(team.bus);
  const host = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ url }) =>
      new Response(`<iframe width="900" height="700" src="${new URL(url).searchParams.get("src")}"></iframe>`, {
        headers: { "content-type": "text/html" },
      }),
  });
  cleanUp(() => host.stop(true));
  const frame = (hash = "") =>
    page.goto(
      `${host.url}?src=${encodeURIComponent(`${team.bus.url}/threads/${team.thread}?embed=vscode&theme=dark${hash}`)}`,
    );
  const inner = page.frameLocator("iframe");

  await frame();
  await inner.getByRole("link", { name: "Not signed in" }).waitFor();
  await frame(new URL(team.bus.app.signInLink()).hash);
  await field(inner, "Message").waitFor();
  expect(await inner.locator("html").getAttribute("data-theme")).toBe("dark");
  await page.evaluate(() => frames[0]!.postMessage({ type: "parley.navigate", path: "/needs-you" }, "*"));
  await inner.getByText("Nothing needs you").waitFor();
});

test("more tabs than a browser has connections all work, and catch up when shown", async () => {
  const team = await startTeam();
  const first = await open(team.bus, `/threads/${team.thread}`);
  const show = (tab: typeof first, isShown: boolean) =>
    tab.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, !isShown);
  let tab = first;
  for (let count = 1; count < 7; count++) {
    await composer(tab).waitFor();
    await show(tab, false);
    tab = await first.context().newPage();
    await tab.goto(first.url());
  }
  await send(tab, "From the seventh");
  await show(first, true);
  await message(first, "From the seventh").waitFor();
});
