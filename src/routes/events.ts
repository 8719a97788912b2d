import * as v from "valibot";
import type { Bus } from "../bus/bus.ts";
import type { Position } from "../bus/events.ts";
import { eventView } from "../bus/messages.ts";
import { described } from "../input.ts";
import type { Services } from "../services.ts";
import { chat, type Route } from "./route.ts";
import { eventStream } from "./streams.ts";

const Events = v.object({ last_event_id: v.optional(described(v.string(), "Or the Last-Event-ID header")) });

const CHUNK_CHARACTERS = 64 * 1024;
const CATCH_UP_PAGE = 20;
/** A reader further behind than this is better served by reading the threads again. */
const CATCH_UP_MESSAGES = 10_000;

const frame = (id: string, json: string): string => `id: ${id}\ndata: ${json}\n\n`;

/**
 * A reader is a place in the shared list of recent events, and has no buffer of its own. One that has fallen out
 * of the list is sent `bus.reset` and the messages it missed, from the database.
 */
function reader({ events, messages }: Bus, start: Position, isOperator: boolean): () => string {
  let { number, messageKey } = start;
  /** While catching up: where the list of recent events takes over. */
  let rejoin: Position | undefined;

  function stored(until: Position): string {
    const missed = messages
      .storedAfter(messageKey, CATCH_UP_PAGE)
      .filter(({ message }) => message.key <= until.messageKey);
    if (!missed.length) {
      ({ number, messageKey } = until);
      rejoin = undefined;
      return `id: ${events.idOf(until)}\n\n`;
    }
    const frames = missed.map(({ thread, message }) => {
      messageKey = message.key;
      if (thread.deletedAt !== null || (message.humanOnly && !isOperator)) return "";
      return frame(
        events.idOf({ number: 0, messageKey }),
        JSON.stringify({ type: "msg.new", payload: eventView(thread, message) }),
      );
    });
    return frames.join("") || ":\n\n";
  }

  return () => {
    if (rejoin) return stored(rejoin);
    const head = events.head();
    if (number < head.number && !events.frame(number)) {
      rejoin = head;
      if (head.messageKey - messageKey > CATCH_UP_MESSAGES) messageKey = head.messageKey;
      return frame(events.idOf({ number: 0, messageKey }), JSON.stringify({ type: "bus.reset", payload: {} }));
    }
    let text = "";
    for (let next = events.frame(number); next && text.length < CHUNK_CHARACTERS; next = events.frame(++number)) {
      if (isOperator || !next.operatorOnly) text += frame(next.id, next.json);
      messageKey = next.messageKey;
    }
    return text;
  };
}

export function eventRoutes({ bus }: Services, closing: AbortSignal): Route[] {
  return [
    chat(
      "GET /events",
      "Stream events as `{type, payload}`, from now or from after an event's id.",
      Events,
      (input, { caller, http, signal }) => {
        const lastId = http.req.header("last-event-id") ?? input.last_event_id;
        const start = lastId ? bus.events.after(lastId) : bus.events.head();
        const next = reader(bus, start, caller.kind === "operator");
        // The first frame has an id and no data, so a client that drops before any event still knows its place.
        let hello = `retry: 1000\nid: ${bus.events.idOf(start)}\n\n`;
        const take = (): string => {
          const text = hello || next();
          hello = "";
          return text;
        };
        return eventStream({ take, watch: bus.events.watch }, AbortSignal.any([signal(), closing]));
      },
    ),
  ];
}
