import { RotateCcw } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SettingView } from "../../routes/settings.ts";
import { api, messageOf } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { choicesOf, type Policy, policyHints, policyNames } from "../state/labels.ts";
import { Button } from "../ui/button.tsx";
import { Check, Select, TextField } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { toast } from "../ui/toast.tsx";
import { SettingRow } from "./preferences.tsx";
import { settingGroups } from "./setting-groups.ts";

function Setting({ setting, label, reload }: { setting: SettingView; label: string; reload(): Promise<void> }): VNode {
  const { name, value, about, source, needs_restart } = setting;
  const [edited, setEdited] = useState<unknown>();
  const [error, setError] = useState<string>();
  const shown = edited ?? value;
  const disabled = source === "flag" || source === "environment";

  async function save(next: unknown): Promise<void> {
    setError(undefined);
    if (next === undefined) return;
    setEdited(next);
    try {
      await api.put("/api/settings", { [name]: typeof value === "number" && next !== "" ? Number(next) : next });
      await reload();
      // Until the restart the bus reports the old value.
      if (!needs_restart) setEdited(undefined);
      toast(needs_restart ? t("Saved. It takes effect when Parley restarts.") : t("Saved"));
    } catch (failure) {
      setError(messageOf(failure));
    }
  }

  const shared = { label, hideLabel: true, disabled };
  const isPolicy = name === "permissions";
  const hint = (
    <>
      {isPolicy ? policyHints()[shown as Policy] : t(about)} {disabled && t("It is set by a flag or the environment.")}
      {error && (
        <span class="hint bad" role="alert">
          {error}
        </span>
      )}
    </>
  );
  return (
    <SettingRow name={label} hint={hint}>
      {!disabled && shown !== setting.default && typeof value !== "boolean" && (
        <Button
          kind="ghost"
          small
          icon={RotateCcw}
          label={t("Reset {name}", { name: label })}
          onClick={() => save(setting.default)}
        />
      )}
      {name === "webhook_url" && value !== "" && (
        <Button onClick={() => api.post("/api/webhook/test").then(() => toast(t("Sent")))}>{t("Send a test")}</Button>
      )}
      {typeof value === "boolean" && <Check {...shared} kind="switch" checked={shown === true} onChange={save} />}
      {isPolicy && <Select {...shared} value={shown as Policy} options={choicesOf(policyNames())} onChange={save} />}
      {typeof value !== "boolean" && !isPolicy && (
        <TextField
          {...shared}
          type={typeof value === "number" ? "number" : "text"}
          value={String(shown)}
          onChange={setEdited}
          onCommit={() => save(edited)}
        />
      )}
    </SettingRow>
  );
}

export function General(): VNode {
  const details = useResource<SettingView[]>("/api/settings/details", ({ type }) => type === "settings.changed");
  return (
    <Loaded of={details}>
      {(settings) => {
        const groups = settingGroups();
        const others = settings.filter(({ name }) => !groups.some(([, names]) => name in names));
        if (others.length) groups.push([t("Other"), Object.fromEntries(others.map(({ name }) => [name, name]))]);
        return groups.map(([title, names]) => (
          <Section key={title} title={title}>
            <div class="list">
              {Object.entries(names).map(([name, label]) => {
                const setting = settings.find((each) => each.name === name);
                return setting && <Setting key={name} setting={setting} label={label} reload={details.reload} />;
              })}
            </div>
          </Section>
        ));
      }}
    </Loaded>
  );
}
