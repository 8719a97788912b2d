import type { Card, CardPart, CardPatch, PlanEntry, ToolPart, Usage } from "./card-types.ts";
import { asNumber, asRecord, asRecords, asText, contentText, type Loose } from "./loose.ts";
import { describeCall, isOpen, mergeCall, outputDelta } from "./tool-calls.ts";

/** A line of a transcript, less its time. */
export interface Entry {
  k: string;
  p: unknown;
}

/** In characters, where not a count. The transcript has whatever a card leaves out. */
export const CARD_LIMITS = {
  parts: 2000,
  whole: 4_000_000,
  text: 1_100_000,
  thought: 100_000,
  tool: 32_000,
  diff: 200_000,
  label: 1000,
  list: 200,
  openCalls: 500,
  answer: 4_000_000,
} as const;

const CUT = "\n… (cut: the transcript has the rest)";
const FULL: CardPart = { type: "thought", text: "This turn is too long to show whole. The transcript has the rest." };

const cut = (text: string, limit: number): string =>
  text.length > limit ? text.slice(0, limit).toWellFormed() + CUT : text;

function trimmed(part: ToolPart, share: number): ToolPart {
  const { label, list } = CARD_LIMITS;
  const tool = CARD_LIMITS.tool * share;
  const diffs = part.diffs.slice(0, list);
  const side = (CARD_LIMITS.diff * share) / diffs.length;
  const input = JSON.stringify(part.input) ?? "";
  return {
    ...part,
    id: part.id.slice(0, label),
    kind: part.kind.slice(0, label),
    title: cut(part.title, label),
    command: part.command && cut(part.command, tool),
    input: input.length > tool ? cut(input, tool) : part.input,
    paths: part.paths.slice(0, list * share).map((path) => cut(path, label)),
    diffs: diffs.map(({ path, old_text, new_text }) => ({
      path: cut(path, label),
      old_text: old_text && cut(old_text, side),
      new_text: cut(new_text, side),
    })),
    text: cut(part.text, tool),
  };
}

export function readUsage(update: Loose, before: Usage | null): Usage {
  const { amount, currency } = asRecord(update.cost);
  const cost = typeof amount === "number" ? { amount, currency: asText(currency) ?? "USD" } : before?.cost;
  return { used: asNumber(update.used) ?? before?.used, size: asNumber(update.size) ?? before?.size, cost };
}

function readPlan(entries: unknown): PlanEntry[] {
  return asRecords(entries)
    .slice(0, CARD_LIMITS.list)
    .map(({ content, status }) => ({
      content: cut(contentText(content), CARD_LIMITS.label),
      status: status === "in_progress" || status === "completed" ? status : "pending",
    }));
}

/** A tool call's place in the card, and the room that it takes. */
interface Tracked {
  index: number;
  size: number;
}

