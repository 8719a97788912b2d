import { resolve } from "node:path";
import { newId } from "../../ids.ts";
import { camelCaseKeys } from "./aliases.ts";
import type { Entry } from "./card.ts";
import { abortOf, type RequestHandler } from "./connection.ts";
import { asNumber, asRecord, asRecords, asText, type Loose } from "./loose.ts";
import { readPermissionRequest } from "./permissions.ts";
import { QUESTION_FORMS } from "./questions.ts";
import type { FileAccess, SessionSettings } from "./session-types.ts";

/** What the agent's requests need of the session. */
export interface RequestContext {
  serverNames: string[];
  record(entry: Entry): void;
  openCall(id: string): Loose | undefined;
  /** Runs `work` as part of the running turn: it is not silence, and its signal aborts when the turn is over. */
  attend<Result>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<Result>): Promise<Result>;
}

/** Gives `fallback` as soon as the answer is no longer wanted, whatever `ask` does then. */
async function unlessAborted<Answer>(
  signal: AbortSignal,
  fallback: Answer,
  ask: () => Promise<Answer>,
): Promise<Answer> {
  if (signal.aborted) return fallback;
  return Promise.race([abortOf(signal).then(() => fallback), ask()]);
}

function linesOf(text: string, line = 1, limit = Number.POSITIVE_INFINITY): string {
  const skip = (from: number, count: number): number => {
    let at = from;
    for (let left = count; left > 0 && at < text.length; left--) at = text.indexOf("\n", at) + 1 || text.length;
    return at;
  };
  const start = skip(0, line - 1);
  return text.slice(start, skip(start, limit));
}

function fileHandlers(files: FileAccess, cwd: string): [string, RequestHandler][] {
  function pathOf({ path }: Loose): string {
    if (typeof path !== "string" || !path) throw new Error("path is required");
    return resolve(cwd, path);
  }
  const read: RequestHandler = async (params, signal) => ({
    content: linesOf(await files.read(pathOf(params), signal), asNumber(params.line), asNumber(params.limit)),
  });
  const write: RequestHandler = async (params, signal) => {
    const content = asText(params.content);
    if (content === undefined) throw new Error("content is required");
    await files.write(pathOf(params), content, signal);
    return {};
  };
  return [
    ["fs/read_text_file", read],
    ["fs/write_text_file", write],
  ];
}

/** The answer to each request that an agent can make, by method. */
export function createRequestHandlers(settings: SessionSettings, context: RequestContext): Map<string, RequestHandler> {
  const { handlers, launch, cwd, localCwd } = settings;
  let todos = new Map<unknown, Loose>();

  const permission: RequestHandler = async (params, signal) => {
    const given = camelCaseKeys(asRecord(params.toolCall));
    const toolCallId = String(given.toolCallId ?? params.toolCallId ?? newId());
    const toolCall = { ...given, toolCallId };
    const asked = { toolCall, options: params.options };
    const request = readPermissionRequest(context.openCall(toolCallId), asked, launch.dialect, context.serverNames);
    context.record({ k: "permission_request", p: asked });
    const optionId = await unlessAborted(signal, null, () => handlers.permission(request, signal));
    const chosen = request.options.find(({ id }) => id === optionId);
    const outcome = chosen?.kind.startsWith("allow") ? "allowed" : signal.aborted ? "cancelled" : "rejected";
    context.record({ k: "permission_outcome", p: { toolCallId, optionId, outcome } });
    return { outcome: chosen ? { outcome: "selected", optionId } : { outcome: "cancelled" } };
  };

  const updateTodos: RequestHandler = async (params) => {
    const changed = asRecords(params.todos).map((todo) => [todo.id ?? todo.content, todo] as const);
    todos = new Map([...(params.merge ? todos : []), ...changed]);
    const entries = [...todos.values()].filter(({ status }) => status !== "cancelled");
    context.record({ k: "update", p: { sessionUpdate: "plan", entries } });
    return { outcome: { outcome: "accepted", todos: [...todos.values()] } };
  };

  const questions = Array.from(QUESTION_FORMS, ([method, form]): [string, RequestHandler] => [
    method,
    async (params, signal) => {
      const ask = async () =>
        (await handlers.question?.(form.read(params), signal)) ?? ({ action: "decline" } as const);
      return form.reply(await unlessAborted(signal, { action: "cancel" }, ask), params);
    },
  ]);

  const hasFiles = !localCwd && !launch.dialect.noFileSystem;
  const all: [string, RequestHandler][] = [
    ["session/request_permission", permission],
    ["cursor/update_todos", updateTodos],
    ["cursor/task", async () => ({ outcome: { outcome: "completed" } })],
    ["cursor/generate_image", async ({ filePath }) => ({ outcome: { outcome: "generated", filePath } })],
    ...questions,
    ...(hasFiles && handlers.files ? fileHandlers(handlers.files, cwd) : []),
  ];
  return new Map(
    all.map(([method, handler]) => [method, (params, signal) => context.attend(signal, (own) => handler(params, own))]),
  );
}
