import { and, desc, eq, sql } from "drizzle-orm";
import type { Usage } from "../../adapters/acp/card-types.ts";
import type { TurnPlace } from "../../adapters/acp/session-types.ts";
import type { Thread } from "../../bus/context.ts";
import { type NewMessage, SYSTEM } from "../../bus/messages.ts";
import { tidy } from "../../bus/names.ts";
import { resolveWorkspace } from "../../bus/workspace.ts";
import { ParleyError } from "../../errors.ts";
import { userHome } from "../../home.ts";
import type { Services } from "../../services.ts";
import { importedSessions } from "../../store/schema/history.ts";
import type { Seat, Turn } from "../context.ts";
import { draftsOf, piecesOf } from "../endings.ts";
import { isWithin } from "../paths.ts";

export type Imported = typeof importedSessions.$inferSelect;

/** A session to import. */
export interface PastSession extends Pick<Imported, "adapter" | "sessionId" | "startedAt" | "updatedAt"> {
  cwd: string;
  title?: string | null;
  /** The sessions that it replaced, nearest first. */
  ancestors: string[];
}

export interface PastTurn extends Pick<Turn, "status" | "error" | "toolCalls" | "startedAt"> {
  asked: NewMessage[];
  answer: string;
  usage: Usage | null;
  place: TurnPlace;
  endedAt: number;
  /** Where the next import goes on. */
  reached: Pick<Imported, "position" | "progress">;
}

const TOPIC_LENGTH = 80;
const NO_ANSWER: Record<string, string> = {
  completed: "ended its turn without an answer.",
  cancelled: "was stopped.",
  failed: "failed.",
};

/** Stores past turns as a thread with one seat, which can go on with the session. It wakes nobody. */
export function createRecorder({ store: { db }, bus, team, adapters, config, env }: Services) {
  const { threads, messages, secrets } = bus;
  const byId = db
    .select()
    .from(importedSessions)
    .where(
      and(
        eq(importedSessions.adapter, sql.placeholder("adapter")),
        eq(importedSessions.sessionId, sql.placeholder("sessionId")),
      ),
    )
    .orderBy(desc(importedSessions.key))
    .prepare();

  /** A session in the user's home folder does not make all of it a workspace: the operator is asked instead. */
  function workspaceFor(cwd: string): string | null {
    try {
      const folder = resolveWorkspace(cwd, env);
      return isWithin(folder, userHome(env)) ? null : folder;
    } catch (error) {
      if (error instanceof ParleyError) return null;
      throw error;
    }
  }

  function startThread({ adapter, cwd, title }: PastSession, first: PastTurn): Seat {
    const known = adapters.find(adapter);
    const name = known?.name ?? adapter;
    const opening = tidy(secrets.mask(title || first.asked[0]?.content || "").slice(0, 1000));
    const topic = opening.length > TOPIC_LENGTH ? `${opening.slice(0, TOPIC_LENGTH).toWellFormed()}…` : opening;
    const thread = threads.insert(
      { topic: /[\p{L}\p{N}]/u.test(topic) ? topic : `A session with ${name}` },
      { workspace: known?.remote ? null : workspaceFor(cwd), createdAt: first.startedAt },
    );
    const agent = bus.agents.insert({ ide: name, model: "ACP", display_name: name }, "seat");
    return team.seats.insert({
      id: agent.id,
      threadKey: thread.key,
      adapter,
      handle: bus.members.join(thread, agent, { like: adapter }).handle,
      remote: known?.remote,
      workspace: known?.remote ? cwd : null,
      permissions: config.permissions,
      lead: true,
      chosen: known ? adapters.defaultsOf(adapter) : {},
    });
  }

  function recordTurn(thread: Thread, seat: Seat, { asked, answer, reached: _, ...columns }: PastTurn): void {
    for (const message of asked) {
      const [first = "", ...more] = piecesOf(secrets.mask(message.content));
      messages.record(thread, { ...message, content: first, createdAt: columns.startedAt });
      for (const content of more)
        messages.record(thread, { ...message, content, metadata: null, createdAt: columns.startedAt });
    }
    const pieces = draftsOf(seat, secrets.mask(answer));
    if (!pieces.length && !columns.toolCalls && columns.status === "completed") return;
    const { lastSeq } = threads.getByKey(thread.key);
    const error = columns.error && secrets.mask(columns.error);
    const turn = team.turns.insert(seat, { ...columns, error, upTo: lastSeq, messageSeq: lastSeq + 1 });
    const notice = { ...SYSTEM, content: `@${seat.handle} ${NO_ANSWER[turn.status]}` };
    for (const [at, draft] of (pieces.length ? pieces : [notice]).entries()) {
      messages.record(thread, { ...draft, turnId: at === 0 ? turn.id : null, createdAt: columns.endedAt });
    }
  }

  return {
    imported: (adapter: string, sessionId: string): Imported[] => byId.all({ adapter, sessionId }),

    /** Inside a write. `before` is the session's own row, else that of the session it replaced. */
    record(session: PastSession, before: Imported | undefined, isOwnRow: boolean, turns: PastTurn[]): Imported {
      const last = turns.at(-1) as PastTurn;
      const seat = before ? team.seats.get(before.seatId) : startThread(session, turns[0] as PastTurn);
      const thread = threads.getByKey(seat.threadKey);
      for (const turn of turns) recordTurn(thread, seat, turn);
      const { lastSeq } = threads.getByKey(thread.key);
      threads.update(thread, { readSeq: lastSeq });
      const { adapter, sessionId, startedAt, cwd } = session;
      const { file } = last.place;
      team.seats.update(seat.id, {
        sessionId,
        sessionFile: file,
        sessionFolder: (!seat.remote && workspaceFor(cwd)) || cwd,
        seenSeq: lastSeq,
        briefing: "",
      });
      const row = {
        adapter,
        sessionId,
        startedAt,
        file,
        ...last.reached,
        threadKey: thread.key,
        seatId: seat.id,
      };
      return db
        .insert(importedSessions)
        .values({ ...row, key: isOwnRow ? before?.key : undefined })
        .onConflictDoUpdate({ target: importedSessions.key, set: row })
        .returning()
        .get();
    },

    /** Inside a write. */
    markWhole({ key }: Imported, updatedAt: number | null): void {
      db.update(importedSessions).set({ updatedAt }).where(eq(importedSessions.key, key)).run();
    },
  };
}
