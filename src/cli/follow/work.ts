import type { BusEvent } from "../../bus/events.ts";
import type { MessageView } from "../../bus/message-view.ts";
import type { ThreadView } from "../../bus/threads.ts";
import type { TurnDetail, TurnView } from "../../team/views.ts";
import { type Client, withQuery } from "../client.ts";
import { createTurnReader, type Show, type TurnReader } from "./happenings.ts";

export async function* messagesAfter(bus: Client, threadId: string, seq: number): AsyncGenerator<MessageView> {
  for (let after_seq = seq, hasMore = true; hasMore; ) {
    const response = await bus.request(withQuery(`/api/threads/${threadId}/messages`, { after_seq }));
    const page = (await response.json()) as MessageView[];
    yield* page;
    after_seq = page.at(-1)?.seq ?? after_seq;
    hasMore = response.headers.get("x-has-more") === "true";
  }
}

/** The bus quotes a task's report under the line that announces it, but that report has just been streamed. */
function withoutReport(message: MessageView): MessageView {
  const isResult = message.author_kind === "system" && message.metadata?.task_id !== undefined;
  return isResult ? { ...message, content: message.content.split("\n", 1).join() } : message;
}

/** Shows the work in a thread and its child threads from message `seq` on: each thing once, whatever events are lost. */
export function createWorkReader(bus: Client, threadId: string, seq: number, show: Show) {
  const ours = new Map([[threadId, true]]);
  const running = new Map<string, { reader: TurnReader; version: number }>();
  const ended = new Map<string, TurnView["status"] | undefined>();
  let shownSeq = seq;

  async function isOurs(id: string): Promise<boolean> {
    if (!ours.has(id)) {
      const response = await bus.send(`/api/threads/${id}`);
      const parent = response.ok && ((await response.json()) as ThreadView).parent_id;
      ours.set(id, Boolean(parent && (await isOurs(parent))));
    }
    return ours.get(id) === true;
  }

  function start({ id, thread_id, handle }: TurnView) {
    const voice = { thread_id, turn_id: id, handle, delegated: thread_id !== threadId };
    const turn = running.get(id) ?? { reader: createTurnReader(voice, show), version: 0 };
    running.set(id, turn);
    return turn;
  }

  async function readTurn(id: string): Promise<void> {
    if (ended.has(id)) return;
    const detail = await bus.get<TurnDetail>(`/api/turns/${id}`);
    const turn = Object.assign(start(detail), { version: detail.version });
    for (const [index, part] of detail.card.parts.entries()) turn.reader.apply({ index, part });
    turn.reader.apply({ plan: detail.card.plan });
    if (detail.status === "running") return;
    running.delete(id);
    // A lead that cancels a task of its own has not been stopped.
    ended.set(id, detail.thread_id !== threadId && detail.status === "cancelled" ? undefined : detail.status);
    turn.reader.end(detail);
  }

  async function readMessages(): Promise<void> {
    for await (const message of messagesAfter(bus, threadId, shownSeq)) {
      shownSeq = message.seq;
      if (message.turn_id) await readTurn(message.turn_id);
      else show({ type: "message", message: withoutReport(message) });
    }
  }

  return {
    isOurs,
    /** How the turns have ended. */
    statuses: (): TurnView["status"][] => [...ended.values()].filter((status) => status !== undefined),

    async catchUp(): Promise<void> {
      for (const id of [...running.keys()]) await readTurn(id);
      await readMessages();
    },

    /** Takes an event of one of our threads. */
    async take({ type, payload }: BusEvent): Promise<void> {
      if (type === "msg.new" && payload.thread_id === threadId && payload.seq > shownSeq) await readMessages();
      else if (type === "turn.started" && !ended.has(payload.id)) start(payload);
      else if (type === "turn.ended") await readTurn(payload.id);
      else if (type === "turn.update") {
        const turn = running.get(payload.turn_id);
        if (!turn || payload.version > turn.version + 1) return readTurn(payload.turn_id);
        if (payload.version <= turn.version) return;
        turn.version = payload.version;
        payload.patches.forEach(turn.reader.apply);
      }
    },
  };
}
