import { signal } from "@preact/signals";
import { t } from "./i18n.ts";

export const token = signal<string | undefined>(undefined);

/** A refusal by the bus, or status 0 when it could not be reached. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
    /** The reply's JSON: `error` is its code, and `field` names the input at fault. */
    readonly body: { error?: string; field?: string; [more: string]: unknown } = {},
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Builds a path in which every value is escaped: path`/api/threads/${id}?q=${text}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number | boolean)[]): string {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(String(value).toWellFormed())));
}

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const bearer = token.peek();
  const headers = { ...(bearer && { authorization: `Bearer ${bearer}` }), ...init.headers };
  const response = await fetch(url, { ...init, headers }).catch(() => {
    throw new ApiError(t("Parley cannot be reached. Check that it is running."), 0);
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new ApiError(body.detail ?? `${response.status} ${response.statusText}`, response.status, body);
}

const verb =
  (method: string) =>
  async <Reply = unknown>(url: string, body?: object): Promise<Reply> => {
    const json = body && { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
    return (await request(url, { method, ...json })).json();
  };

export const api = {
  get: verb("GET"),
  post: verb("POST"),
  put: verb("PUT"),
  patch: verb("PATCH"),
  delete: verb("DELETE"),
};

/** Saves a reply as a file. A plain link would not carry the bearer. */
export async function download(url: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await request(url)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
