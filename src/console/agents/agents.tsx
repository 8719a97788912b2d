import { Bot, ChevronRight, Plus } from "lucide-preact";
import type { VNode } from "preact";
import type { AdapterView } from "../../adapters/views.ts";
import { path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Section } from "../ui/page.tsx";
import { Badge, Empty, Loaded } from "../ui/states.tsx";
import { AddDialog } from "./add-dialog.tsx";
import { Detail } from "./detail.tsx";
import { Mark } from "./mark.tsx";

function Status({ adapter }: { adapter: AdapterView }): VNode {
  if (adapter.progress) return <Badge tone="accent">{t("Installing…")}</Badge>;
  if (!adapter.enabled) return <Badge>{t("Disabled")}</Badge>;
  if (adapter.upgradable) return <Badge tone="accent">{t("Upgrade available")}</Badge>;
  if (adapter.launchable) return <Badge tone="good">{t("Installed")}</Badge>;
  if (adapter.installable || !adapter.custom) return <span class="hint">{t("Not installed")}</span>;
  return <Badge tone="warn">{t("Cannot launch")}</Badge>;
}

function List({ adapters }: { adapters: AdapterView[] }): VNode {
  return (
    <div class="list">
      {adapters.map((adapter) => (
        <a key={adapter.id} href={path`/settings/agents/${adapter.id}`}>
          <Mark {...adapter} icon={adapter} />
          <div class="grow">
            <div class="row">
              <strong class="clip">{adapter.name}</strong>
              {adapter.custom && <Badge>{t("Custom")}</Badge>}
            </div>
            <span class="hint clip">{[`@${adapter.id}`, adapter.installed_version].filter(Boolean).join(" · ")}</span>
          </div>
          <Status adapter={adapter} />
          <ChevronRight class="muted" />
        </a>
      ))}
    </div>
  );
}

function Overview({ adapters }: { adapters: AdapterView[] }): VNode {
  const own = adapters.filter(({ custom, launchable }) => custom || launchable);
  const others = adapters.filter((adapter) => !own.includes(adapter));
  const add = (
    <Button kind="primary" icon={Plus} onClick={() => openDialog((close) => <AddDialog onClose={close} />)}>
      {t("Add custom agent")}
    </Button>
  );
  return (
    <>
      <Section title={t("Agents")} text={t("Mention one in a thread, and Parley starts it.")} actions={add}>
        {own.length ? (
          <List adapters={own} />
        ) : (
          <Empty
            icon={Bot}
            title={t("No agent is installed yet")}
            text={t("Install one from below, or add your own.")}
          />
        )}
      </Section>
      {others.length > 0 && (
        <Section title={t("More built-in agents")}>
          <List adapters={others} />
        </Section>
      )}
    </>
  );
}

export function Agents({ rest: [id] }: { rest: string[] }): VNode {
  const all = useResource<AdapterView[]>(
    "/api/adapters",
    (event) =>
      event.type.startsWith("adapter.") && (event.type !== "adapter.progress" || event.payload.step === "preparing"),
  );
  return (
    <Loaded of={all}>
      {(adapters) => {
        const chosen = adapters.find((adapter) => adapter.id === id);
        return chosen ? <Detail key={id} adapter={chosen} /> : <Overview adapters={adapters} />;
      }}
    </Loaded>
  );
}
