import { ParleyError } from "../../errors.ts";
import { type Afterword, createAfterword } from "./afterword.ts";
import { askingMode, strictValue } from "./asking.ts";
import type { Entry } from "./card.ts";
import type { Loose } from "./loose.ts";
import { type Opened, openOrContinue } from "./opening.ts";
import { accepts, createSessionState, type SessionState } from "./options.ts";
import { within } from "./process.ts";
import { createRequestHandlers } from "./requests.ts";
import type { PromptBlock, Session, SessionSettings } from "./session-types.ts";
import { createTranscript, type Transcript, transcriptFile } from "./transcript.ts";
import { type RunningTurn, startTurn } from "./turn.ts";

const NO_IMAGE: PromptBlock = { type: "text", text: "[An image is left out here: this agent does not take images.]" };

/** The bus's token and the headers of other MCP servers reach the program, so they can be in its output. */
function withAllSecrets(settings: SessionSettings): SessionSettings {
  const { launch, busServer } = settings;
  const values = [...launch.mcpServers, ...(busServer ? [busServer] : [])]
    .flatMap((server) => Object.values("headers" in server ? server.headers : server.env))
    .map((value) => value.replace(/^Bearer /, ""));
  return { ...settings, launch: { ...launch, secrets: [...launch.secrets, ...values] } };
}

function transcriptOf(settings: SessionSettings, { id, continued }: Opened): Transcript | undefined {
  const { transcripts: root, launch, cwd, previousId, previousFile, warn } = settings;
  if (!root) return undefined;
  const goesOn = continued && id === previousId;
  const header = { agent: launch.adapterId, session_id: id, cwd, continues_from: (!goesOn && previousId) || undefined };
  const file = goesOn ? (previousFile ?? transcriptFile(launch.adapterId, id)) : undefined;
  return createTranscript({ root, header, file, warn });
}

/** Agents forget their options on load and resume, and most start in a mode in which they do not ask. */
async function restoreOptions(settings: SessionSettings, state: SessionState, session: Session): Promise<void> {
  const find = (id: string) => state.options().find((option) => option.id === id);
  const { mode: chosenMode, model, ...others } = settings.options ?? {};
  // The model comes first, since it decides which other options there are.
  for (const [id, value] of Object.entries({ model, ...others })) {
    const option = find(id);
    if (value === undefined || !option || option.value === value || !accepts(option, value)) continue;
    await session.setOption(id, value).catch((error) => settings.warn?.(`The option ${id} was not set`, error));
  }
  const mode = find("mode");
  if (!mode) return;
  const isChosen = chosenMode !== undefined && accepts(mode, chosenMode);
  const wanted = isChosen ? chosenMode : askingMode(mode, settings.launch.dialect.askingModes);
  if (wanted && wanted !== mode.value) await session.setOption("mode", wanted);
}

/** Starts an agent and opens or continues a session with it. Throws an `AgentFailure`, and leaves no process then. */
export async function openSession(given: SessionSettings): Promise<Session> {
  const settings = withAllSecrets(given);
  const { handlers, busServer, launch } = settings;
  const state = createSessionState();
  let sessionId: string | undefined;
  let transcript: Transcript | undefined;
  let running: RunningTurn | undefined;
  let afterword: Afterword | undefined;
  let isReady = false;
  /** The values to go back to after a strict turn. */
  const relaxed = new Map<string, string | boolean>();

  /** Replayed history comes before the first prompt, when there is no turn and the transcript takes nothing. */
  function record(entry: Entry): void {
    if (running) running.record(entry);
    else transcript?.add(entry);
    afterword?.record(entry);
  }

  function endAfterword(): void {
    afterword?.flush();
    afterword = undefined;
  }

  function update(update: Loose, from: string | undefined): void {
    if (from && sessionId && from !== sessionId) return;
    record({ k: "update", p: update });
    if (state.readUpdate(update) && isReady) handlers.changed?.();
  }

  const requests = createRequestHandlers(settings, {
    serverNames: [...launch.mcpServers, ...(busServer ? [busServer] : [])].map(({ name }) => name),
    record,
    openCall: (id) => (running ?? afterword)?.openCall(id),
    attend: (signal, work) => (running ? running.attend(signal, work) : work(signal)),
  });
  const opened = await openOrContinue(settings, { update, requests });
  const { connection, id } = opened;
  const { can } = connection.info;
  sessionId = id;
  transcript = transcriptOf(settings, opened);
  state.readReply(opened.reply);

  const session: Session = {
    id,
    continued: opened.continued,
    takesImages: can.images,
    busTransport: busServer && opened.withServers ? (can.http ? "http" : "stdio") : null,
    get options() {
      return state.options();
    },
    get commands() {
      return state.commands();
    },
    get usage() {
      return state.usage();
    },
    get alive() {
      return connection.isOpen();
    },
    prompt(blocks, onPatches) {
      // Some agents queue a second prompt, and others cancel the first.
      if (running) throw new ParleyError("CONFLICT", "A turn is already running. Wait for it, or stop it.");
      const prompt = blocks.map((block) => (block.type === "image" && !can.images ? NO_IMAGE : block));
      const onEnd = (isCancelled: boolean): void => {
        running = undefined;
        if (!isCancelled) afterword = createAfterword(connection.timing.quietMs, (text) => handlers.saidLater?.(text));
      };
      endAfterword();
      running = startTurn({ connection, sessionId: id, transcript, prompt, onPatches, onEnd });
      return running.turn;
    },
    cancel: () => running?.cancel(),
    async setOption(optionId, value) {
      await state.set(optionId, value, (method, params) => connection.request(method, { sessionId: id, ...params }));
      relaxed.delete(optionId);
      if (isReady) handlers.changed?.();
    },
    async setStrict(isStrict) {
      for (const optionId of state.options().map((option) => option.id)) {
        // Setting one option can change the others.
        const option = state.options().find((each) => each.id === optionId);
        const wanted = option && (isStrict ? strictValue(option) : relaxed.get(optionId));
        if (!option || wanted === undefined || wanted === option.value) continue;
        const before = relaxed.get(optionId) ?? option.value;
        await session.setOption(optionId, wanted);
        relaxed.set(optionId, before);
      }
      if (!isStrict) relaxed.clear();
    },
    async stop() {
      const result = running?.turn.result;
      running?.cancel();
      if (result) await within(500, result);
      await connection.stop();
      await result;
      endAfterword();
      transcript?.flush();
    },
  };

  await restoreOptions(settings, state, session).catch(async (error) => {
    await connection.stop();
    throw error;
  });
  isReady = true;
  settings.signal?.addEventListener("abort", session.cancel);
  void connection.closed.then(async () => {
    settings.signal?.removeEventListener("abort", session.cancel);
    await Promise.all([running?.turn.result, connection.stop()]);
    endAfterword();
    transcript?.flush();
    handlers.closed?.();
  });
  return session;
}
