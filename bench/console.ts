import type { Page } from "playwright-core";
import { scratch } from "../tests/support/bus.ts";
import { findChromium, launchChromium, signedInState } from "../tests/support/chromium.ts";
import { runCleanUps } from "../tests/support/cleanup.ts";
import { type Rest, rest } from "../tests/support/rest.ts";
import type { Step } from "../tests/support/scripted-agent.ts";
import { inThread } from "../tests/support/team.ts";
import { THREADS } from "./history.ts";
import { median } from "./measure.ts";

const now = () => performance.timeOrigin + performance.now();

/** Runs in the page before its own script, to note long frames and when each message first shows. */
function observe(): void {
  const seen = Object.assign(window, { tasks: [] as number[], shown: new Map<string, number>() });
  new PerformanceObserver((list) => seen.tasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: "longtask",
  });
  new MutationObserver(() => {
    const seq = [...document.querySelectorAll<HTMLElement>("[data-seq]")].at(-1)?.dataset.seq;
    // A task that is queued from a frame runs once that frame is painted.
    if (seq)
      requestAnimationFrame(() => setTimeout(() => seen.shown.has(seq) || seen.shown.set(seq, performance.now())));
  }).observe(document, { childList: true, subtree: true });
}

/** Milliseconds from the start of the page's load to the painting of a message. */
const shownAt = async (page: Page, seq: number): Promise<number> =>
  (await page.waitForFunction((key) => (window as any).shown.get(key), String(seq), { polling: 100 })).jsonValue();

/** The longest task of the page during `work`, or 0 if none was over 50 ms. */
async function longestTask(page: Page, work: () => Promise<unknown>): Promise<number> {
  await page.evaluate(() => (window as any).tasks.splice(0));
  await work();
  await page.waitForTimeout(500);
  return page.evaluate(() => Math.max(0, ...(window as any).tasks));
}

async function openThread(page: Page, url: string, operator: Rest) {
  const team = inThread(operator, (await operator.post("/api/threads", { topic: "console", workspace: scratch() })).id);
  await page.goto(`${url}/threads/${team.thread}`);
  await page.locator("textarea").waitFor();
  return team;
}

const paragraph = (number: number): Step[] => [
  { flood: 15, text: "some **streamed** `words` " },
  { say: `\n\n\`\`\`ts\nconst value${number} = await compute(${number});\n\`\`\`\n\n` },
  ...(number % 4 ? [] : [{ tool: { title: "Read", kind: "read", paths: [`file-${number}.ts`], output: "text" } }]),
  { run: "sleep 0.15" },
];

/** The console's figures, by what each one means. The bus has the benchmark's history. */
export async function measureConsole({ url, token }: { url: string; token: string }): Promise<Record<string, number>> {
  const executable = findChromium();
  if (!executable) throw new Error("The console's benchmark needs Chrome or Chromium.");
  const [browser, operator] = [await launchChromium(executable), rest(url, token)];
  const figures: Record<string, number> = {};
  try {
    const newProfile = async (): Promise<Page> => {
      const opened = await browser.newPage({
        viewport: { width: 1360, height: 860 },
        storageState: signedInState({ url, token }),
      });
      await opened.addInitScript(observe);
      return opened;
    };
    const page = await newProfile();
    const { threads } = await operator.get(`/api/threads?topic=${THREADS.read}`);
    const long = threads.find(({ topic }: any) => topic === THREADS.read);

    const loads = [];
    for (let load = 0; load < 6; load++) {
      await page.goto(`${url}/threads/${long.id}`);
      loads.push(await shownAt(page, long.latest_seq));
      figures["First load, KB gzipped"] ??= await page.evaluate(() => {
        const files = performance.getEntries().filter(({ name }) => !/\/(api|events)\b/.test(name));
        return files.reduce((sum, file: any) => sum + (file.encodedBodySize ?? 0), 0) / 1000;
      });
    }
    figures["Messages in the long thread"] = long.latest_seq;
    figures["Its address to its newest message painted, as a new browser's first page, ms"] = loads[0]!;
    const uncached = [];
    for (let load = 0; load < 5; load++) {
      await using fresh = await newProfile();
      await fresh.goto(`${url}/threads/${long.id}`);
      uncached.push(await shownAt(fresh, long.latest_seq));
    }
    figures["The same in a running browser with an empty cache, median ms"] = median(uncached);
    figures["The same with the console's files cached, median ms"] = median(loads.slice(1));
    const clicks = [];
    for (let click = 0; click < 5; click++) {
      await page.goto(url);
      await page.getByLabel("Filter threads").fill(long.topic);
      const link = page.locator(`.thread-list a[href$="${long.id}"]`);
      const start = await link.evaluate((element: HTMLElement) => {
        const time = performance.now();
        element.click();
        return time;
      });
      clicks.push((await shownAt(page, long.latest_seq)) - start);
    }
    figures["A click on it in the sidebar to its newest message painted, median ms"] = median(clicks);
    for (let turned = 0; turned < 50; turned++) {
      await page.locator(".conversation-scroll").evaluate((scroller) => scroller.scrollTo(0, 0));
      await page.waitForTimeout(60);
    }
    figures["Elements on the page after paging back 50 times"] = await page.locator("*").count();

    const team = await openThread(page, url, operator);
    const origin = await page.evaluate(() => performance.timeOrigin);
    const delays = [];
    for (let post = 0; post < 20; post++) {
      const start = now();
      delays.push(origin + (await shownAt(page, (await team.post(`Post ${post}`)).seq)) - start);
    }
    figures["A post to its being painted, median ms"] = median(delays);

    const run = Date.now().toString(36);
    const steps = Array.from({ length: 30 }, (_, number) => paragraph(number)).flat();
    for (let seat = 0; seat < 5; seat++)
      await team.seat(`seat${seat}-${run}`, { turns: [[{ say: "Ready" }], steps], mcp: "ignore" });
    await team.say("@all get ready");
    figures["Longest task while five seats stream, ms (0: none over 50)"] = await longestTask(page, () =>
      team.say("@all go"),
    );

    const large = await openThread(page, url, operator);
    const calls = Array.from({ length: 3000 }, (): Step => ({ tool: {} }));
    await large.seat(`calls-${run}`, { steps: [...calls, { say: "Done" }], mcp: "ignore" });
    figures["Longest task for a turn of 3,000 tool calls, ms"] = await longestTask(page, async () => {
      await large.say("go");
      await page.getByRole("button", { name: /3,000 tool calls/ }).click();
    });
    figures["Longest task for a message of 1 MiB, ms"] = await longestTask(page, () =>
      large.post("A line with **bold** and `code`.\n\n".repeat(30_800), { metadata: { visibility: "human_only" } }),
    );
    return figures;
  } finally {
    await browser.close();
    await runCleanUps();
  }
}
