import { ArrowLeft, Pencil, Trash } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AdapterView } from "../../adapters/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { navigate } from "../core/router.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, FormDialog, openDialog } from "../ui/dialog.tsx";
import { Check } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Badge } from "../ui/states.tsx";
import { attempt } from "../ui/toast.tsx";
import { DefinitionForm } from "./definition-form.tsx";
import { Mark } from "./mark.tsx";
import { Defaults, edit, SkillFolders, Variables } from "./preferences.tsx";
import { Login, PreflightCard } from "./readiness.tsx";
import { VersionRow } from "./version-row.tsx";

function RemoveDialog({ adapter: { id, name }, onClose }: { adapter: AdapterView; onClose(): void }): VNode {
  const [withHistory, setWithHistory] = useState(false);
  async function remove(): Promise<void> {
    await api.delete(path`/api/adapters/${id}?delete_history=${withHistory}`);
    navigate("/settings/agents");
  }
  return (
    <FormDialog
      size="small"
      danger
      title={t("Remove {name}", { name })}
      submit={t("Remove")}
      onSubmit={remove}
      onClose={onClose}
    >
      <p>{t("Its threads keep their history, but it can no longer be launched.")}</p>
      <Check
        label={t("Also delete its recorded conversation history")}
        checked={withHistory}
        onChange={setWithHistory}
      />
    </FormDialog>
  );
}

function Definition({ adapter }: { adapter: AdapterView }): VNode {
  const openEdit = (): void =>
    openDialog((close) => (
      <Dialog title={t("Edit {name}", { name: adapter.name })} size="large" onClose={close}>
        <DefinitionForm adapter={adapter} onClose={close} />
      </Dialog>
    ));
  const openRemove = (): void => openDialog((close) => <RemoveDialog adapter={adapter} onClose={close} />);
  return (
    <Section title={t("Definition")}>
      <ul class="list agent-rows">
        <li>
          <span class="grow">{t("Change its name, icon, distribution or skills. The ID stays.")}</span>
          <Button icon={Pencil} onClick={openEdit}>
            {t("Edit agent")}
          </Button>
        </li>
        <li>
          <span class="grow">{t("Its threads keep their history, but it can no longer be launched.")}</span>
          <Button icon={Trash} class="bad" onClick={openRemove}>
            {t("Remove agent")}
          </Button>
        </li>
      </ul>
    </Section>
  );
}

export function Detail({ adapter }: { adapter: AdapterView }): VNode {
  const { id, name, custom, description, launchable } = adapter;
  return (
    <>
      <div class="stack">
        <a class="row muted" href="/settings/agents">
          <ArrowLeft />
          {t("All agents")}
        </a>
        <header class="row agent-head">
          <Mark id={id} name={name} icon={adapter} />
          <div class="grow">
            <div class="row wrap">
              <h2>{name}</h2>
              <Badge>{custom ? t("Custom") : t("Built in")}</Badge>
            </div>
            <span class="hint">@{id}</span>
          </div>
          <Check
            kind="switch"
            label={t("Enabled")}
            checked={adapter.enabled}
            onChange={(enabled) => attempt(() => edit(id, { enabled }))}
          />
        </header>
        {description && <p class="muted">{description}</p>}
        <VersionRow adapter={adapter} />
      </div>
      <PreflightCard key={`${adapter.install} ${adapter.installed_version} ${adapter.launchable}`} id={id} />
      {launchable && <Login id={id} />}
      {launchable && <Defaults adapter={adapter} />}
      <Variables adapter={adapter} />
      <SkillFolders key={adapter.skills_dir} adapter={adapter} />
      {custom && <Definition adapter={adapter} />}
    </>
  );
}
