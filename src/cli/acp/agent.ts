import {
  type AgentContext,
  agent,
  PROTOCOL_VERSION,
  type PromptRequest,
  RequestError,
  type SessionUpdate,
  type StopReason,
  type Stream,
} from "@agentclientprotocol/sdk";
import { messageOf, ParleyError } from "../../errors.ts";
import { VERSION } from "../../version.ts";
import type { Cli } from "../context.ts";
import { converse, type Ending } from "../follow/converse.ts";
import { reachBus } from "../follow/seating.ts";
import { messagesAfter } from "../follow/work.ts";
import { createDecider } from "./decisions.ts";
import { toMessage } from "./prompt.ts";
import { createSessions, type TeamChoice } from "./sessions.ts";
import { createUpdates, type Updates } from "./updates.ts";

const REPLAYED_MESSAGES = 500;
const STOP_REASONS: Record<Ending, StopReason> = {
  completed: "end_turn",
  failed: "end_turn",
  cancelled: "cancelled",
  waiting: "max_turn_requests",
};
/** JSON-RPC's codes for bad parameters and for a failure, and ACP's for something that does not exist. */
const codeFor = ({ status }: ParleyError): number => (status === 404 ? -32002 : status === 400 ? -32602 : -32603);

/** Editors show an error's message and little else. */
const explained =
  <Context, Result>(handler: (context: Context) => Promise<Result>) =>
  (context: Context): Promise<Result> =>
    handler(context).catch((error) => {
      throw error instanceof ParleyError ? new RequestError(codeFor(error), error.message, error.body) : error;
    });

/** Speaks ACP as one agent until the editor hangs up or `quit` fires. The turns that it waited for are then stopped. */
export async function serveEditor(cli: Cli, team: TeamChoice, stream: Stream, quit: AbortSignal): Promise<void> {
  const sessions = createSessions(team);
  const prompts = new Map<string, { stop: AbortController; ended: Promise<unknown> }>();
  let hasForms = false;

  function updatesFor(client: AgentContext, sessionId: string): Updates {
    const send = (update: SessionUpdate): void =>
      void client.notify("session/update", { sessionId, update }).catch((error) => connection.close(error));
    return createUpdates(send);
  }

  async function prompt(
    client: AgentContext,
    { sessionId, prompt }: PromptRequest,
    stop: AbortSignal,
  ): Promise<Ending> {
    const message = toMessage(prompt);
    const bus = await reachBus(cli);
    const thread = await sessions.open(bus, sessionId);
    const updates = updatesFor(client, sessionId);
    const title = await sessions.entitle(bus, thread, message.content);
    if (title) updates.send({ sessionUpdate: "session_info_update", title });
    const decide = createDecider({ client, sessionId, updates, hasForms, url: (await bus.locate()).url });
    return converse({ bus, threadId: thread.id, message, stop, show: updates.show, decide });
  }

  const connection = agent({ name: "parley" })
    .onRequest("initialize", ({ params }) => {
      hasForms = Boolean(params.clientCapabilities?.elicitation?.form);
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentInfo: { name: "parley", title: "Parley", version: VERSION },
        authMethods: [],
        agentCapabilities: {
          loadSession: true,
          promptCapabilities: { image: true, embeddedContext: true },
          sessionCapabilities: { list: {}, resume: {} },
        },
      };
    })
    .onRequest(
      "session/new",
      explained(async ({ params }) => ({ sessionId: await sessions.create(await reachBus(cli), params.cwd) })),
    )
    .onRequest(
      "session/list",
      explained(async ({ params }) => sessions.list(await reachBus(cli), params)),
    )
    .onRequest(
      "session/resume",
      explained(async ({ params }) => {
        await sessions.open(await reachBus(cli), params.sessionId);
        return {};
      }),
    )
    .onRequest(
      "session/load",
      explained(async ({ params: { sessionId }, client }) => {
        const bus = await reachBus(cli);
        const { id, latest_seq } = await sessions.open(bus, sessionId);
        const updates = updatesFor(client, sessionId);
        const skipped = Math.max(0, latest_seq - REPLAYED_MESSAGES);
        if (skipped) updates.say(`The first ${skipped} messages are in the console.`);
        for await (const message of messagesAfter(bus, id, skipped)) updates.show({ type: "message", message });
        return {};
      }),
    )
    .onRequest(
      "session/prompt",
      explained(async ({ params, client, signal }) => {
        const { sessionId } = params;
        if (prompts.has(sessionId))
          throw new ParleyError("CONFLICT", "The team is still at work. Wait, or cancel first.");
        const stop = new AbortController();
        const ended = prompt(client, params, AbortSignal.any([stop.signal, signal]));
        prompts.set(sessionId, { stop, ended });
        return { stopReason: STOP_REASONS[await ended.finally(() => prompts.delete(sessionId))] };
      }),
    )
    .onNotification("session/cancel", ({ params }) => prompts.get(params.sessionId)?.stop.abort())
    .connect(stream);

  quit.addEventListener("abort", () => connection.close());
  await connection.closed;
  for (const { stop } of prompts.values()) stop.abort();
  await Promise.allSettled([...prompts.values()].map(({ ended }) => ended));
  await sessions.archiveUnused(await cli.client()).catch((error) => cli.out.note(messageOf(error)));
}
