import { describe, expect, test } from "bun:test";
import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CARD_LIMITS, createCardFold } from "../../src/adapters/acp/card.ts";
import { safeName } from "../../src/adapters/acp/transcript.ts";
import { readTurn } from "../../src/adapters/acp/transcript-reader.ts";
import { until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { setUp } from "./open.ts";

const linesOf = (...path: string[]) => Bun.JSONL.parse(readFileSync(join(...path), "utf8")) as any[];

function applyPatches(card: any, patches: any[]) {
  for (const { index, part, append, ...whole } of structuredClone(patches)) {
    if (part) card.parts[index] = part;
    else if (append) card.parts[index].text += append;
    else Object.assign(card, whole);
  }
}

describe("the card", () => {
  test("is the same live, from its patches and from the transcript", async () => {
    const { open, transcripts } = setUp();
    const session = await open();
    await session.run({ say: "Before: 日本語" });
    const output = (data: string) => ({
      update: { sessionUpdate: "tool_call_update", toolCallId: "t", _meta: { terminal_output_delta: { data } } },
    });
    const text = script(
      { think: "Hm" },
      { plan: [{ content: "Look" }] },
      { say: "Fir" },
      { say: "st" },
      { tool: { toolCallId: "t", status: "in_progress", rawInput: { command: ["sh", "-c", "echo it's"] } } },
      output("one "),
      output("two"),
      { update: { sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed", title: null } },
      { ask: { diff: { path: "a.ts", newText: "b" } } },
    );
    const patches: any[] = [];
    const turn = session.prompt([{ type: "text", text }], (more) => patches.push(...more));
    expect(await turn.result).toMatchObject({ text: "First\n\nallowed", toolCalls: 2 });
    await session.run({ say: "After" });

    expect(turn.card.plan).toEqual([{ content: "Look", status: "pending" }]);
    expect(turn.card.parts).toMatchObject([
      { type: "thought", text: "Hm" },
      { type: "text", text: "First" },
      { title: "A tool", command: `sh -c 'echo it'\\''s'`, text: "one two", status: "completed" },
      { kind: "edit", paths: ["a.ts"], diffs: [{ old_text: null, new_text: "b" }], permission: "allowed" },
      { type: "text", text: "allowed" },
    ]);
    const patched = { parts: [], plan: [], usage: null };
    applyPatches(patched, patches);
    expect(patched).toEqual(turn.card as any);
    expect(await readTurn(transcripts, turn.place!)).toEqual({
      card: turn.card,
      text: "First\n\nallowed",
      toolCalls: 2,
    });
  });

  test.each([10, 100_000])(
    "stays bounded over a huge turn with outputs of %d characters, and its answer is whole",
    (size) => {
      const fold = createCardFold();
      const update = (p: object) => fold.apply({ k: "update", p });
      const calls = size > 10 ? 1000 : 25_000;
      const content = [{ type: "content", content: { type: "text", text: "x".repeat(size) } }];
      for (let index = 0; index < calls; index++) {
        update({ sessionUpdate: "tool_call", toolCallId: `t${index}`, title: "Read" });
        update({ sessionUpdate: "tool_call_update", toolCallId: `t${index}`, status: "completed", content });
      }
      update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "The answer" } });
      expect([fold.text(), fold.toolCalls(), fold.hasOpenCall()]).toEqual(["The answer", calls, false]);
      expect(fold.card.parts.length).toBeLessThanOrEqual(CARD_LIMITS.parts + 1);
      expect(JSON.stringify(fold.card).length).toBeLessThan(CARD_LIMITS.whole * 1.1);
      expect(JSON.stringify(fold.card)).toContain("transcript has the rest");
    },
  );
});

