import { SlidersHorizontal, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AdapterView, SessionOption } from "../../adapters/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Button } from "../ui/button.tsx";
import { Check, Form, Select, TextField } from "../ui/fields.tsx";
import { Section } from "../ui/page.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { attempt, toast } from "../ui/toast.tsx";

interface Props {
  adapter: AdapterView;
}

export const edit = (id: string, changes: object): Promise<unknown> => api.patch(path`/api/adapters/${id}`, changes);

function Removable({ name, value, onRemove }: { name: string; value: string; onRemove(): unknown }): VNode {
  return (
    <li>
      <span class="mono clip">{name}</span>
      <span class="muted grow clip">{value}</span>
      <Button kind="ghost" small icon={X} label={t("Remove {name}", { name })} onClick={onRemove} />
    </li>
  );
}

function DefaultChoice({ adapter, option }: Props & { option: SessionOption }): VNode {
  const { id, name, choices } = option;
  const offered = choices?.map(({ value, name }) => ({ value, label: name })) ?? [
    { value: "true", label: t("On") },
    { value: "false", label: t("Off") },
  ];
  const choose = (text: string): Promise<void> =>
    attempt(() => edit(adapter.id, { defaults: { [id]: text ? (choices ? text : text === "true") : null } }));
  const options = [{ value: "", label: t("No default") }, ...offered];
  return <Select label={name} value={String(adapter.defaults[id] ?? "")} options={options} onChange={choose} />;
}

export function Defaults({ adapter }: Props): VNode {
  const [isAsked, setAsked] = useState(false);
  const options = useResource<SessionOption[]>(isAsked ? path`/api/adapters/${adapter.id}/options` : undefined);
  const others = Object.entries(adapter.defaults).filter(([id]) => !options.data?.some((option) => option.id === id));
  const button = !isAsked && (
    <Button icon={SlidersHorizontal} onClick={() => setAsked(true)}>
      {t("Choose defaults")}
    </Button>
  );
  return (
    <Section
      title={t("Defaults")}
      text={t("The mode, model and options that new seats and tasks start with.")}
      actions={button}
    >
      {isAsked && (
        <Loaded of={options}>
          {(list) =>
            list.length ? (
              <div class="card columns">
                {list.map((option) => (
                  <DefaultChoice key={option.id} adapter={adapter} option={option} />
                ))}
              </div>
            ) : (
              <Notice>{t("This agent offers no options.")}</Notice>
            )
          }
        </Loaded>
      )}
      {others.length > 0 && (
        <ul class="list">
          {others.map(([id, value]) => (
            <Removable
              key={id}
              name={id}
              value={String(value)}
              onRemove={() => edit(adapter.id, { defaults: { [id]: null } })}
            />
          ))}
        </ul>
      )}
    </Section>
  );
}

export function Variables({ adapter: { id, env } }: Props): VNode {
  const [name, setName] = useState("");
  const [value, setValue] = useState("");
  async function save(): Promise<void> {
    await edit(id, { env: { [name.trim()]: value } });
    setName("");
    setValue("");
  }
  const actions = (isBusy: boolean): VNode => (
    <Button type="submit" busy={isBusy}>
      {t("Set variable")}
    </Button>
  );
  return (
    <Section
      title={t("Environment variables")}
      text={t("A value is given to the agent's program, and never shown again.")}
    >
      {Object.keys(env).length > 0 && (
        <ul class="list">
          {Object.keys(env).map((each) => (
            <Removable key={each} name={each} value="••••••••" onRemove={() => edit(id, { env: { [each]: null } })} />
          ))}
        </ul>
      )}
      <div class="inline-form">
        <Form onSubmit={save} actions={actions}>
          <TextField label={t("Name")} placeholder="API_KEY" mono required value={name} onChange={setName} />
          <TextField label={t("Value")} type="password" mono value={value} onChange={setValue} />
        </Form>
      </div>
    </Section>
  );
}

export function SkillFolders({ adapter }: Props): VNode {
  const { id, custom, shared_skills, skills_dir } = adapter;
  const [typed, setTyped] = useState<string>();
  async function save(): Promise<void> {
    await edit(id, { skills_dir: typed });
    toast(t("Saved."));
  }
  const actions = (isBusy: boolean): VNode => (
    <Button type="submit" busy={isBusy}>
      {t("Save changes")}
    </Button>
  );
  const link = (
    <a class="link" href="/settings/skills">
      {t("Choose skills")}
    </a>
  );
  if (!custom) {
    return (
      <Section
        title={t("Skills")}
        text={t("It loads skills from {folder}.", { folder: skills_dir ?? "" })}
        actions={link}
      />
    );
  }
  return (
    <Section
      title={t("Skills")}
      text={t("Say where it loads skills from, and it joins the skills matrices.")}
      actions={link}
    >
      <div class="card stack">
        <Check
          kind="switch"
          label={t("It reads the shared .agents/skills store")}
          hint={t("With both, links go into the dedicated directory.")}
          checked={shared_skills}
          onChange={(checked) => attempt(() => edit(id, { shared_skills: checked }))}
        />
        <div class="inline-form">
          <Form onSubmit={save} actions={actions}>
            <TextField
              label={t("Dedicated skills directory")}
              placeholder="~/.my-agent/skills"
              mono
              value={typed ?? skills_dir ?? ""}
              onChange={setTyped}
            />
          </Form>
        </div>
      </div>
    </Section>
  );
}
