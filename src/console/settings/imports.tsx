import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { ImportCounts } from "../../bus/import/agentchatbus.ts";
import type { HistoryCounts } from "../../team/history/importer.ts";
import { api } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { readyAdapters } from "../state/team.ts";
import { Button } from "../ui/button.tsx";
import { Form, Select, TextField } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

interface ImportProps {
  title: string;
  text: string;
  /** Imports, and says what came of it. */
  run(): Promise<string>;
  children: ComponentChildren;
}

function Import({ title, text, run, children }: ImportProps): VNode {
  const [outcome, setOutcome] = useState<string>();
  async function start(): Promise<void> {
    setOutcome(undefined);
    setOutcome(await run());
  }
  const submit = (isBusy: boolean): VNode => (
    <Button type="submit" busy={isBusy}>
      {t("Import")}
    </Button>
  );
  return (
    <Section title={title} text={text}>
      <div class="card">
        <Form onSubmit={start} actions={submit}>
          {children}
          {outcome && <Notice>{outcome}</Notice>}
        </Form>
      </div>
    </Section>
  );
}

async function importHistory(source: string, body: object): Promise<string> {
  const { threads, turns, skipped, problems } = await api.post<HistoryCounts>(`/api/imports/${source}`, body);
  const counts = t("Threads added: {threads}. Turns added: {turns}. Skipped: {skipped}.", { threads, turns, skipped });
  return [counts, ...problems.map(({ name, reason }) => `${name}: ${reason}`)].join("\n");
}

async function importDatabase(path: string): Promise<string> {
  const { threads, messages } = await api.post<ImportCounts>("/api/imports/agentchatbus", { path });
  return t("Threads added: {threads}. Messages added: {messages}.", { threads, messages });
}

export function Imports(): VNode {
  const [database, setDatabase] = useState("");
  const [folder, setFolder] = useState("");
  const agents = readyAdapters.value.map(({ id, name }) => ({ value: id, label: name }));
  const [adapter = agents[0]?.value, setAdapter] = useState<string>();
  return (
    <>
      {adapter && (
        <Import
          title={t("An agent's own sessions")}
          text={t("Each becomes a thread that you can continue.")}
          run={() => importHistory("sessions", { adapter })}
        >
          <Select label={t("Agent")} value={adapter} options={agents} onChange={setAdapter} />
        </Import>
      )}
      <Import
        title={t("Transcripts")}
        text={t("ACP transcripts that Parley or Codeg wrote.")}
        run={() => importHistory("transcripts", { path: folder.trim() })}
      >
        <TextField label={t("Full path of their folder")} mono required value={folder} onChange={setFolder} />
      </Import>
      <Import
        title="AgentChatBus"
        text={t("Threads, messages, edits, reactions and templates. A second import adds only what is new.")}
        run={() => importDatabase(database.trim())}
      >
        <TextField label={t("Full path of its database")} mono required value={database} onChange={setDatabase} />
      </Import>
    </>
  );
}