describe("a transcript", () => {
  test("has a header, then prompts, updates, permissions and turn ends", async () => {
    const { cwd, open, transcripts } = setUp({ sessionId: "s1" });
    await (await open()).run({ ask: { command: "ls" } });
    const [header, ...entries] = linesOf(transcripts, "scripted/s1.jsonl");
    const started_at_ms = expect.any(Number);
    expect(header).toEqual({ v: 1, kind: "header", agent: "scripted", session_id: "s1", cwd, started_at_ms });
    expect(entries.map(({ k }) => k).join(" ")).toBe(
      "prompt update permission_request permission_outcome update update turn_end",
    );
    expect(entries[0]).toEqual({ t: expect.any(Number), k: "prompt", p: [{ type: "text", text: expect.any(String) }] });
    expect(entries.at(-1).p).toEqual({ stopReason: "end_turn", durationMs: expect.any(Number) });
    expect(statSync(join(transcripts, "scripted/s1.jsonl")).mode & 0o777).toBe(0o600);
  });

  test("does not exist for a session that was never prompted", async () => {
    const { open, transcripts } = setUp();
    await (await open()).stop();
    expect(existsSync(transcripts)).toBe(false);
  });

  test("is one file in its adapter's folder whatever the id", async () => {
    const ids = [
      "../../up",
      "a/b",
      "a_b",
      "a\\b",
      "..",
      ".hidden",
      "NUL",
      "con.txt",
      "x".repeat(300),
      "日本",
      "a\0",
      "a.",
    ];
    const names = ids.map(safeName);
    expect(new Set(names).size).toBe(ids.length);
    for (const name of names) expect(name).toMatch(/^(?!nul$|con\.)\w[\w-]{0,127}$/i);
    const { open, transcripts } = setUp({ sessionId: "../../up" });
    await (await open()).run();
    expect(readdirSync(transcripts, { recursive: true })).toEqual(["scripted", `scripted/${names[0]}.jsonl`]);
    expect(linesOf(transcripts, "scripted", `${names[0]}.jsonl`)[0].session_id).toBe("../../up");
  });

  test("is not shared by two sessions that an agent gave the same id", async () => {
    const { open } = setUp({ sessionId: "1" });
    const files = [(await open()).start().place!.file, (await open()).start().place!.file];
    expect(files).toEqual(["scripted/1.jsonl", "scripted/1~2.jsonl"]);
  });

  test("of a session that replaces a forgotten one points back to it", async () => {
    const { open, transcripts } = setUp({ forgets: true });
    const first = await open();
    await first.run();
    const turn = (await open({ previousId: first.id })).start();
    expect(linesOf(transcripts, turn.place!.file)[0].continues_from).toBe(first.id);
  });

  test("with a torn last line keeps the turn that was cut off, and takes the next", async () => {
    const { open, transcripts } = setUp();
    const first = await open();
    const cut = first.start({ say: "Half" }, { tool: { status: "in_progress" } }, { hang: true });
    const path = join(transcripts, cut.place!.file);
    await until(() => readFileSync(path, "utf8").includes("in_progress"));
    const asAtCrash = readFileSync(path);
    await first.stop();
    writeFileSync(path, asAtCrash);
    appendFileSync(path, '{"t":1,"k":"upd');

    const next = (await open({ previousId: first.id, previousFile: cut.place!.file })).start({ say: "Next" });
    await next.result;
    expect((await readTurn(transcripts, cut.place!)).card.parts).toMatchObject([
      { text: "Half" },
      { status: "cancelled" },
    ]);
    expect([next.place!.file, (await readTurn(transcripts, next.place!)).text]).toEqual([cut.place!.file, "Next"]);
  });

  test("that cannot be written is reported and fails no turn", async () => {
    const { open, transcripts } = setUp();
    writeFileSync(transcripts, "in the way");
    const warnings: string[] = [];
    const turn = (await open({ warn: (message) => warnings.push(message) })).start();
    expect([(await turn.result).status, turn.place, warnings.length]).toEqual(["completed", null, 1]);
  });

  test("that was deleted gives an empty card", async () => {
    const { card } = await readTurn(setUp().transcripts, { file: "a/b.jsonl", offset: 9 });
    expect(card.parts).toEqual([]);
  });
});
