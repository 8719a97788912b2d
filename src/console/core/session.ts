import { computed, signal } from "@preact/signals";
import type { StatusView } from "../../routes/status.ts";
import { ApiError, api, messageOf, token } from "./api.ts";
import { isFramed, readStored, writeStored } from "./storage.ts";

// Any page may frame the console, so a frame gets only the sign-in that its parent hands it.
const KEPT_IN = isFramed ? "sessionStorage" : "localStorage";

/** Undefined until the bus has answered, and `locked` if it shows nothing without a token. */
export const status = signal<StatusView | "locked" | undefined>(undefined);
export const isOperator = computed(() => typeof status.value === "object" && status.value.caller === "operator");
/** Why the link that opened this page did not sign it in. */
export const linkError = signal<string | undefined>(undefined);

export function keepToken(value: string | undefined): void {
  token.value = value;
  writeStored("token", value, KEPT_IN);
}

export function signOut(): void {
  keepToken(undefined);
  location.reload();
}

/** Asks who this browser is. A token that the bus no longer takes is forgotten. */
export async function readStatus(): Promise<void> {
  try {
    status.value = await api.get<StatusView>("/api/status");
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 401) throw error;
    if (token.value) {
      keepToken(undefined);
      return readStatus();
    }
    status.value = "locked";
  }
}

const linkCode = (): string | null => new URLSearchParams(location.hash.slice(1)).get("sign-in");

export async function redeem(code: string): Promise<void> {
  keepToken((await api.post<{ token: string }>("/api/sign-in", { code })).token);
}

export async function startSession(): Promise<void> {
  token.value = readStored("token", KEPT_IN);
  window.addEventListener("hashchange", () => linkCode() && location.reload());
  window.addEventListener("storage", ({ key }) => key === "parley.token" && !isFramed && location.reload());
  const code = linkCode();
  if (!code) return;
  history.replaceState(null, "", location.pathname + location.search);
  await redeem(code).catch((error) => (linkError.value = messageOf(error)));
}
