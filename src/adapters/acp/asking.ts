import type { SessionOption } from "./card-types.ts";
import { accepts } from "./options.ts";

type Value = SessionOption["value"];

/** For a custom adapter, which is often a known agent behind another command. */
const ASKING_MODES = ["default", "workspace-write"];
/** In `workspace-write` Codex edits without asking. */
const STRICT_MODES = ["default", "read-only"];
const SAYS_IT_NEVER_ASKS = /accept|auto|bypass|yolo/i;
/** Only a way out of such a mode: Cursor's `ask` changes nothing at all. Copilot's modes are URLs. */
const SAYS_IT_ASKS = /^(approve|ask|manual)$|#agent$/;
const SWITCHES_ASKING_OFF = /allow.?all|auto.?approv|bypass|yolo/i;

/** The mode in which an agent asks, by the names that its adapter knows or else by what the modes are called. */
export function askingMode(mode: SessionOption, known = ASKING_MODES): string | undefined {
  const named = known.find((value) => accepts(mode, value));
  if (named || !SAYS_IT_NEVER_ASKS.test(String(mode.value))) return named;
  return mode.choices?.find(({ value }) => SAYS_IT_ASKS.test(value))?.value;
}

/** The value that an option needs for the agent to ask even before it edits its workspace, if it has a part in that. */
export function strictValue(option: SessionOption): Value | undefined {
  if (option.id === "mode") return option.value === "plan" ? undefined : askingMode(option, STRICT_MODES);
  return SWITCHES_ASKING_OFF.test(option.id) ? [false, "off"].find((value) => accepts(option, value)) : undefined;
}
