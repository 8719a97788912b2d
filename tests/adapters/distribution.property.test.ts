import { expect, test } from "bun:test";
import { posix, win32 } from "node:path";
import * as fc from "fast-check";
import { bestChannel, PLATFORMS, pathInside, planOf } from "../../src/adapters/distribution.ts";
import { readPasted } from "../../src/adapters/pasted.ts";
import { ParleyError } from "../../src/errors.ts";

const SEEDED = { seed: 20_270_102, numRuns: 300 };
const name = fc.stringMatching(/^[a-z][a-z0-9-]{0,8}$/);
const joined = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((each) => each.join(""));
const running = { args: fc.array(fc.string()), env: fc.dictionary(fc.stringMatching(/^[A-Z]{1,5}$/), fc.string()) };
const packaged = (pack: fc.Arbitrary<string>) =>
  fc.record({ package: pack, cmd: name, ...running }, { requiredKeys: ["package"] });
const build = fc.record({
  archive: joined(fc.constant("https://example.com/"), name),
  cmd: joined(fc.constantFrom("", "./", "./bin\\"), name),
  ...running,
});
const distribution = fc
  .record(
    {
      npx: packaged(joined(fc.constantFrom("", "@acme/"), name, fc.constantFrom("", "@1.2.3", "@latest", "@^2"))),
      uvx: packaged(joined(name, fc.constantFrom("", "[a,b]"), fc.constantFrom("", "==1.0", "@1.0", "@latest"))),
      binary: fc.dictionary(fc.constantFrom(...PLATFORMS), build, { minKeys: 1 }),
    },
    { requiredKeys: [] },
  )
  .filter((each) => Object.keys(each).length > 0);

test("a distribution reads back as pasted, and on each platform has a plan or a reason", () => {
  const property = fc.property(distribution, fc.boolean(), (given, isEntry) => {
    const read = readPasted(JSON.stringify(isEntry ? { id: "a", distribution: given } : given, null, 1)).distribution;
    expect(read).toEqual(given);
    for (const platform of PLATFORMS) {
      const expected = given.binary?.[platform] ? "binary" : given.npx ? "npx" : given.uvx && "uvx";
      expect(bestChannel(read, platform)).toBe(expected);
      const plan = planOf(read, expected ?? "binary", platform);
      const cmd = expect.stringMatching(/^(bin\/)?[a-z][a-z0-9-]*$/);
      expect(plan).toMatchObject(expected ? { channel: expected, cmd } : { reason: expect.stringContaining(platform) });
    }
  });
  fc.assert(property, SEEDED);
});

test("anything else is refused with the field at fault", () => {
  const part = fc.dictionary(fc.constantFrom("package", "cmd", "args", "env", "linux-x86_64"), fc.jsonValue());
  const channels = fc.dictionary(fc.constantFrom("npx", "uvx", "binary", "command"), fc.oneof(part, fc.jsonValue()));
  const property = fc.property(fc.oneof(channels, fc.jsonValue(), fc.string()), (given) => {
    try {
      const read = readPasted(given).distribution;
      expect(planOf(read, bestChannel(read) ?? "binary")).toBeObject();
    } catch (error) {
      expect(error).toBeInstanceOf(ParleyError);
      expect((error as ParleyError).extra.field).toStartWith("distribution");
    }
  });
  fc.assert(property, SEEDED);
});

test("a path that is accepted stays inside its folder, on POSIX and on Windows", () => {
  const path = fc.array(fc.constantFrom("..", ".", "/", "\\", "a", "C:")).map((parts) => parts.join(""));
  const property = fc.property(path, (given) => {
    const inside = pathInside(given) ?? ".";
    expect(`${posix.resolve("/in/side", inside)}/`).toStartWith("/in/side/");
    expect(`${win32.resolve("D:\\in\\side", inside)}\\`).toStartWith("D:\\in\\side\\");
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
});
