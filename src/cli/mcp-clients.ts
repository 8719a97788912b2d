import { join } from "node:path";
import { type Env, userHome } from "../home.ts";
import { isRecord } from "../input.ts";

/** How a client reaches the bus. */
export type Way = { url: string; headers?: Record<string, string> } | { command: string; args: string[] };

export type Entry = Record<string, unknown>;

export interface McpClient {
  name: string;
  /** The key under which its file lists servers. */
  section: string;
  userFile(env: Env): string;
  projectFile: string;
  entry(way: Way): Entry;
}

function settingsFolder(env: Env): string {
  if (process.platform === "win32") return env.APPDATA || join(userHome(env), "AppData/Roaming");
  if (process.platform === "darwin") return join(userHome(env), "Library/Application Support");
  return env.XDG_CONFIG_HOME || join(userHome(env), ".config");
}

const typed = (way: Way): Entry => ({ type: "url" in way ? "http" : "stdio", ...way });

export const MCP_CLIENTS = {
  cursor: {
    name: "Cursor",
    section: "mcpServers",
    userFile: (env) => join(userHome(env), ".cursor/mcp.json"),
    projectFile: ".cursor/mcp.json",
    entry: (way) => ("url" in way ? way : typed(way)),
  },
  vscode: {
    name: "VS Code",
    section: "servers",
    userFile: (env) => join(settingsFolder(env), "Code/User/mcp.json"),
    projectFile: ".vscode/mcp.json",
    entry: typed,
  },
  claude: {
    name: "Claude Code",
    section: "mcpServers",
    userFile: (env) => join(env.CLAUDE_CONFIG_DIR || userHome(env), ".claude.json"),
    projectFile: ".mcp.json",
    entry: typed,
  },
  codex: {
    name: "Codex",
    section: "mcp_servers",
    userFile: (env) => join(env.CODEX_HOME || join(userHome(env), ".codex"), "config.toml"),
    projectFile: ".codex/config.toml",
    entry: (way) => ("url" in way ? { url: way.url, ...(way.headers && { http_headers: way.headers }) } : way),
  },
  gemini: {
    name: "Gemini CLI",
    section: "mcpServers",
    userFile: (env) => join(env.GEMINI_CLI_HOME || userHome(env), ".gemini/settings.json"),
    projectFile: ".gemini/settings.json",
    entry: (way) => ("url" in way ? typed(way) : way),
  },
  copilot: {
    name: "Copilot CLI",
    section: "mcpServers",
    userFile: (env) => join(env.COPILOT_HOME || join(userHome(env), ".copilot"), "mcp-config.json"),
    projectFile: ".github/mcp.json",
    entry: (way) => ({ type: "url" in way ? "http" : "local", ...way, tools: ["*"] }),
  },
} satisfies Record<string, McpClient>;

const COMMAND_KEYS = ["command", "args", "cwd", "env", "envFile", "env_vars"];
const URL_KEYS = ["url", "httpUrl"];
const CREDENTIAL_KEYS = ["headers", "headersHelper", "http_headers", "env_http_headers", "bearer_token_env_var"];

const machineOf = (url: unknown): string | undefined =>
  URL.parse(String(url))?.hostname.replace(/^(localhost|\[::1\])$/, "127.0.0.1");

/** The keys of an entry that must not outlast a change to `entry`. Credentials never follow it to another machine. */
function staleKeys(old: Entry, entry: Entry): string[] {
  if (!entry.url) return [...URL_KEYS, ...CREDENTIAL_KEYS, ...(old.command ? [] : ["type"])];
  const hasMoved = machineOf(old.httpUrl ?? old.url) !== machineOf(entry.url);
  return [...COMMAND_KEYS, ...URL_KEYS, ...(hasMoved ? CREDENTIAL_KEYS : []), ...(old.command ? ["type"] : [])];
}

/** An entry that keeps what a person added to the old one, such as a timeout or a narrowed list of tools. */
export function mergeEntry(old: Entry, entry: Entry): Entry {
  const stale = staleKeys(old, entry);
  const merged = Object.fromEntries(Object.entries(old).filter(([key]) => !stale.includes(key)));
  for (const [key, value] of Object.entries(entry)) {
    const own = merged[key];
    if (key === "tools" && own !== undefined) continue;
    const others = isRecord(own) ? Object.entries(own).filter(([header]) => !/^authorization$/i.test(header)) : [];
    merged[key] = isRecord(value) ? { ...Object.fromEntries(others), ...value } : value;
  }
  return merged;
}
