import type { Message, Thread } from "../bus/context.ts";
import type { Seat, TeamOptions } from "./context.ts";
import { reportedBy, type Seats } from "./seats.ts";
import { commandIn } from "./slash-commands.ts";
import type { Turns } from "./turns.ts";
import type { Wakes } from "./wakes.ts";

export interface Feedback {
  messages: Message[];
  hasMore: boolean;
}

interface Parts {
  seats: Seats;
  turns: Turns;
  wakes: Wakes;
}

/** What the operator writes while an agent is at work. */
export function createFeedback({ store, bus: { pages, threads } }: TeamOptions, { seats, turns, wakes }: Parts) {
  function after(thread: Thread, seq: number): Feedback & { upTo: number } {
    const page = pages.read(thread, { after: seq });
    return { ...page, messages: page.messages.filter(({ authorKind }) => authorKind === "operator") };
  }

  function take(seat: Seat): Feedback {
    const turn = turns.runningOf(seat.id);
    if (!turn) return { messages: [], hasMore: false };
    const page = after(threads.getByKey(seat.threadKey), Math.max(turn.upTo, seat.heardSeq));
    // A slash command only works as a prompt, so it keeps its turn.
    const messages = page.messages.filter(({ content }) => !commandIn(content, reportedBy(seat).commands));
    const seqs = messages.map(({ seq }) => seq);
    wakes.drop(seat, seqs);
    turns.update(turn.id, { wokenBy: [...turn.wokenBy, ...seqs] });
    seats.update(seat.id, { heardSeq: page.upTo });
    return { messages, hasMore: page.hasMore };
  }

  return {
    after,
    /** Each message is given once, and then neither wakes the seat nor comes again in its next prompt. */
    forSeat: (seatId: string): Promise<Feedback> => store.write(() => take(seats.get(seatId))),
  };
}
