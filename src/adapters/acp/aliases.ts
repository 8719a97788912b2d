import { isRecord } from "../../input.ts";
import { asRecord, asText, contentText, type Loose } from "./loose.ts";

const SESSION_IDS = ["sessionId", "session_id", "chatId", "chat_id"];
export const REQUEST_IDS = ["requestId", "request_id", "turnId", "turn_id"];

/** The SDK's names for methods, which some agents put on the wire. */
const AGENT_METHODS = new Map([
  ["session/new", "newSession"],
  ["session/load", "loadSession"],
  ["session/resume", "resumeSession"],
  ["session/list", "listSessions"],
  ["session/prompt", "prompt"],
  ["session/cancel", "cancel"],
  ["session/set_mode", "setSessionMode"],
  ["session/set_model", "setSessionModel"],
  ["session/set_config_option", "setSessionConfigOption"],
]);
const CLIENT_METHODS = new Map([
  ["sessionUpdate", "session/update"],
  ["requestPermission", "session/request_permission"],
  ["session/requestPermission", "session/request_permission"],
  ["readTextFile", "fs/read_text_file"],
  ["fs/readTextFile", "fs/read_text_file"],
  ["writeTextFile", "fs/write_text_file"],
  ["fs/writeTextFile", "fs/write_text_file"],
]);

export const camelCaseMethod = (method: string): string => AGENT_METHODS.get(method) ?? method;
export const standardMethod = (method: string): string => CLIENT_METHODS.get(method) ?? method;

export function firstId(fields: Loose, names: string[]): string | number | undefined {
  return names.map((name) => fields[name]).find((id): id is string | number => Number.isFinite(id) || !!asText(id));
}

/** Renames `tool_call_id` and the like. Values are left alone, since a tool's input has names of its own. */
export function camelCaseKeys(fields: Loose): Loose {
  if (!Object.keys(fields).some((key) => key.indexOf("_") > 0)) return fields;
  const rename = (key: string): string => key.replace(/(?<=.)_([a-z])/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(fields).map(([key, value]) => [rename(key), value]));
}

/** Params or a result, with ACP's names for its fields and ids. */
export function standardFields(given: unknown): Loose {
  const fields = asRecord(given);
  const session = asRecord(fields.session);
  const sessionId = firstId(fields, SESSION_IDS) ?? firstId(session, [...SESSION_IDS, "id"]);
  const requestId = firstId(fields, REQUEST_IDS);
  return { ...camelCaseKeys(fields), sessionId: sessionId?.toString(), requestId };
}

/** The update in the params of `session/update`, whether it is nested in them or not. */
export function standardUpdate(params: Loose): Loose {
  const update = camelCaseKeys(isRecord(params.update) ? params.update : params);
  return update.sessionUpdate ? update : { ...update, sessionUpdate: update.type ?? update.kind };
}

export const withStringPrompt = (params: Loose): Loose => ({ ...params, prompt: contentText(params.prompt) });
