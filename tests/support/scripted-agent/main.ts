// Speaks JSON-RPC by hand, since it has to break the protocol in the ways that real agents do.
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { connectMcp, runSteps, type Step } from "./steps.ts";

export interface Behaviour {
  name?: string;
  /** What it does for a prompt with no script. */
  steps?: Step[];
  /** The same, one list for each prompt in turn, over all its runs. After the last, `steps` applies. */
  turns?: Step[][];
  /** Steps to run when a method is called, before it is answered: `{ initialize: [{ crash: 2 }] }`. */
  before?: Record<string, Step[]>;
  /** Methods to answer with this error, or with this result. */
  errors?: Record<string, { code: number; message: string; data?: unknown }>;
  results?: Record<string, unknown>;
  /** Capabilities. `load`, `list`, `images` and `http` are on unless turned off. */
  load?: boolean;
  resume?: boolean | "unadvertised";
  list?: boolean;
  images?: boolean;
  http?: boolean;
  /** It keeps no session from one run to the next. */
  forgets?: boolean;
  sessionId?: string;
  /** What it does with `mcpServers`. By default it lists each one's tools when a session opens. */
  mcp?: "ignore" | "reject";
  /** Offers the mode (`auto` at first, `default`, `plan`), the model (`small`, `large`) and, as config options, `fast`. */
  options?: "config" | "modes";
  /** It needs a login first: by `authenticate` with this method, or by its terminal method, `terminal`. */
  login?: string;
  /** Older dialects. */
  idField?: string;
  camelCase?: boolean;
  stringPrompt?: boolean;
  /** It answers a prompt at once, with no stopReason, and works afterwards. */
  acknowledges?: boolean;
  /** Steps that it runs once it has ended its turn. */
  afterwards?: Step[];
  /** It answers `session/load` first, and replays after this many milliseconds. */
  replaysAfter?: number;
  /** It ignores cancel, a closed stdin and SIGTERM. */
  stubborn?: boolean;
}

const folder = process.argv[2]!;
const behaviour: Behaviour = JSON.parse(process.argv[3]!);
const { idField = "sessionId", load = true, list = true, images = true, http = true } = behaviour;
const loginFile = join(folder, "logged-in");
const sessionsFolder = join(folder, "sessions");
const CAMEL_CASE: Record<string, string> = {
  "session/new": "newSession",
  "session/load": "loadSession",
  "session/prompt": "prompt",
  "session/cancel": "cancel",
  "session/update": "sessionUpdate",
  "session/request_permission": "requestPermission",
};

if (process.argv.includes("--login")) {
  writeFileSync(loginFile, "");
  console.log("Logged in.");
  process.exit(0);
}

const log = (line: object) => appendFileSync(join(folder, "log.jsonl"), `${JSON.stringify(line)}\n`);
const write = (text: string) => new Promise((resolve) => process.stdout.write(text, resolve));
const send = (message: object) => write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const onWire = (method: string) => (behaviour.camelCase && CAMEL_CASE[method]) || method;
const sessionFile = (id: string) => join(sessionsFolder, Bun.hash(id).toString(16));
const readSession = (file: string) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

const waiting = new Map<string, (reply: any) => void>();
const values: Record<string, string | boolean> = { mode: "auto", model: "small", fast: false };
let session = { id: "", cwd: process.cwd(), mcpServers: [] as any[] };
let turn = new AbortController();

const notify = (update: object) =>
  send({ method: onWire("session/update"), params: { [idField]: session.id, update } });
const remember = (line: object) => appendFileSync(sessionFile(session.id), `${JSON.stringify(line)}\n`);

function context(prompt = "") {
  return {
    folder,
    prompt,
    session,
    values,
    signal: turn.signal,
    log,
    write,
    update(update: object, keep = true) {
      if (keep && prompt) remember(update);
      return notify(update);
    },
    request(method: string, params: object): Promise<any> {
      const id = crypto.randomUUID();
      send({ id, method: onWire(method), params: { [idField]: session.id, ...params } });
      return new Promise((resolve) => waiting.set(id, resolve));
    },
  };
}
export type Context = ReturnType<typeof context>;

function offered() {
  const choices = (field: string, ...ids: string[]) => ids.map((id) => ({ [field]: id, name: id }));
  if (behaviour.options === "modes") {
    return {
      modes: { currentModeId: values.mode, availableModes: choices("id", "auto", "default", "plan") },
      models: { currentModelId: values.model, availableModels: choices("modelId", "small", "large") },
    };
  }
  const select = (id: string, ...ids: string[]) => {
    return { id, name: id, category: id, type: "select", currentValue: values[id], options: choices("value", ...ids) };
  };
  const fast = { id: "fast", name: "Fast", type: "boolean", currentValue: values.fast };
  const configOptions = [select("mode", "auto", "default", "plan"), select("model", "small", "large"), fast];
  return behaviour.options ? { configOptions } : {};
}

