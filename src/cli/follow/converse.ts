import type { DecisionView } from "../../bus/decisions.ts";
import type { BusEvent } from "../../bus/events.ts";
import type { MessageView } from "../../bus/message-view.ts";
import { ParleyError } from "../../errors.ts";
import type { DecisionAnswer } from "../../store/schema/bus.ts";
import type { Client } from "../client.ts";
import { createFloor } from "./floor.ts";
import type { Show } from "./happenings.ts";
import { createWorkReader } from "./work.ts";

export interface Question {
  decision: DecisionView;
  /** Fires when the decision closes, here or elsewhere. Its reason is the answer, or null. */
  closed: AbortSignal;
  /** Why the bus refused the last answer. */
  problem?: string;
}

export interface Conversation {
  bus: Client;
  threadId: string;
  /** The operator's post. */
  message: { content: string; mentions?: string[]; images?: object[] };
  /** Stops every seat. */
  stop: AbortSignal;
  show: Show;
  /** Nothing leaves the decision to the console; `leave` also stops waiting for it once the team rests. */
  decide(question: Question): Promise<DecisionAnswer | "leave" | undefined>;
}

export type Ending = "completed" | "failed" | "cancelled" | "waiting";

/** A bus that was killed sends no event to say so. */
const CHECK_MS = 5000;
const MAY_END = /^(turn\.ended|decision\.closed|seat\.(changed|removed)|thread\.)/;

/** Posts as the operator, and follows the thread and its delegated tasks until nobody has anything left to do. */
export async function converse({ bus, threadId, message, stop, show, decide }: Conversation): Promise<Ending> {
  const hangUp = new AbortController();
  const done = Promise.withResolvers<Ending>();
  const floor = createFloor(show);
  const open = new Map<string, { closing: AbortController; isLeft: boolean }>();
  let steps: Promise<unknown> = Promise.resolve();
  let timer: Timer | undefined;

  /** Events, timers and answers take turns, so that things are shown in order. */
  const step = (work: () => Promise<unknown>): Promise<unknown> => {
    steps = steps.then(() => hangUp.signal.aborted || work()).catch(done.reject);
    return steps;
  };

  async function settle(question: Question): Promise<"leave" | undefined> {
    const answer = await decide(question);
    if (!answer || question.closed.aborted) return undefined;
    if (answer === "leave") return answer;
    try {
      await bus.post(`/api/decisions/${question.decision.id}`, answer);
    } catch (error) {
      if (!(error instanceof ParleyError) || error.status >= 500) throw error;
      // Any other refusal means that it has just been closed elsewhere.
      if (error.code === "INVALID_ARGUMENT") return settle({ ...question, problem: error.message });
    }
    return undefined;
  }

  function close(id: string, answer: DecisionAnswer | null): void {
    open.get(id)?.closing.abort(answer);
    open.delete(id);
  }

  async function follow(events: AsyncIterable<BusEvent>, seq: number): Promise<Ending> {
    const work = createWorkReader(bus, threadId, seq, floor.add);

    async function ask(decision: DecisionView): Promise<void> {
      if (open.has(decision.id) || stop.aborted || !(await work.isOurs(decision.thread_id))) return;
      const entry = { closing: new AbortController(), isLeft: false };
      open.set(decision.id, entry);
      await work.catchUp();
      floor.flush();
      settle({ decision, closed: entry.closing.signal }).then((outcome) => {
        entry.isLeft = outcome === "leave";
        if (entry.isLeft) step(check);
      }, done.reject);
    }

    async function readDecisions(): Promise<void> {
      const listed = await bus.get<DecisionView[]>("/api/decisions");
      for (const id of [...open.keys()]) {
        if (!listed.some((each) => each.id === id))
          close(id, (await bus.get<DecisionView>(`/api/decisions/${id}`)).answer);
      }
      for (const decision of listed) await ask(decision);
    }

    const isBusy = async (): Promise<boolean> =>
      (await bus.get<{ busy: boolean }>(`/api/threads/${threadId}/activity`)).busy;

    async function check(): Promise<void> {
      if (await isBusy()) return;
      await readDecisions();
      if (!stop.aborted && [...open.values()].some(({ isLeft }) => !isLeft)) return;
      // An answer between the two questions may have set the team going again.
      if (await isBusy()) return;
      await work.catchUp();
      const statuses = work.statuses();
      if (stop.aborted || statuses.at(-1) === "cancelled") done.resolve("cancelled");
      else done.resolve(open.size ? "waiting" : statuses.includes("failed") ? "failed" : "completed");
    }

    async function take(event: BusEvent): Promise<void> {
      const { type, payload } = event;
      if (type === "bus.reset") return work.catchUp().then(readDecisions).then(check);
      const isFollowed = /^(turn|decision)\.|^msg\.new$/.test(type) || MAY_END.test(type);
      if (!isFollowed || !("thread_id" in payload) || !(await work.isOurs(String(payload.thread_id)))) return;
      if (type === "decision.opened") await ask(payload);
      else if (type === "decision.closed") close(payload.id, payload.answer);
      else await work.take(event);
      if (MAY_END.test(type)) await check();
    }

    const stopAll = (): unknown => bus.post(`/api/threads/${threadId}/stop`).then(() => step(check), done.reject);
    if (stop.aborted) stopAll();
    stop.addEventListener("abort", stopAll, { signal: hangUp.signal });
    timer = setInterval(() => step(check), CHECK_MS);
    step(() => readDecisions().then(check));
    (async () => {
      for await (const event of events) await step(() => take(event));
    })().catch(done.reject);
    return done.promise;
  }

  try {
    const events = await bus.events(hangUp.signal);
    if (stop.aborted) return "cancelled";
    return await follow(events, (await bus.post<MessageView>(`/api/threads/${threadId}/messages`, message)).seq);
  } finally {
    clearInterval(timer);
    hangUp.abort();
    await steps;
    floor.flush();
    for (const id of [...open.keys()]) close(id, null);
  }
}
