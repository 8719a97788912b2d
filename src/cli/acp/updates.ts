import type { SessionUpdate, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import type { Diff, PlanEntry, ToolPart } from "../../adapters/acp/card-types.ts";
import type { MessageView } from "../../bus/message-view.ts";
import { type Happening, nameOf, type TurnHappening } from "../follow/happenings.ts";
import { fenced } from "../follow/seating.ts";

type ChunkKind = "agent_message_chunk" | "agent_thought_chunk" | "user_message_chunk";

export const escapeMarkdown = (text: string): string => text.replace(/[\\`*_[\]<>]/g, "\\$&");

export const textContent = (text: string): ToolCallContent => ({ type: "content", content: { type: "text", text } });

export const diffContent = ({ path, old_text, new_text }: Diff): ToolCallContent => ({
  type: "diff",
  path,
  oldText: old_text,
  newText: new_text,
});

/** Agents number their calls on their own, so two may use the same id. */
export const toolCallId = (turnId: string, id: string): string => `${turnId}:${id}`;

function toolCall(voice: TurnHappening, tool: ToolPart) {
  return {
    toolCallId: toolCallId(voice.turn_id, tool.id),
    title: `${nameOf(voice)}: ${tool.title}`,
    kind: tool.kind as ToolKind,
    status: tool.status === "cancelled" ? ("failed" as const) : tool.status,
    content: [...tool.diffs.map(diffContent), ...(tool.text ? [textContent(fenced(tool.text))] : [])],
    locations: tool.paths.map((path) => ({ path })),
    rawInput: tool.input,
  };
}

export type Updates = ReturnType<typeof createUpdates>;

/** A team's work as one agent's updates. An editor knows of no handles, so each stretch of text starts with one. */
export function createUpdates(send: (update: SessionUpdate) => void) {
  const plans = new Map<string, PlanEntry[]>();
  const calls = new Set<string>();
  let speaker: string | undefined;

  function chunk(sessionUpdate: ChunkKind, id: string, name: string | undefined, text: string): void {
    const isNew = speaker !== `${sessionUpdate} ${id}`;
    const heading = isNew ? `${speaker ? "\n\n" : ""}${name ? `**${escapeMarkdown(name)}**\n\n` : ""}` : "";
    speaker = `${sessionUpdate} ${id}`;
    send({ sessionUpdate, content: { type: "text", text: heading + text } });
  }

  function message({ id, author_kind, author_name, content }: MessageView): void {
    if (author_kind === "operator") chunk("user_message_chunk", id, undefined, content);
    else
      chunk(
        "agent_message_chunk",
        id,
        author_kind === "seat" || author_kind === "mcp" ? `@${author_name}` : author_name,
        content,
      );
  }

  function showPlans(name: string, plan: PlanEntry[]): void {
    plans.set(name, plan);
    const entries = [...plans].flatMap(([owner, steps]) =>
      steps.map(({ content, status }) => ({ content: `${owner}: ${content}`, status, priority: "medium" as const })),
    );
    send({ sessionUpdate: "plan", entries });
  }

  function ofTurn(happening: TurnHappening): void {
    const [id, name] = [happening.turn_id, nameOf(happening)];
    if (happening.type === "text") chunk("agent_message_chunk", id, name, happening.text);
    else if (happening.type === "thought") chunk("agent_thought_chunk", id, name, happening.text);
    else if (happening.type === "plan") showPlans(name, happening.plan);
    else if (happening.type === "tool") {
      // What follows a new call is a new stretch of text.
      if (happening.is_new) speaker &&= "tool";
      const call = toolCall(happening, happening.tool);
      calls.add(call.toolCallId);
      send(happening.is_new ? { sessionUpdate: "tool_call", ...call } : { sessionUpdate: "tool_call_update", ...call });
    } else if (happening.type === "turn_end" && happening.error)
      chunk("agent_message_chunk", `${id} end`, `${name} failed`, fenced(happening.error));
  }

  return {
    send,
    hasShown: (id: string): boolean => calls.has(id),
    show: (happening: Happening): void =>
      happening.type === "message" ? message(happening.message) : ofTurn(happening),
    /** Words of Parley's own. */
    say: (text: string): void => chunk("agent_message_chunk", crypto.randomUUID(), "Parley", text),
  };
}
