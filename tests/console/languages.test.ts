import { expect, test } from "bun:test";
import { join } from "node:path";
import { SETTINGS } from "../../src/config.ts";
import { useBrowser } from "../support/browser.ts";
import { startBus } from "../support/bus.ts";

const SOURCE = join(import.meta.dir, "../../src/console");
const LITERAL = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const TRANSLATED = new RegExp(String.raw`\b(?:t\(|plural\([^"']+(?:${LITERAL}),)\s*(${LITERAL})`, "g");

const read = (pattern: string) =>
  Promise.all([...new Bun.Glob(pattern).scanSync(SOURCE)].map((name) => Bun.file(join(SOURCE, name)).text()));
const placeholders = (text: string) => (text.match(/\{\w+\}/g) ?? []).sort();

const literals = (await read("**/*.{ts,tsx}")).flatMap((source) =>
  Array.from(source.matchAll(TRANSLATED), ([, literal]) => literal!.slice(1, -1).replace(/\\(["'\\])/g, "$1")),
);
const english = [...new Set([...literals, ...Object.values(SETTINGS).map(({ about }) => about)])];

test.each(["zh", "ja"])("every text has a translation in %s, with the same placeholders", async (language) => {
  const files = await read(`**/locales/${language}.json`);
  const translations = Object.assign({}, ...files.map((file) => JSON.parse(file)));
  expect(english.length).toBeGreaterThan(300);
  expect(english.filter((text) => !translations[text])).toEqual([]);
  expect(english.filter((text) => !Bun.deepEquals(placeholders(text), placeholders(translations[text])))).toEqual([]);
});

const browser = useBrowser();

browser.test("the console speaks the browser's language, until another is chosen", async () => {
  const page = await browser.open(await startBus(), "/settings", { locale: "ja-JP" });
  await page.getByRole("combobox", { name: "言語" }).selectOption("zh");
  await page.getByRole("heading", { name: "设置", exact: true }).waitFor();
  await page.reload();
  await page.getByRole("heading", { name: "设置", exact: true }).waitFor();
  expect(await page.locator("html").getAttribute("lang")).toBe("zh");
});
