import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { AdapterView, Channel, PastedView, TemplatesView } from "../../adapters/views.ts";
import { ApiError, api, messageOf, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { navigate } from "../core/router.ts";
import { Button } from "../ui/button.tsx";
import { Check, Field, Form, Select, TextField } from "../ui/fields.tsx";
import { Mark } from "./mark.tsx";

const ICON_BYTES = 256 * 1024;
const TYPING_MS = 200;

const pretty = (value: unknown): string => JSON.stringify(value, null, 2);

function dataUrlOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** What the bus makes of the text, so that the form and the API cannot disagree. */
function usePasted(distribution: string): { pasted?: PastedView; problem?: string } {
  const [reading, setReading] = useState<ReturnType<typeof usePasted>>({});
  useEffect(() => {
    if (!distribution.trim()) return setReading({});
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const next = await api.post<PastedView>("/api/distributions/read", { distribution }).then(
        (pasted) => ({ pasted }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      if (isCurrent) setReading(next);
    }, TYPING_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [distribution]);
  return reading;
}

type Draft = Partial<Pick<AdapterView, "id" | "name" | "icon" | "channel" | "shared_skills" | "remote">> &
  Partial<Record<"version" | "distribution" | "version_probe" | "skills_dir", string>>;

/** Adds an agent by hand, or edits `adapter`. Only the fields that were touched are sent. */
export function DefinitionForm({ adapter, onClose }: { adapter?: AdapterView; onClose(): void }): VNode {
  const [draft, setDraft] = useState<Draft>({});
  const [fault, setFault] = useState<{ field?: string; text?: string }>({});
  const starters = useResource<TemplatesView>("/api/distributions/templates").data;
  const distribution = draft.distribution ?? (adapter ? pretty(adapter.distribution) : "");
  const { pasted, problem } = usePasted(distribution);
  const channels = pasted?.channels ?? [];
  const channel = [draft.channel, adapter?.channel, pasted?.channel].find((each) => each && channels.includes(each));
  const id = adapter?.id ?? draft.id ?? pasted?.id ?? "";
  const name = draft.name ?? pasted?.name ?? adapter?.name ?? "";
  const icon = draft.icon === undefined ? adapter : { icon: draft.icon, icon_mono: false };

  function set(change: Draft): void {
    setDraft((before) => ({ ...before, ...change }));
    setFault({});
  }

  const bind = (field: keyof Draft, value: string | null | undefined) => ({
    value: value ?? "",
    error: fault.field === field ? fault.text : undefined,
    onChange: (text: string) => set({ [field]: text, ...(field === "distribution" && { channel: undefined }) }),
  });

  async function chooseIcon(file: File | undefined): Promise<void> {
    if (file && file.size >= ICON_BYTES) setFault({ field: "icon", text: t("The image must be under 256 KB.") });
    else if (file) set({ icon: await dataUrlOf(file) });
  }

  async function save(): Promise<void> {
    const body = { ...draft, id: draft.id?.trim(), name: draft.name?.trim() || undefined };
    try {
      if (adapter) await api.patch(path`/api/adapters/${id}`, body);
      else navigate(path`/settings/agents/${(await api.post<AdapterView>("/api/adapters", body)).id}`);
    } catch (error) {
      if (error instanceof ApiError) setFault({ field: error.body.field?.split(".")[0], text: error.message });
      throw error;
    }
    onClose();
  }

  const actions = (isBusy: boolean): VNode => (
    <>
      <Button onClick={onClose}>{t("Cancel")}</Button>
      <Button type="submit" kind="primary" busy={isBusy}>
        {adapter ? t("Save changes") : t("Add agent")}
      </Button>
    </>
  );

  return (
    <Form onSubmit={save} actions={actions}>
      <div class="columns">
        <TextField
          label={t("Registry ID")}
          hint={adapter ? t("The ID cannot be changed.") : t("Cannot be changed later.")}
          disabled={!!adapter}
          mono
          {...bind("id", id)}
        />
        <TextField label={t("Display name")} {...bind("name", name)} />
        <TextField label={t("Version")} {...bind("version", draft.version ?? pasted?.version ?? adapter?.version)} />
      </div>
      <TextField
        label={t("Distribution (JSON)")}
        hint={t("A distribution, or a whole entry of the registry. This bus runs on {platform}.", {
          platform: starters?.platform ?? "…",
        })}
        rows={9}
        mono
        required
        {...bind("distribution", distribution)}
        {...(problem && { error: problem })}
      />
      <div class="row wrap">
        <span class="hint">{t("Templates")}</span>
        {Object.entries(starters?.templates ?? {}).map(([label, template]) => (
          <Button key={label} small onClick={() => set({ distribution: pretty(template), channel: undefined })}>
            {label}
          </Button>
        ))}
      </div>
      {channels.length > 1 && (
        <Select<Channel>
          label={t("Launch via")}
          value={channel ?? "binary"}
          options={channels.map((value) => ({ value, label: value }))}
          onChange={(value) => set({ channel: value })}
        />
      )}
      {channel === "command" && (
        <Check
          label={t("It runs on another machine")}
          hint={t("Assumed when the command is ssh.")}
          checked={draft.remote ?? adapter?.remote ?? false}
          onChange={(remote) => set({ remote })}
        />
      )}
      <Field
        label={t("Icon (optional)")}
        hint={t("An image under 256 KB. It is stored with the agent.")}
        error={bind("icon", "").error}
      >
        {(control) => (
          <div class="row">
            <Mark id={id} name={name || id || "?"} icon={icon} />
            <input
              {...control}
              class="grow icon-file"
              type="file"
              accept="image/*"
              onChange={(event) => chooseIcon(event.currentTarget.files?.[0])}
            />
            {icon?.icon && (
              <Button small onClick={() => set({ icon: null })}>
                {t("Remove")}
              </Button>
            )}
          </div>
        )}
      </Field>
      <TextField
        label={t("Version probe command (optional)")}
        hint={t("It prints the installed version. Left empty, the agent is run with --version.")}
        mono
        {...bind("version_probe", draft.version_probe ?? adapter?.version_probe)}
      />
      <Check
        label={t("It reads the shared .agents/skills store")}
        checked={draft.shared_skills ?? adapter?.shared_skills ?? false}
        onChange={(shared_skills) => set({ shared_skills })}
      />
      <TextField
        label={t("Dedicated skills directory")}
        placeholder="~/.my-agent/skills"
        mono
        {...bind("skills_dir", draft.skills_dir ?? adapter?.skills_dir)}
      />
    </Form>
  );
}
