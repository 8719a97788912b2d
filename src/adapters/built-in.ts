import type { Definition } from "./definition.ts";
import type { Variables } from "./variables.ts";

type Start = Pick<Definition, "source" | "distribution" | "channel">;

function npm(name: string, line: string, env?: Variables): Start {
  const [cmd, ...args] = line.split(" ");
  return { source: "built_in", channel: "npx", distribution: { npx: { package: name, cmd, args, env } } };
}

function onPath(cmd: string, ...args: string[]): Start {
  return { source: "built_in", channel: "command", distribution: { command: { cmd, args } } };
}

const sharedSkills = true;

export const BUILT_IN: Record<string, Definition> = {
  claude: {
    name: "Claude Code",
    ...npm("@agentclientprotocol/claude-agent-acp", "claude-agent-acp"),
    registryId: "claude-acp",
    aliases: ["claude_code", "claude-code"],
    skillsDir: "~/.claude/skills",
    dialect: { askingModes: ["default"], mcpToolName: "name" },
  },
  codex: {
    name: "Codex",
    ...npm("@agentclientprotocol/codex-acp", "codex-acp"),
    registryId: "codex-acp",
    skillsDir: "~/.codex/skills",
    sharedSkills,
    dialect: { askingModes: ["workspace-write", "read-only"], mcpToolName: "raw_input" },
  },
  copilot: {
    name: "GitHub Copilot",
    ...npm("@github/copilot", "copilot --acp --stdio"),
    registryId: "github-copilot-cli",
    commandSetting: "copilotCommand",
    skillsDir: "~/.copilot/skills",
    sharedSkills,
    dialect: { mcpToolName: "title_dash" },
  },
  gemini: {
    name: "Gemini CLI",
    ...npm("@google/gemini-cli", "gemini --acp"),
    registryId: "gemini",
    skillsDir: "~/.gemini/skills",
    sharedSkills,
    dialect: { askingModes: ["default"], noFileSystem: true, commandInTitle: true, mcpToolName: "gemini_meta" },
  },
  qwen: {
    name: "Qwen Code",
    ...npm("@qwen-code/qwen-code", "qwen --acp"),
    registryId: "qwen-code",
    skillsDir: "~/.qwen/skills",
    sharedSkills,
    dialect: { askingModes: ["default"], mcpToolName: "meta_tool_name" },
  },
  opencode: {
    name: "OpenCode",
    // It has no mode that asks the client; this variable does the same.
    ...npm("opencode-ai", "opencode acp", { OPENCODE_PERMISSION: '{"*":"ask"}' }),
    registryId: "opencode",
    aliases: ["open_code"],
    skillsDir: "~/.config/opencode/skills",
    sharedSkills,
    dialect: { mcpToolName: "title_underscore" },
  },
  cursor: {
    name: "Cursor",
    ...onPath("cursor-agent", "acp"),
    otherCommands: ["agent"],
    registryId: "cursor",
    commandSetting: "cursorAgentCommand",
    skillsDir: "~/.cursor/skills",
    sharedSkills,
    dialect: { sendsInitialized: true, authMethod: "cursor_login", resumesUnadvertised: true },
  },
  cline: {
    name: "Cline",
    ...npm("cline", "cline --acp"),
    registryId: "cline",
    skillsDir: "~/.cline/skills",
    sharedSkills,
  },
  codebuddy: {
    name: "CodeBuddy",
    ...npm("@tencent-ai/codebuddy-code", "codebuddy --acp"),
    registryId: "codebuddy-code",
    aliases: ["code_buddy"],
    skillsDir: "~/.codebuddy/skills",
  },
  kimi: {
    name: "Kimi Code",
    ...npm("@moonshot-ai/kimi-code", "kimi acp"),
    aliases: ["kimi_code"],
    skillsDir: "~/.kimi-code/skills",
  },
  pi: { name: "Pi", ...npm("pi-acp", "pi-acp"), registryId: "pi-acp", skillsDir: "~/.pi/agent/skills", sharedSkills },
  grok: {
    name: "Grok",
    ...npm("@xai-official/grok", "grok agent stdio"),
    registryId: "grok-build",
    skillsDir: "~/.grok/skills",
  },
  hermes: { name: "Hermes", ...onPath("hermes", "acp"), skillsDir: "~/.hermes/skills" },
  openclaw: {
    name: "OpenClaw",
    ...npm("openclaw", "openclaw acp"),
    aliases: ["open_claw"],
    skillsDir: "~/.openclaw/skills",
  },
};
