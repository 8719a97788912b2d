import { Blocks, Pencil, Plus, Trash } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { McpServerView } from "../../adapters/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { adapters } from "../state/team.ts";
import { Handle } from "../ui/avatar.tsx";
import { Button } from "../ui/button.tsx";
import { confirmThen, FormDialog, openDialog } from "../ui/dialog.tsx";
import { Check, Select, TextField } from "../ui/fields.tsx";
import { Menu } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { Badge, Empty, Loaded } from "../ui/states.tsx";

const linesOf = (text: string): string[] => text.split("\n").flatMap((line) => line.trim() || []);

const pairsText = (values: Record<string, string> = {}, between: string): string =>
  Object.entries(values)
    .map((pair) => pair.join(between))
    .join("\n");

/** The change that turns `before` into the lines of `text`: a name that is gone becomes null. */
function pairsChange(text: string, before: Record<string, string> = {}): Record<string, string | null> {
  const pairs = linesOf(text).map((line, at) => {
    const [, name, value] = line.match(/^([^=:\s]+)\s*[=:]\s*(.*)/) ?? [];
    if (!name) throw new Error(t("Line {number} needs a name and a value.", { number: at + 1 }));
    return [name, value];
  });
  return Object.fromEntries([...Object.keys(before).map((name) => [name, null]), ...pairs]);
}

function ServerDialog({ server, onClose }: { server?: McpServerView; onClose(): void }): VNode {
  const [type, setType] = useState(server?.type ?? "stdio");
  const [chosen, setChosen] = useState(server?.adapters ?? []);
  const [texts, setTexts] = useState({
    name: server?.name ?? "",
    command: server?.command ?? "",
    args: server?.args?.join("\n") ?? "",
    url: server?.url ?? "",
    env: pairsText(server?.env, "="),
    headers: pairsText(server?.headers, ": "),
  });
  const bind = (field: keyof typeof texts) => ({
    mono: true,
    value: texts[field],
    onChange: (text: string) => setTexts((before) => ({ ...before, [field]: text })),
  });

  function save(): Promise<unknown> {
    const how =
      type === "stdio"
        ? { command: texts.command, args: linesOf(texts.args), env: pairsChange(texts.env, server?.env) }
        : { url: texts.url.trim(), headers: pairsChange(texts.headers, server?.headers) };
    const body = { name: texts.name.trim(), type, ...how, adapters: chosen };
    return server ? api.patch(path`/api/mcp-servers/${server.name}`, body) : api.post("/api/mcp-servers", body);
  }

  const secretHint = t("One on each line. Values are never shown again; (hidden) keeps one as it is.");
  const types = [
    { value: "stdio" as const, label: t("Program (stdio)") },
    { value: "http" as const, label: "HTTP" },
    { value: "sse" as const, label: "SSE" },
  ];
  const title = server ? t("Edit {name}", { name: server.name }) : t("Add MCP server");
  return (
    <FormDialog title={title} submit={t("Save changes")} onSubmit={save} onClose={onClose}>
      <div class="columns">
        <TextField label={t("Name")} required disabled={!!server} {...bind("name")} />
        <Select label={t("Transport")} value={type} options={types} onChange={setType} />
      </div>
      {type === "stdio" ? (
        <>
          <TextField label={t("Command")} placeholder="npx" required {...bind("command")} />
          <TextField label={t("Arguments")} hint={t("One on each line.")} rows={2} {...bind("args")} />
          <TextField
            label={t("Environment variables")}
            placeholder="API_KEY=…"
            hint={secretHint}
            rows={2}
            {...bind("env")}
          />
        </>
      ) : (
        <>
          <TextField label="URL" required {...bind("url")} />
          <TextField
            label={t("Headers")}
            placeholder="Authorization: Bearer …"
            hint={secretHint}
            rows={2}
            {...bind("headers")}
          />
        </>
      )}
      <fieldset class="agent-choices">
        <legend>{t("Agents that get it")}</legend>
        {adapters.value
          ?.filter(({ enabled }) => enabled)
          .map(({ id, name }) => (
            <Check
              key={id}
              label={name}
              checked={chosen.includes(id)}
              onChange={(isOn) => setChosen(isOn ? [...chosen, id] : chosen.filter((each) => each !== id))}
            />
          ))}
      </fieldset>
    </FormDialog>
  );
}

const openServer = (server?: McpServerView): void =>
  openDialog((close) => <ServerDialog server={server} onClose={close} />);

function Server({ server }: { server: McpServerView }): VNode {
  const { name, type, url, command, args = [] } = server;
  const question = {
    title: t("Remove {name}", { name }),
    text: t("Agents lose it when they next start."),
    submit: t("Remove"),
  };
  const remove = (): Promise<unknown> => api.delete(path`/api/mcp-servers/${name}`);
  const items = [
    { label: t("Edit"), icon: Pencil, run: () => openServer(server) },
    { label: t("Remove"), icon: Trash, danger: true, run: () => confirmThen(question, remove) },
  ];
  return (
    <li>
      <div class="grow">
        <div class="row wrap">
          <strong>{name}</strong>
          <Badge>{type}</Badge>
          {server.adapters.map((id) => (
            <Handle key={id} name={id} at />
          ))}
          {!server.adapters.length && <Badge tone="warn">{t("Given to no agent")}</Badge>}
        </div>
        <span class="hint mono clip">{url ?? [command, ...args].join(" ")}</span>
      </div>
      <Menu small label={t("Actions for {name}", { name })} items={items} />
    </li>
  );
}

export function McpServers(): VNode {
  const servers = useResource<McpServerView[]>("/api/mcp-servers", ({ type }) => type === "mcp_servers.changed");
  const add = (
    <Button icon={Plus} onClick={() => openServer()}>
      {t("Add MCP server")}
    </Button>
  );
  return (
    <Section
      title={t("MCP servers")}
      text={t("Define a server once. The agents that you choose get it when they next start.")}
      actions={add}
    >
      <Loaded of={servers}>
        {(list) =>
          list.length ? (
            <ul class="list">
              {list.map((server) => (
                <Server key={server.name} server={server} />
              ))}
            </ul>
          ) : (
            <Empty
              icon={Blocks}
              title={t("No MCP servers yet")}
              text={t("Add one to give agents more tools. They have the bus's own already.")}
            />
          )
        }
      </Loaded>
    </Section>
  );
}