/** The one reducer: a live turn and a transcript give it the same entries, so they get the same card. */
export function createCardFold() {
  const card: Card = { parts: [], plan: [], usage: null };
  const shown = new Map<string, Tracked>();
  const open = new Map<string, Loose>();
  /** Open calls that may never be heard of again: known only from a permission request, or refused. */
  const unawaited = new Set<string>();
  let size = 0;
  let answer = "";
  let inParagraph = false;
  let messageId: unknown;
  let toolCalls = 0;

  function set(index: number, part: CardPart): CardPatch[] {
    card.parts[index] = part;
    // A copy, because later text is added to the card's own part.
    return [{ index, part: { ...part } }];
  }

  const isFull = (): boolean => card.parts.length >= CARD_LIMITS.parts || size >= CARD_LIMITS.whole;
  const sayFull = (): CardPatch[] => (card.parts.at(-1) === FULL ? [] : set(card.parts.length, FULL));

  function append(index: number, part: CardPart, text: string): CardPatch[] {
    const room = CARD_LIMITS[part.type] - part.text.length;
    if (room < 0 || size >= CARD_LIMITS.whole) return [];
    const added = cut(text, room);
    part.text += added;
    size += added.length;
    return [{ index, append: added }];
  }

  function addText(type: "text" | "thought", update: Loose): CardPatch[] {
    const text = contentText(update.content ?? update.text);
    if (!text) return [];
    const isNewMessage = type === "text" && !!messageId && !!update.messageId && update.messageId !== messageId;
    if (type === "text") {
      if (answer.length < CARD_LIMITS.answer) {
        const added = answer && (!inParagraph || isNewMessage) ? `\n\n${text}` : text;
        answer += cut(added, CARD_LIMITS.answer - 1 - answer.length);
      }
      messageId = update.messageId;
      inParagraph = true;
    }
    const last = card.parts.at(-1);
    if (last === FULL) return [];
    if (last?.type === type && !isNewMessage) return append(card.parts.length - 1, last, text);
    if (isFull()) return sayFull();
    const part = { type, text: cut(text, CARD_LIMITS[type]) };
    size += part.text.length;
    return set(card.parts.length, part);
  }

  function toolAt(id: string): ToolPart | undefined {
    const part = card.parts[shown.get(id)?.index ?? -1];
    return part?.type === "tool" ? part : undefined;
  }

  function showCall(id: string, call: Loose, delta: string): CardPatch[] {
    const before = toolAt(id);
    const tracked = shown.get(id) ?? { index: card.parts.length, size: 0 };
    if (!before && (isFull() || card.parts.at(-1) === FULL)) return sayFull();
    const now = describeCall(call);
    const whole = {
      ...now,
      command: now.command ?? before?.command,
      input: now.input ?? before?.input,
      // A finished edit often reports only a summary, and its diff is still what the reader wants.
      diffs: now.diffs.length ? now.diffs : (before?.diffs ?? []),
      paths: now.paths.length ? now.paths : (before?.paths ?? []),
      text: now.text || (before?.text ?? "") + delta,
      permission: before?.permission,
    };
    // Calls share what room is left, so that late ones still show their title and status.
    const part = trimmed(whole, size - tracked.size < CARD_LIMITS.whole / 2 ? 1 : 1 / 40);
    const partSize = JSON.stringify(part).length;
    size += partSize - tracked.size;
    shown.set(id, { index: tracked.index, size: partSize });
    return set(tracked.index, part);
  }

  function updateCall(update: Loose): CardPatch[] {
    const id = String(update.toolCallId);
    const before = toolAt(id);
    const known = open.get(id) ?? (before && { title: before.title, kind: before.kind, status: before.status });
    const delta = outputDelta(update);
    const onlyOutput = delta && !update.content && (update.status ?? before?.status) === before?.status;
    if (before && onlyOutput) return append(shown.get(id)?.index ?? 0, before, delta);
    if (!known) {
      toolCalls++;
      inParagraph = false;
    }
    const call = mergeCall(known, update);
    if (!isOpen(call)) open.delete(id);
    else if (open.has(id) || open.size < CARD_LIMITS.openCalls) open.set(id, call);
    return showCall(id, call, delta);
  }

  function amend(id: string, change: Partial<ToolPart>): CardPatch[] {
    const part = toolAt(id);
    return part ? set(shown.get(id)?.index ?? 0, { ...part, ...change }) : [];
  }

  function setPlan(entries: unknown): CardPatch[] {
    card.plan = readPlan(entries);
    return [{ plan: card.plan }];
  }

  function applyUpdate(update: Loose): CardPatch[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return addText("text", update);
      case "agent_thought_chunk":
        return addText("thought", update);
      case "tool_call":
      case "tool_call_update":
        unawaited.delete(String(update.toolCallId));
        return updateCall(update);
      case "plan":
        return setPlan(update.entries);
      case "usage_update":
        card.usage = readUsage(update, card.usage);
        return [{ usage: card.usage }];
      default:
        return [];
    }
  }

  function apply({ k, p }: Entry): CardPatch[] {
    const payload = asRecord(p);
    if (k === "update") return applyUpdate(payload);
    if (k === "permission_request") {
      const call = asRecord(payload.toolCall);
      if (!open.has(String(call.toolCallId))) unawaited.add(String(call.toolCallId));
      return updateCall(call);
    }
    if (k === "permission_outcome" && payload.outcome !== "allowed") unawaited.add(String(payload.toolCallId));
    if (k === "permission_outcome" && (payload.outcome === "allowed" || payload.outcome === "rejected")) {
      return amend(String(payload.toolCallId), { permission: payload.outcome });
    }
    if (k !== "turn_end") return [];
    // Agents leave calls open when they are cancelled or crash.
    open.clear();
    const unfinished = [...shown.keys()].filter((id) => isOpen({ status: toolAt(id)?.status }));
    return unfinished.flatMap((id) => amend(id, { status: "cancelled" }));
  }

  return {
    card,
    apply,
    /** All the agent's text, with a blank line where a tool call came between. */
    text: (): string => answer.trim().toWellFormed(),
    toolCalls: (): number => toolCalls,
    hasOpenCall: (): boolean => open.keys().some((id) => !unawaited.has(id)),
    openCall: (id: string): Loose | undefined => open.get(id),
  };
}
