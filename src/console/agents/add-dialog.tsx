import { Check, Plus, RotateCw, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { IconView, RegistryEntryView } from "../../adapters/views.ts";
import { api, path } from "../core/api.ts";
import { fold } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/fields.tsx";
import { Badge, Empty, Loaded, Notice } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { DefinitionForm } from "./definition-form.tsx";
import { Mark } from "./mark.tsx";

function Entry({ entry }: { entry: RegistryEntryView }): VNode {
  const { id, name, description, version, available } = entry;
  const [isAdded, setAdded] = useState(false);
  const icon = useResource<IconView>(entry.has_icon && !entry.offline ? path`/api/registry/${id}/icon` : undefined);

  function action(): VNode {
    if (entry.added || isAdded) {
      return (
        <Badge tone="good">
          <Check />
          {t("Added")}
        </Badge>
      );
    }
    if (!available) return <span class="hint agent-note">{t("No build available for this platform")}</span>;
    return (
      <Button
        small
        icon={Plus}
        onClick={() => api.post("/api/adapters", { registry_id: id }).then(() => setAdded(true))}
      >
        {t("Add")}
      </Button>
    );
  }

  return (
    <li>
      <Mark id={id} name={name} icon={icon.data} />
      <div class="grow">
        <div class="row wrap">
          <strong>{name}</strong>
          <span class="hint">{version}</span>
        </div>
        <p class="hint">{description}</p>
      </div>
      {action()}
    </li>
  );
}

function RegistryTab(): VNode {
  const registry = useResource<RegistryEntryView[]>("/api/registry");
  const [query, setQuery] = useState("");
  const words = fold(query).split(/\s+/);
  const matches = ({ id, name, description }: RegistryEntryView): boolean =>
    words.every((word) => fold(`${id} ${name} ${description}`).includes(word));
  const shown = registry.data?.filter(matches) ?? [];
  const label = t("Search the registry");
  return (
    <div class="stack registry">
      <TextField
        type="search"
        label={label}
        placeholder={label}
        hideLabel
        autofocus
        value={query}
        onChange={setQuery}
      />
      {registry.data?.[0]?.offline && (
        <Notice tone="warn">
          <div class="row wrap">
            <span class="grow">{t("The registry cannot be reached. This is its last good copy.")}</span>
            <Button small icon={RotateCw} onClick={registry.reload}>
              {t("Retry")}
            </Button>
          </div>
        </Notice>
      )}
      <Loaded of={registry}>
        {() =>
          shown.length ? (
            <ul class="list">
              {shown.map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </ul>
          ) : (
            <Empty icon={SearchX} title={t("No agent matches")} text={t("Try other words, or add it by hand.")} />
          )
        }
      </Loaded>
    </div>
  );
}

export function AddDialog({ onClose }: { onClose(): void }): VNode {
  const [tab, setTab] = useState<"registry" | "manual">("registry");
  const tabs = [
    { value: "registry" as const, label: t("ACP registry") },
    { value: "manual" as const, label: t("Manual") },
  ];
  return (
    <Dialog title={t("Add custom agent")} size="large" onClose={onClose}>
      <div class="stack">
        <p class="muted">
          {t("Any agent that speaks ACP will do. Pick one from the public registry, or describe it yourself.")}
        </p>
        <Tabs label={t("Add custom agent")} tabs={tabs} value={tab} onChange={setTab}>
          {/* Both stay mounted, so that a look at the registry loses nothing that was typed. */}
          <div hidden={tab !== "registry"}>
            <RegistryTab />
          </div>
          <div class="manual-tab" hidden={tab !== "manual"}>
            <DefinitionForm onClose={onClose} />
          </div>
        </Tabs>
      </div>
    </Dialog>
  );
}
