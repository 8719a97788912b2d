import type { Policy } from "../config.ts";
import type { Seat } from "./context.ts";

/** ACP does not say what a mode allows, so these go by the words that agents use for "do not ask". */
const UNASKING_MODE = /accept|allow|approv|auto|bypass|danger|full|skip|trust|unrestricted|unsafe|yolo|dont.?ask/i;
const PERMISSION_OPTION = /allow.?all|approv|bypass|permission|sandbox|yolo/i;

/**
 * The options that a task's seat may have under `policy`. An agent that does not ask is bound by no policy, so its
 * task would have wider rights than the parent.
 */
export function optionsUnder(policy: Policy, chosen: Seat["chosen"]): Seat["chosen"] {
  if (policy === "allow") return chosen;
  const widens = ([id, value]: [string, string | boolean]): boolean =>
    id === "mode" ? UNASKING_MODE.test(String(value)) : PERMISSION_OPTION.test(id);
  return Object.fromEntries(Object.entries(chosen).filter((option) => !widens(option)));
}
