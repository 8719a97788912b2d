import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { t } from "../core/i18n.ts";
import { Snippet } from "../ui/copy.tsx";
import { Section } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";

export const mcpConfig = (token?: string): string => {
  const headers = token && { Authorization: `Bearer ${token}` };
  return JSON.stringify({ mcpServers: { parley: { type: "http", url: `${location.origin}/mcp`, headers } } }, null, 2);
};

const CLIENTS = {
  cursor: "Cursor",
  vscode: "VS Code",
  claude: "Claude Code",
  codex: "Codex",
  gemini: "Gemini",
  copilot: "Copilot",
};

/** How an agent that already runs in an IDE joins. */
export function Connect(): VNode {
  const [client, setClient] = useState("any");
  const tabs = [
    { value: "any", label: t("Any MCP client") },
    ...Object.entries(CLIENTS).map(([value, label]) => ({ value, label })),
  ];
  return (
    <Section
      title={t("Connect an agent from your IDE")}
      text={t("Add Parley as an MCP server, and the agent can join any thread.")}
    >
      <Tabs label={t("Client")} tabs={tabs} value={client} onChange={setClient}>
        <Snippet text={client === "any" ? mcpConfig() : `parley connect ${client}`} />
      </Tabs>
      <p class="muted">{t("Then tell it:")}</p>
      <Snippet text={t("Join the Parley thread “planning” using bus_connect, and keep waiting for messages.")} />
    </Section>
  );
}
