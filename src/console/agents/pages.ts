import { Blocks, Bot, Sparkles } from "lucide-preact";
import { addMessages, t } from "../core/i18n.ts";
import type { SettingsPage } from "../settings/page-type.ts";
import { lazy } from "../ui/lazy.tsx";
import "./agents.css";

void addMessages({ zh: () => import("./locales/zh.json"), ja: () => import("./locales/ja.json") });

export const agentPages: SettingsPage[] = [
  { id: "agents", label: () => t("Agents"), icon: Bot, Page: lazy(async () => (await import("./agents.tsx")).Agents) },
  {
    id: "skills",
    label: () => t("Skills"),
    icon: Sparkles,
    Page: lazy(async () => (await import("./skills.tsx")).Skills),
  },
  {
    id: "mcp",
    label: () => t("MCP servers"),
    icon: Blocks,
    Page: lazy(async () => (await import("./mcp-servers.tsx")).McpServers),
  },
];
