import { expect, test } from "bun:test";
import { askingValue, optionsUnder } from "../../src/team/task-options.ts";

const copilot = (name: string) => `https://agentclientprotocol.com/protocol/session-modes#${name}`;

/** As the real programs list them: all modes, those that a task may have, and the one to fall back to. */
test.each([
  ["claude", ["default", "acceptEdits", "plan", "auto", "bypassPermissions"], ["default", "plan"], "default"],
  [
    "codex",
    ["read-only", "workspace-write", "agent", "agent-full-access"],
    ["read-only", "workspace-write"],
    "read-only",
  ],
  ["copilot", ["agent", "plan", "autopilot"].map(copilot), ["agent", "plan"].map(copilot), copilot("agent")],
  ["gemini", ["default", "autoEdit", "yolo", "plan"], ["default", "plan"], "default"],
  ["qwen", ["plan", "default", "auto-edit", "auto", "yolo"], ["plan", "default"], "default"],
])("a task of %s keeps only a mode that asks, also behind a custom command", (_, modes, kept, fallback) => {
  const option = { id: "mode", name: "Mode", value: "", choices: modes.map((value) => ({ value, name: value })) };
  for (const isCustom of [false, true]) {
    expect(modes.filter((mode) => optionsUnder("workspace", { mode }, isCustom).mode)).toEqual(kept);
    expect(askingValue(option, isCustom)).toBe(fallback);
  }
});

test("a task keeps its model, its other options and a custom agent's own mode, but no blanket permission", () => {
  const harmless = { mode: "architect", model: "auto", effort: "high" };
  expect(optionsUnder("workspace", { ...harmless, allow_all: "on" }, true)).toEqual(harmless);
});
