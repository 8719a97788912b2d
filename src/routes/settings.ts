import { NewChatToken } from "../bus/chat-tokens.ts";
import { SETTING_NAMES, SETTINGS, type SettingName, snakeName } from "../config.ts";
import { jsonObject } from "../input.ts";
import type { Services } from "../services.ts";
import type { SettingSource } from "../settings.ts";
import { ById, NoInput, operator, type Route } from "./route.ts";

export interface SettingView {
  name: string;
  value: unknown;
  default: unknown;
  about: string;
  allowed: string;
  /** One set by a flag or the environment cannot be changed through the API. */
  source: SettingSource;
  needs_restart: boolean;
}

declare module "../bus/events.ts" {
  interface EventMap {
    "settings.changed": { names: string[] };
  }
}

/** Stands for a secret's value in replies. Sent back unchanged, it leaves the value alone. */
const HIDDEN = "(hidden)";

export function settingRoutes({ settings, config, bus }: Services): Route[] {
  const shown = (name: SettingName): unknown => (SETTINGS[name].secret && config[name] ? HIDDEN : config[name]);
  const values = (): Record<string, unknown> => ({
    ...Object.fromEntries(SETTING_NAMES.map((name) => [snakeName(name), shown(name)])),
    // AgentChatBus's spelling, for the settings that it has too.
    ...Object.fromEntries(
      SETTING_NAMES.filter((name) => SETTINGS[name].shared).map((name) => [snakeName(name).toUpperCase(), shown(name)]),
    ),
  });
  const describe = (name: SettingName): SettingView => {
    const { fallback, about, allowed, restart } = SETTINGS[name];
    return {
      name: snakeName(name),
      value: shown(name),
      default: fallback,
      about,
      allowed,
      source: settings.sourceOf(name),
      needs_restart: restart === true,
    };
  };
  settings.onChange((names) =>
    bus.events.emit("settings.changed", { names: names.map(snakeName) }, { operatorOnly: true }),
  );

  function update(changes: Record<string, unknown>): Record<string, unknown> {
    // A client may send back all that it read, in which a changed value and its unchanged other spelling disagree.
    const current = values();
    const isEcho = ([key, value]: [string, unknown]): boolean =>
      value === HIDDEN ||
      (value === current[key] &&
        Object.hasOwn(changes, key.toUpperCase()) &&
        Object.hasOwn(changes, key.toLowerCase()));
    const pending = settings.update(Object.fromEntries(Object.entries(changes).filter((entry) => !isEcho(entry))));
    return { ...values(), ...(pending.length > 0 && { restart_needed: pending.map(snakeName) }) };
  }

  return [
    operator("GET /api/settings", "Get the settings in force.", NoInput, values),
    operator("PUT /api/settings", "Change settings, by name, and store them in config.jsonc.", jsonObject, update),
    operator("GET /api/settings/details", "List each setting with its meaning, default and source.", NoInput, () =>
      SETTING_NAMES.map(describe),
    ),
    operator("GET /api/tokens", "List the chat-only tokens.", NoInput, bus.chatTokens.list),
    operator(
      "POST /api/tokens",
      "Make a chat-only token. It is shown this once.",
      NewChatToken,
      bus.chatTokens.create,
      { status: 201 },
    ),
    operator("DELETE /api/tokens/:id", "Revoke a chat-only token, by id or name.", ById, ({ id }) =>
      bus.chatTokens.revoke(id),
    ),
  ];
}
