import { afterAll, test } from "bun:test";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { findChromium, launchChromium, signedInState } from "./chromium.ts";
import { cleanUp } from "./cleanup.ts";

export interface OpenOptions extends BrowserContextOptions {
  /** False opens the page as a guest. */
  signedIn?: boolean;
}

/**
 * Call it once at the top of a test file, and use its `test`. The file gets one browser, and each page a profile
 * of its own. A test fails if its page throws or breaks the content security policy.
 */
export function useBrowser() {
  const executable = findChromium();
  const notice = 'No Chrome or Chromium was found. Install one, or run "bunx playwright-core install chromium".';
  if (!executable && process.env.CI) throw new Error(notice);
  if (!executable) console.warn(`Browser tests are skipped. ${notice}`);
  let browser: Promise<Browser> | undefined;
  afterAll(async () => (await browser)?.close(), 60_000);

  async function open(bus: { url: string; token: string }, path = "/", options: OpenOptions = {}): Promise<Page> {
    const { signedIn = true, ...rest } = options;
    browser ??= launchChromium(executable!);
    const context = await (await browser).newContext({
      viewport: { width: 1360, height: 860 },
      locale: "en-US",
      reducedMotion: "reduce",
      storageState: signedIn ? signedInState(bus) : undefined,
      ...rest,
    });
    context.setDefaultTimeout(30_000);
    const faults: string[] = [];
    context.on("weberror", (error) => faults.push(error.error().stack ?? error.error().message));
    context.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    cleanUp(async () => {
      await context.close();
      if (faults.length) throw new Error(`The page reported:\n${faults.join("\n")}`);
    });
    const page = await context.newPage();
    await page.goto(bus.url + path);
    return page;
  }

  return { test: test.skipIf(!executable), open };
}

/** What axe-core finds serious or critical on the page as it is now. */
export async function seriousViolations(page: Page): Promise<string[]> {
  await page.evaluate((await import("axe-core")).default.source);
  const { violations } = await page.evaluate(() => (window as any).axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }: any) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }: any) => nodes.map((node: any) => `${id}: ${node.html} ${node.failureSummary}`));
}
