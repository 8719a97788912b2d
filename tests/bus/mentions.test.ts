import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { mentionedIn } from "../../src/bus/mentions.ts";

const HANDLES = ["claude", "claude-2", "gpt.5", "all", "custom:my-agent", "レビュー係", "a_b"];

test.each([
  ["@claude, look", ["claude"]],
  ["**@CLAUDE** and (@Claude-2).", ["claude", "claude-2"]],
  ["@claude's turn, @all!", ["claude", "all"]],
  ["@claude/@gpt.5", ["claude", "gpt.5"]],
  ["@claude... or @a_b--", ["claude", "a_b"]],
  ["@custom:my-agent go", ["custom:my-agent"]],
  ["请@claude看看，＠レビュー係さんも", ["claude", "レビュー係"]],
  ["- @claude\n- @all\n\n| @a_b |\n|---|\n| x |", ["claude", "all", "a_b"]],
  ["line\n@claude\nline", ["claude"]],
  ["@claudette @claude-3 @claude.ai @allow @gpt", []],
  ["me@claude and npm i @claude/sdk and https://social.example/@claude", []],
  ["`@claude` and ``a ` @all``", []],
  ["```\n@claude\n```\n~~~js\n@all\n~~~", []],
  ["```\nan unclosed block @claude", []],
  ["text\n\n    @claude indented", []],
  ["a stray ` then @claude", ["claude"]],
])("%j names %j", (text, handles) => {
  expect(mentionedIn(text, HANDLES)).toEqual(handles);
});

test("a handle is found among any words, and never inside code", () => {
  const words = fc
    .array(fc.constantFrom("so", "é", "語", "a@b.c", "*", "_", "(x)", "@", "@none", "1.", "<b>", "\n"), {
      maxLength: 8,
    })
    .map((list) => list.join(" "));
  const property = fc.property(
    words,
    fc.constantFrom(...HANDLES),
    fc.boolean(),
    words,
    (before, handle, loud, after) => {
      const mention = `@${loud ? handle.toUpperCase() : handle}`;
      expect(mentionedIn(`x ${before} x ${mention} ${after}`, HANDLES)).toEqual([handle]);
      expect(mentionedIn(`x ${before} x \`${mention}\` ${after}`, HANDLES)).toEqual([]);
      expect(mentionedIn(`x ${before}\n\n\`\`\`\n${mention}\n\`\`\`\n${after}`, HANDLES)).toEqual([]);
    },
  );
  fc.assert(property, { seed: 20_270_102, numRuns: 300 });
});
