import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { compile, overlap } from "../../src/team/claims/globs.ts";

const meet = (a: string, b: string) => overlap(compile("", a), compile("", b));

const words = (letters: string[], most: number, glue = ""): string[] =>
  most === 1
    ? letters
    : [...letters, ...words(letters, most - 1, glue).flatMap((word) => letters.map((letter) => word + glue + letter))];

/** Two globs overlap exactly when one of `paths` matches both, if `paths` is long enough to hold a witness. */
function agreesWithMatching(glob: fc.Arbitrary<string>, paths: string[]) {
  // A last name, since Bun's `a/**` does not match `a` itself.
  const matches = (pattern: string) => {
    const matcher = new Bun.Glob(`${pattern}/end`);
    return paths.map((path) => matcher.match(`${path}/end`));
  };
  fc.assert(
    fc.property(glob, glob, (a, b) => {
      const [ofA, ofB] = [matches(a), matches(b)];
      expect(meet(a, b)).toBe(ofA.some((isMatch, at) => isMatch && ofB[at]));
      expect(meet(b, a)).toBe(meet(a, b));
    }),
    { seed: 6, numRuns: 400 },
  );
}

const sequence = (parts: string[], maxLength: number, glue: string) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((each) => each.join(glue));

test("two names overlap when some name matches both", () => {
  const name = sequence(["a", "b", "?", "*", "{a,b}"], 4, "").filter((each) => !each.includes("**"));
  agreesWithMatching(name, words(["a", "b"], 8));
});

test("two paths overlap when some path matches both", () => {
  agreesWithMatching(sequence(["a", "b", "*", "**", "a*", "*b"], 3, "/"), words(["a", "b", "ab"], 5, "/"));
});

test.each([
  ["src/**/*.ts", "**/api/*", true],
  ["**/*.ts", "**/*.md", false],
  ["src/*.{ts,tsx}", "src/App.*sx", true],
  ["{src,lib/{a,b}}/*", "lib/b/x", true],
  ["app/[id]/*.tsx", "app/[id]/page.tsx", true],
  ["app/[id]/*.tsx", "app/i/page.tsx", false],
])("%s and %s: %p", (a, b, expected) => {
  expect(meet(a, b)).toBe(expected);
});

test("braces cannot multiply without bound", () => {
  expect(() => compile("", "{a,b}".repeat(60))).toThrow("at most 32");
});

test("many stars do not make matching run away", () => {
  expect(meet(`${"*a".repeat(200)}b`, "a".repeat(450))).toBe(false);
});
