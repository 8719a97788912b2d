import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { json } from "./bus.ts";

export const CHANNELS = ["binary", "npx", "uvx", "command"] as const;
export type Channel = (typeof CHANNELS)[number];

/** A copy of an agent that Parley has put in its home. */
export interface Installed {
  channel: Channel;
  /** What it was made from, to tell when its definition has moved on. */
  origin: string;
  version?: string;
  /** The name of its folder inside the adapter's. Switching this is what makes an install atomic. */
  folder: string;
  /** Relative to that folder. */
  program: string;
  /** Set for a JavaScript program: the versions of Node that it runs on. */
  nodeRange?: string;
}

/** A copy that the user installed, as the last preflight found it. */
export interface SystemInstall {
  /** Null when only a version probe answered. */
  program: string | null;
  version: string | null;
}

export const adapters = sqliteTable("adapters", {
  id: text().primaryKey(),
  /** Null for a built-in, whose definition ships with Parley. */
  definition: json<object>(),
  enabled: integer({ mode: "boolean" }).notNull().default(true),
  env: json<Record<string, string>>().notNull(),
  defaults: json<Record<string, string | boolean>>().notNull(),
  installed: json<Installed>(),
  system: json<SystemInstall>(),
});

export const mcpServers = sqliteTable("mcp_servers", {
  name: text().primaryKey(),
  server: json<object>().notNull(),
  adapters: json<string[]>().notNull(),
});

/** What a pack's own folder cannot tell. */
export const skillPacks = sqliteTable("skill_packs", {
  name: text().primaryKey(),
  /** The folder or git URL that it came from. Null for a pack that was put in the home by hand. */
  source: text(),
  /** Every folder that its skills were ever linked into, since an adapter's may have changed. */
  folders: json<string[]>().notNull(),
});
