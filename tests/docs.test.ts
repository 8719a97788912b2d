import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { referencePages } from "../docs/generate.ts";
import { startBus } from "./support/bus.ts";

const ROOT = join(import.meta.dir, "..");
const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

test('the reference matches the schemas; "bun run docs" writes it', async () => {
  for (const [name, text] of Object.entries(await referencePages((await startBus()).app)))
    expect(read(`docs/reference/${name}`)).toBe(text);
});

test("every link between pages leads to a file and a heading", () => {
  const anchors = (path: string) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading!
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const pages = ["README.md", ...new Bun.Glob("docs/**/*.md").scanSync(ROOT)];
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor))
        ? []
        : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
