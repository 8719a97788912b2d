import { expect, test } from "bun:test";
import { readTurn } from "../../src/adapters/acp/transcript-reader.ts";
import { isRunning } from "../support/scripted-agent.ts";
import { setUp } from "./open.ts";

test("a turn gives its text and its card, and the transcript gives the same card", async () => {
  const { agent, open, transcripts } = setUp();
  const session = await open();
  const turn = session.start({ think: "Hm" }, { say: "First" }, { ask: { command: "ls" } }, { spawn: "bare" });
  expect(await turn.result).toMatchObject({ status: "completed", text: "First\n\nallowed", toolCalls: 1 });
  expect(turn.card.parts).toMatchObject([
    { type: "thought", text: "Hm" },
    { type: "text", text: "First" },
    { type: "tool", command: "ls", status: "completed", permission: "allowed" },
    { type: "text", text: "allowed" },
  ]);
  expect((await readTurn(transcripts, turn.place!)).card).toEqual(turn.card);
  await session.stop();
  expect(agent.pids().filter(isRunning)).toEqual([]);
});