async function open(id: string, { cwd, mcpServers = [] }: any, mustExist = false) {
  if (behaviour.login && !existsSync(loginFile)) throw { code: -32000, message: "Authentication required" };
  if (behaviour.mcp === "reject" && mcpServers.length) throw { code: -32602, message: "MCP servers are not supported" };
  if (mustExist && (behaviour.forgets || !existsSync(sessionFile(id)))) throw { code: -32002, message: "Not found" };
  session = { id, cwd, mcpServers };
  for (const server of behaviour.mcp ? [] : mcpServers) {
    connectMcp(server).catch((error) => console.error(`MCP server ${server.name}: ${error}`));
  }
  const availableCommands = [{ name: "review", description: "Review the changes", input: { hint: "path" } }];
  await notify({ sessionUpdate: "available_commands_update", availableCommands });
  return offered();
}

function stepsFor(text: string): Step[] {
  const last = (label: string) => [...text.matchAll(new RegExp(`${label}:([0-9a-f]+)`, "g"))].at(-1)?.[1];
  const found = last(`script-${behaviour.name}`) ?? last("script");
  if (found) return JSON.parse(Buffer.from(found, "hex").toString());
  appendFileSync(join(folder, "turns"), ".");
  const index = statSync(join(folder, "turns")).size - 1;
  return behaviour.turns?.[index] ?? behaviour.steps ?? [{ say: `Hello from ${behaviour.name}` }];
}

async function prompt({ prompt }: any) {
  if ((typeof prompt === "string") !== !!behaviour.stringPrompt) throw { code: -32602, message: "Invalid params" };
  const text = typeof prompt === "string" ? prompt : prompt.flatMap((block: any) => block.text ?? []).join("\n");
  turn = new AbortController();
  if (!existsSync(sessionFile(session.id)))
    remember({ sessionId: session.id, cwd: session.cwd, title: text.slice(0, 40) });
  remember({ sessionUpdate: "user_message_chunk", content: { type: "text", text } });
  const work = () => runSteps(stepsFor(text), context(text));
  if (!behaviour.acknowledges) {
    const stopReason = await work();
    setImmediate(() => runSteps(behaviour.afterwards ?? [], context(text)));
    return { stopReason };
  }
  setImmediate(work);
  return { turn_id: "turn-1" };
}

function set(id: string, value: string | boolean) {
  values[id] = value;
  return behaviour.options === "config" ? offered() : {};
}

const methods: Record<string, (params: any) => unknown> = {
  initialize: () => ({
    protocolVersion: 1,
    agentInfo: { name: behaviour.name, version: "1.2.3" },
    agentCapabilities: {
      loadSession: load,
      promptCapabilities: { image: images },
      mcpCapabilities: { http },
      sessionCapabilities: {
        list: list ? {} : null,
        resume: behaviour.resume === true ? {} : null,
      },
    },
    authMethods: behaviour.login && [
      { id: behaviour.login, name: "Log in" },
      { id: "terminal", name: "Log in at a terminal", type: "terminal", args: ["--login"] },
    ],
  }),
  authenticate: () => writeFileSync(loginFile, ""),
  async "session/new"(params) {
    const id = behaviour.sessionId ?? crypto.randomUUID();
    return { [idField]: id, ...(await open(id, params)) };
  },
  async "session/load"(params) {
    const reply = await open(params.sessionId, params, true);
    async function replay() {
      for (const update of readSession(sessionFile(session.id)).slice(1)) await notify(update);
    }
    if (behaviour.replaysAfter) setTimeout(replay, behaviour.replaysAfter);
    else await replay();
    return reply;
  },
  ...(behaviour.resume && { "session/resume": (params: any) => open(params.sessionId, params, true) }),
  "session/list"({ cursor = "0" }) {
    const files = readdirSync(sessionsFolder).map((name) => join(sessionsFolder, name));
    const next = Number(cursor) + 2;
    const sessions = files
      .slice(Number(cursor), next)
      .map((file) => ({ ...readSession(file)[0], updatedAt: statSync(file).mtime.toISOString() }));
    return { sessions, nextCursor: next < files.length ? String(next) : null };
  },
  "session/prompt": prompt,
  "session/cancel": () => behaviour.stubborn || turn.abort(),
  "session/set_mode": ({ modeId }) => set("mode", modeId),
  "session/set_model": ({ modelId }) => set("model", modelId),
  "session/set_config_option": ({ configId, value }) => set(configId, value),
};

async function answer(name: string, params: unknown) {
  const method = Object.keys(methods).find((each) => onWire(each) === name);
  if (!method) throw { code: -32601, message: "Method not found" };
  if (behaviour.before?.[method]) await runSteps(behaviour.before[method], context());
  if (behaviour.errors?.[method]) throw behaviour.errors[method];
  return behaviour.results?.[method] ?? (await methods[method]!(params)) ?? {};
}

mkdirSync(sessionsFolder, { recursive: true });
log({ start: { pid: process.pid, cwd: process.cwd(), env: process.env } });
if (behaviour.stubborn) {
  process.on("SIGTERM", () => {});
  process.stdout.on("error", () => {});
  setInterval(() => {}, 60_000);
}

createInterface({ input: process.stdin })
  .on("close", () => behaviour.stubborn || process.exit(0))
  .on("line", (line) => {
    const { id, method, params, ...reply } = JSON.parse(line);
    if (!method) return waiting.get(id)?.(reply);
    log({ method, params });
    answer(method, params).then(
      (result) => id !== undefined && send({ id, result }),
      ({ code = -32603, message, data }) => id !== undefined && send({ id, error: { code, message, data } }),
    );
  });
