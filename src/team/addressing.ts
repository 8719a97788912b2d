import type { Message, Thread } from "../bus/context.ts";
import { addressees, type Participant } from "../bus/members.ts";
import { mentionedIn } from "../bus/mentions.ts";
import { fold, RESERVED_HANDLES, toHandle } from "../bus/names.ts";
import type { Seat, TeamOptions } from "./context.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";

export type Draft = Pick<Message, "content" | "metadata" | "authorId" | "authorKind" | "replyToSeq">;

export interface Addressed {
  seats: Seat[];
  /** The participants that are not seats. */
  others: Participant[];
  /** The adapters that get a seat first. */
  adapters: string[];
  /** The message addresses nobody, and so goes to the lead. */
  byDefault: boolean;
}

const AT_SIGN = /[@＠]/;

/** Whom a message wakes. */
export function createAddressing({ bus, adapters }: TeamOptions, seats: Seats, turns: Turns) {
  /** The enabled adapters that a message names, by id or as `custom:<id>`. */
  function adaptersIn({ content, metadata }: Draft, participants: Participant[]): string[] {
    const listed = [...(metadata?.mentions ?? []), ...(metadata?.handoff_target ? [metadata.handoff_target] : [])];
    if (!listed.length && !AT_SIGN.test(content)) return [];
    const ids = [...adapters.enabledIds()].filter((id) => !RESERVED_HANDLES.has(fold(id)));
    const idOf = new Map(ids.flatMap((id) => [id, `custom:${id}`].map((name) => [fold(name), id])));
    const names = mentionedIn(content, [...participants.map(({ handle }) => handle), ...idOf.keys()]);
    return [...new Set([...names, ...listed].flatMap((name) => idOf.get(fold(name).replace(/^@/, "")) ?? []))];
  }

  return function addressed(thread: Thread, draft: Draft): Addressed {
    const { authorKind, authorId, replyToSeq } = draft;
    const mayAddress =
      authorKind === "operator" || replyToSeq !== null || draft.metadata || AT_SIGN.test(draft.content);
    if (!mayAddress) return { seats: [], others: [], adapters: [], byDefault: false };
    const participants = bus.members.list(thread);
    const original = replyToSeq === null ? undefined : bus.messages.at(thread, replyToSeq);
    // The notice of a failed turn stands in for its seat's answer.
    const repliedTo = original?.turnId ? turns.find(original.turnId)?.seatId : original?.authorId;
    // The bus's own messages name seats and quote agents without meaning to wake anyone.
    const content = authorKind === "system" ? "" : draft.content;
    const named = new Set(addressees({ ...draft, content }, participants, repliedTo));
    const unseated: string[] = [];
    if (authorKind === "operator" || /custom:/i.test(content)) {
      for (const id of adaptersIn(draft, participants)) {
        const holder = participants.find(({ handle }) => fold(handle) === fold(toHandle(id)));
        if (holder && holder.agent.id !== authorId) named.add(holder);
        if (!holder && authorKind === "operator") unseated.push(id);
      }
    }
    const byDefault = authorKind === "operator" && !named.size && !unseated.length;
    const ids = new Set(Array.from(named, ({ agent }) => agent.id));
    return {
      seats: seats.in(thread.key).filter((seat) => (byDefault ? seat.lead : ids.has(seat.id))),
      others: [...named].filter(({ agent }) => agent.kind !== "seat"),
      adapters: unseated,
      byDefault,
    };
  };
}
