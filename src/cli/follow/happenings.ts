import type { CardPart, CardPatch, PlanEntry, ToolPart } from "../../adapters/acp/card-types.ts";
import type { MessageView } from "../../bus/message-view.ts";
import type { TurnView } from "../../team/views.ts";

/** Whose work something is. */
export interface Voice {
  thread_id: string;
  turn_id: string;
  handle: string;
  /** It works on a delegated task, in a child thread. */
  delegated: boolean;
}

export type TurnHappening = Voice &
  (
    | { type: "text" | "thought"; text: string }
    | { type: "tool"; tool: ToolPart; is_new: boolean }
    | { type: "plan"; plan: PlanEntry[] }
    | ({ type: "turn_end" } & Pick<TurnView, "status" | "error">)
  );

/** What a terminal or an editor shows. A `message` is one that no turn has streamed. */
export type Happening = TurnHappening | { type: "message"; message: MessageView };
export type Show = (happening: Happening) => void;

const PASS = "PASS";

export const nameOf = ({ handle, delegated }: Voice): string => `@${handle}${delegated ? " (delegated)" : ""}`;

function sharedLength(a: string, b: string): number {
  if (b.startsWith(a)) return a.length;
  let length = 0;
  while (a[length] === b[length]) length++;
  return length;
}

export type TurnReader = ReturnType<typeof createTurnReader>;

/** Turns a card's patches, or the whole card once more, into what has not been shown yet. */
export function createTurnReader(voice: Voice, show: Show) {
  const parts: CardPart[] = [];
  let plan: PlanEntry[] = [];
  /** The answer so far, while it could still be the word that posts nothing. */
  let held: string | undefined = "";

  function showHeld(): void {
    if (!held?.trim() || held.trim() === PASS) return;
    show({ ...voice, type: "text", text: held });
    held = undefined;
  }

  function say(type: "text" | "thought", text: string): void {
    if (type === "text" && held !== undefined) {
      held += text;
      if (!PASS.startsWith(held.trim())) showHeld();
    } else if (text) show({ ...voice, type, text });
  }

  function set(index: number, part: CardPart): void {
    const before = parts[index];
    parts[index] = part;
    if (part.type !== "tool") say(part.type, part.text.slice(sharedLength(before?.text ?? "", part.text)));
    else if (!Bun.deepEquals(before, part)) show({ ...voice, type: "tool", tool: part, is_new: !before });
  }

  return {
    apply(patch: CardPatch): void {
      if ("part" in patch) set(patch.index, patch.part);
      else if ("append" in patch) {
        const part = parts[patch.index] as CardPart;
        parts[patch.index] = { ...part, text: part.text + patch.append };
        // ACP can only replace a tool's output, so it is passed on whole, when the call next changes.
        if (part.type !== "tool") say(part.type, patch.append);
      } else if ("plan" in patch && !Bun.deepEquals(plan, patch.plan)) {
        plan = patch.plan;
        show({ ...voice, type: "plan", plan });
      }
    },

    end({ status, error }: TurnView): void {
      showHeld();
      show({ ...voice, type: "turn_end", status, error });
    },
  };
}
