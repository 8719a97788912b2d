import { createReadStream, existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Readable } from "node:stream";
import { eq, notExists } from "drizzle-orm";
import type { Card } from "../adapters/acp/card-types.ts";
import { readLines } from "../adapters/acp/lines.ts";
import { ParleyError } from "../errors.ts";
import { threads } from "../store/schema/bus.ts";
import { transcripts } from "../store/schema/team.ts";
import { emptyCard } from "./card-feed.ts";
import type { Seat, TeamOptions, Turn } from "./context.ts";
import { type Mask, type Masks, maskAll } from "./masks.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";

interface Parts {
  seats: Seats;
  turns: Turns;
  masks: Masks;
}

async function* maskedLines(path: string, range: { start?: number; end?: number }, mask: Mask): AsyncGenerator<string> {
  for await (const { text } of readLines(createReadStream(path, range))) if (text) yield `${mask(text)}\n`;
}

export type Transcripts = ReturnType<typeof createTranscripts>;

/** A turn's card is not stored: it is read back from the transcript, by the reducer that made it live. */
export function createTranscripts({ home, store }: TeamOptions, { seats, turns, masks }: Parts) {
  const { db } = store;

  return {
    async read({ place, seatId }: Turn): Promise<{ card: Card; toolCalls: number }> {
      if (!place) return { card: emptyCard(), toolCalls: 0 };
      const seat = seats.findEvenRemoved(seatId) as Seat;
      await masks.recall(seat);
      const { readTurn } = await import("../adapters/acp/transcript-reader.ts");
      const { card, toolCalls } = await readTurn(home.transcripts, place);
      return { card: maskAll(card, masks.of(seat)), toolCalls };
    },

    /** A turn's lines as they were written, less its program's keys. The first turn's include the header. */
    async raw(turn: Turn): Promise<ReadableStream> {
      const path = turn.place && join(home.transcripts, turn.place.file);
      if (!path || !existsSync(path))
        throw new ParleyError(
          "NOT_FOUND",
          "This turn has no transcript: its agent was never prompted, or it was deleted.",
        );
      const { before, after } = turns.neighbours(turn);
      const seat = seats.findEvenRemoved(turn.seatId) as Seat;
      await masks.recall(seat);
      const end = after?.place ? after.place.offset - 1 : undefined;
      const lines = maskedLines(path, { start: before ? turn.place?.offset : 0, end }, masks.exact(seat));
      return Readable.toWeb(Readable.from(lines, { objectMode: false })) as unknown as ReadableStream;
    },

    /** Deletes the transcripts of the threads that have been purged. */
    async sweep(): Promise<void> {
      const isOrphan = notExists(db.select().from(threads).where(eq(threads.key, transcripts.threadKey)));
      for (const { file } of db.select().from(transcripts).where(isOrphan).all()) {
        await rm(join(home.transcripts, file), { force: true });
        await store.write(() => db.delete(transcripts).where(eq(transcripts.file, file)).run());
      }
    },
  };
}
