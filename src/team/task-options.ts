import type { SessionOption } from "../adapters/acp/card-types.ts";
import type { Policy } from "../config.ts";
import type { Seat } from "./context.ts";

/** ACP does not say what a mode allows. These are the built-in agents' modes that ask, or that change nothing. */
const ASKING_MODE = /^(default|plan|ask|read-only|workspace-write)$|#(agent|plan)$/;
/** A custom agent's modes are unknown, so they go by the words that agents use for "do not ask". */
const UNASKING_MODE = /^agent$|accept|allow|approv|auto|bypass|danger|full|skip|trust|unrestricted|unsafe|yolo/i;
const PERMISSION_OPTION = /allow.?all|approv|bypass|permission|sandbox|yolo/i;

const asks = (mode: string, isCustom: boolean): boolean =>
  isCustom ? !UNASKING_MODE.test(mode) : ASKING_MODE.test(mode);

/**
 * The options that a task's seat may have under `policy`. An agent that does not ask is bound by no policy, so its
 * task would have wider rights than the parent.
 */
export function optionsUnder(policy: Policy, chosen: Seat["chosen"], isCustom: boolean): Seat["chosen"] {
  if (policy === "allow") return chosen;
  const isKept = ([id, value]: [string, string | boolean]): boolean =>
    id === "mode" ? asks(String(value), isCustom) : !PERMISSION_OPTION.test(id);
  return Object.fromEntries(Object.entries(chosen).filter(isKept));
}

/** What to set in a running session for an option that its seat may no longer have, if the agent offers such a value. */
export function askingValue({ id, choices }: SessionOption, isCustom: boolean): SessionOption["value"] | undefined {
  if (!choices) return false;
  const values = choices.map(({ value }) => value);
  if (id !== "mode") return values.find((value) => value === "off");
  // In a planning mode the task could not be finished.
  return values.find((mode) => asks(mode, isCustom) && !mode.endsWith("plan"));
}
