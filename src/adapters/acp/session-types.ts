import type { ExtraMcpServer, Launch } from "../launch.ts";
import type { Card, CardPatch, Diff, SessionOption, SlashCommand, Usage } from "./card-types.ts";
import type { AgentFailure } from "./failure.ts";

/** An image's `data` is base64. */
export type PromptBlock = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

export interface PermissionOption {
  id: string;
  label: string;
  /** `allow_once`, `allow_always`, `reject_once` or `reject_always`. */
  kind: string;
}

/** A permission request, merged with all that the agent said about the call before. Nothing in it is cut. */
export interface PermissionRequest {
  toolCallId: string;
  /** Often written by the model: show it, but decide nothing by it. */
  title: string;
  kind: string;
  command?: string;
  input?: unknown;
  text: string;
  /** Every path that the call names, as the agent wrote it. */
  paths: string[];
  diffs: Diff[];
  /** Set only where the agent's program, not its model, names a tool of a server that the session was handed. */
  mcpTool: { server: string; tool: string } | null;
  options: PermissionOption[];
}

export interface QuestionField {
  id: string;
  label: string;
  description?: string;
  type: "text" | "number" | "boolean" | "choice" | "choices";
  options?: { id: string; label: string; description?: string }[];
  required: boolean;
  default?: unknown;
}

/** An elicitation, or one of Cursor's questions or plans. With no fields it is only accepted or declined. */
export interface Question {
  kind: "elicitation" | "question" | "plan";
  title: string;
  /** Markdown. */
  text?: string;
  fields: QuestionField[];
}

export type QuestionAnswer = { action: "accept"; values: Record<string, unknown> } | { action: "decline" | "cancel" };

/** Paths are absolute, with links not yet resolved. Throw to refuse: the agent is told the message. */
export interface FileAccess {
  /** The whole file; the session applies `line` and `limit`. */
  read(path: string, signal: AbortSignal): Promise<string>;
  write(path: string, content: string, signal: AbortSignal): Promise<void>;
}

/** Each `signal` aborts when the answer is no longer wanted: the agent withdrew the request, or the turn ended. */
export interface SessionHandlers {
  /** The id of the chosen option, or null for none. */
  permission(request: PermissionRequest, signal: AbortSignal): Promise<string | null>;
  question?(question: Question, signal: AbortSignal): Promise<QuestionAnswer>;
  /** Without it, `fs` is not advertised. */
  files?: FileAccess;
  /** The agent has written this after its turn ended, unless that turn was cancelled. */
  saidLater?(text: string): void;
  /** The session's `options`, `commands` or `usage` changed. */
  changed?(): void;
  /** The process has ended, for whatever reason. Only called for a session that had opened. */
  closed?(): void;
}

/** The bus as an MCP server: over HTTP where the agent can, else through `stdio`. */
export interface BusServer {
  name: string;
  url: string;
  headers: Record<string, string>;
  stdio: Omit<Extract<ExtraMcpServer, { command: string }>, "name">;
}

export interface Timing {
  /** For each request before the first prompt, counted from the agent's last message. */
  handshakeMs: number;
  /** A turn fails when the agent says nothing for this long while it waits for no answer. */
  silenceMs: number;
  /** After a prompt reply with no `stopReason`, the turn ends when updates have been quiet for this long. */
  quietMs: number;
  /** How long an agent has to obey a cancel before its process is stopped. */
  cancelMs: number;
}

export interface ConnectOptions {
  launch: Launch;
  /** The session's folder. */
  cwd: string;
  /** Set when `cwd` is on another machine: the folder that the local process runs in. `fs` is then off. */
  localCwd?: string;
  /** Aborting it stops the process, also while it starts. */
  signal?: AbortSignal;
  timing?: Partial<Timing>;
}

export interface SessionSettings extends ConnectOptions {
  handlers: SessionHandlers;
  /** The session to continue. */
  previousId?: string | null;
  /** The `place.file` of its last turn. Some agents use one id for several sessions, so the id does not tell. */
  previousFile?: string | null;
  busServer?: BusServer;
  /** Options to set, by id. Those that the agent no longer offers are skipped. */
  options?: Record<string, string | boolean>;
  /** The folder of all transcripts. Without it nothing is recorded. */
  transcripts?: string;
  /** Told of faults that do not fail a turn, such as a transcript that cannot be written. */
  warn?(message: string, cause?: unknown): void;
}

/** Where a turn starts: a file within the folder of all transcripts, and a byte offset. */
export interface TurnPlace {
  file: string;
  offset: number;
}

export interface TurnResult {
  status: "completed" | "cancelled" | "failed";
  stopReason: string | null;
  /** All that the agent said, also when the turn failed. */
  text: string;
  failure: AgentFailure | null;
  toolCalls: number;
  ignoredLines: number;
  /** The end of stderr, with secrets masked. */
  stderr: string;
}

export interface Turn {
  /** Live: it already includes each patch that `onPatches` was given. */
  card: Card;
  /** For `readTurn`. Known from the start, so a turn cut off by a restart can be read back. */
  place: TurnPlace | null;
  /** Never rejects. */
  result: Promise<TurnResult>;
}

export interface Session {
  readonly id: string;
  /** False when the agent does not know the conversation so far: the session is new. */
  readonly continued: boolean;
  /** If not, `prompt` leaves images out and says so. */
  readonly takesImages: boolean;
  /** How `busServer` was handed over. Null if there was none, or the agent rejects `mcpServers`. */
  readonly busTransport: "http" | "stdio" | null;
  readonly options: SessionOption[];
  readonly commands: SlashCommand[];
  readonly usage: Usage | null;
  /** False once the process has ended or is being stopped. Open a new session with this one as `previousId`. */
  readonly alive: boolean;
  /** One at a time. */
  prompt(blocks: PromptBlock[], onPatches?: (patches: CardPatch[]) => void): Turn;
  /** Ends the running turn within 7 s. If the agent ignores it, its process is stopped. */
  cancel(): void;
  setOption(id: string, value: string | boolean): Promise<void>;
  /**
   * On, the agent is kept in a mode in which it also asks before it edits its workspace, whichever mode was chosen.
   * Off, it goes back. It sends nothing if nothing changes, so call it before each turn.
   */
  setStrict(isStrict: boolean): Promise<void>;
  /** Cancels any turn, and resolves when the process and its descendants are gone. */
  stop(): Promise<void>;
}

export interface AuthMethod {
  id: string;
  name: string;
  description?: string;
  /** For a method that runs in a terminal: the whole command, and variables to add to the launch's. */
  terminal?: { command: string[]; env: Record<string, string> };
}

/** What an agent says of itself in the handshake. */
export interface AgentInfo {
  name: string | null;
  version: string | null;
  authMethods: AuthMethod[];
  can: Record<"load" | "resume" | "list" | "images" | "http" | "sse", boolean>;
}

export interface ListedSession {
  id: string;
  cwd: string;
  title: string | null;
  updatedAt: number | null;
}
