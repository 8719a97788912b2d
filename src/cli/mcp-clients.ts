import { join } from "node:path";
import { type Env, userHome } from "../home.ts";

/** How a client reaches the bus. */
export type Way = { url: string; headers?: Record<string, string> } | { command: string; args: string[] };

export interface McpClient {
  name: string;
  /** The key under which its file lists servers. */
  section: string;
  userFile(env: Env): string;
  projectFile: string;
  entry(way: Way): Record<string, unknown>;
}

function settingsFolder(env: Env): string {
  if (process.platform === "win32") return env.APPDATA || join(userHome(env), "AppData/Roaming");
  if (process.platform === "darwin") return join(userHome(env), "Library/Application Support");
  return env.XDG_CONFIG_HOME || join(userHome(env), ".config");
}

const typed = (way: Way): Record<string, unknown> => ({ type: "url" in way ? "http" : "stdio", ...way });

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
