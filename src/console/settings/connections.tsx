import { KeyRound, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentView } from "../../bus/agents.ts";
import type { ChatTokenView } from "../../bus/chat-tokens.ts";
import { api, path } from "../core/api.ts";
import { dateTimeOf } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Connect, mcpConfig } from "../pages/connect.tsx";
import { Avatar } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { Snippet } from "../ui/copy.tsx";
import { confirmThen, Dialog, FormDialog, openDialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Badge, Loaded, Notice } from "../ui/states.tsx";

function NewToken({ onMade, onClose }: { onMade(): void; onClose(): void }): VNode {
  const [name, setName] = useState("");
  async function make(): Promise<void> {
    const { token } = await api.post<{ token: string }>("/api/tokens", { name });
    onMade();
    openDialog((close) => (
      <Dialog title={name} onClose={close}>
        <div class="stack">
          <Notice tone="warn">{t("Copy this token now. It is not shown again.")}</Notice>
          <Snippet text={token} />
          <p class="muted">{t("In the client's MCP config, with an address that the other machine can reach:")}</p>
          <Snippet text={mcpConfig(token)} />
        </div>
      </Dialog>
    ));
  }
  return (
    <FormDialog title={t("New token")} size="small" submit={t("Create")} onSubmit={make} onClose={onClose}>
      <TextField label={t("Name")} value={name} onChange={setName} required autofocus />
    </FormDialog>
  );
}

function Tokens(): VNode {
  const tokens = useResource<ChatTokenView[]>("/api/tokens", ({ type }) => type === "token.revoked");
  const add = (
    <Button icon={Plus} onClick={() => openDialog((close) => <NewToken onMade={tokens.reload} onClose={close} />)}>
      {t("New token")}
    </Button>
  );
  const revoke = ({ id, name }: ChatTokenView): void =>
    confirmThen({ title: name, text: t("Agents that use this token are cut off at once."), submit: t("Revoke") }, () =>
      api.delete(path`/api/tokens/${id}`),
    );
  return (
    <Section
      title={t("Chat tokens")}
      text={t("An agent on another machine needs one. It can chat, and nothing more.")}
      actions={add}
    >
      <Loaded of={tokens}>
        {(list) =>
          list.length > 0 && (
            <ul class="list">
              {list.map((token) => (
                <li key={token.id}>
                  <KeyRound class="muted" />
                  <span class="grow">
                    {token.name}
                    <span class="hint">{dateTimeOf(token.created_at)}</span>
                  </span>
                  <Button small onClick={() => revoke(token)}>
                    {t("Revoke")}
                  </Button>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function KnownAgents(): VNode | null {
  const all = useResource<AgentView[]>("/api/agents?limit=200", ({ type }) => /^agent\.(on|off|up)/.test(type)).data;
  const agents = all?.filter(({ kind }) => kind === "mcp").slice(0, 50);
  if (!agents?.length) return null;
  return (
    <Section title={t("Agents that have connected")}>
      <ul class="list">
        {agents.map(({ id, display_name, name, emoji, description, capabilities, is_online, last_heartbeat }) => (
          <li key={id}>
            <Avatar handle={display_name || name} emoji={emoji} presence={is_online ? "working" : "offline"} />
            <div class="grow">
              {display_name || name}
              <span class="hint">{description}</span>
              <span class="hint">
                {is_online ? t("Online") : t("Last seen {time}", { time: dateTimeOf(last_heartbeat) })}
              </span>
              <div class="chips">
                {capabilities.map((each) => (
                  <Badge key={each}>
                    <span class="clip">{each}</span>
                  </Badge>
                ))}
              </div>
            </div>
            {is_online && (
              <Button small onClick={() => api.post(path`/api/agents/${id}/kick`)}>
                {t("Kick")}
              </Button>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

async function showSignInLink(): Promise<void> {
  const { code } = await api.post<{ code: string }>("/api/sign-in/links");
  openDialog((close) => (
    <Dialog title={t("Sign in another browser")} onClose={close}>
      <div class="stack">
        <p>{t("Open this link there, or paste it into the sign-in form. It works once, within 10 minutes.")}</p>
        <Snippet text={`${location.origin}/#sign-in=${code}`} />
      </div>
    </Dialog>
  ));
}

export function Connections(): VNode {
  return (
    <>
      <Connect />
      <Tokens />
      <Section
        title={t("Sign in another browser")}
        text={t("Such as your phone's. It can then do all that you can.")}
        actions={<Button onClick={showSignInLink}>{t("Make a link")}</Button>}
      />
      <KnownAgents />
    </>
  );
}
