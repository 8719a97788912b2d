import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { api } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { Button } from "../ui/button.tsx";
import { Form, TextField } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

interface ImportProps {
  title: string;
  text: string;
  source: string;
  body: object;
  children: ComponentChildren;
}

function Import({ title, text, source, body, children }: ImportProps): VNode {
  const [added, setAdded] = useState<{ threads: number; messages: number }>();
  async function run(): Promise<void> {
    setAdded(undefined);
    setAdded(await api.post(`/api/imports/${source}`, body));
  }
  const submit = (isBusy: boolean): VNode => (
    <Button type="submit" busy={isBusy}>
      {t("Import")}
    </Button>
  );
  return (
    <Section title={title} text={text}>
      <div class="card">
        <Form onSubmit={run} actions={submit}>
          {children}
          {added && <Notice tone="good">{t("Threads added: {threads}. Messages added: {messages}.", added)}</Notice>}
        </Form>
      </div>
    </Section>
  );
}

export function Imports(): VNode {
  const [database, setDatabase] = useState("");
  return (
    <Import
      title="AgentChatBus"
      text={t("Threads, messages, edits, reactions and templates. A second import adds only what is new.")}
      source="agentchatbus"
      body={{ path: database.trim() }}
    >
      <TextField label={t("Full path of its database")} mono required value={database} onChange={setDatabase} />
    </Import>
  );
}
