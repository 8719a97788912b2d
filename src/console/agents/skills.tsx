import { Plus, RefreshCw, Sparkles, Trash, TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { KeptView, MatrixView, PackView, SkillCell } from "../../adapters/views.ts";
import { api, path } from "../core/api.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { Button } from "../ui/button.tsx";
import { confirmThen, FormDialog, openDialog } from "../ui/dialog.tsx";
import { Check, TextField } from "../ui/fields.tsx";
import { Scroller } from "../ui/fold.tsx";
import { Menu } from "../ui/menu.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded, Notice } from "../ui/states.tsx";
import { attempt, toast } from "../ui/toast.tsx";

function AddPack({ onClose }: { onClose(): void }): VNode {
  const [source, setSource] = useState("");
  const [name, setName] = useState("");
  const add = (): Promise<unknown> => api.post("/api/skills", { source, name: name.trim() || undefined });
  return (
    <FormDialog title={t("Add a pack")} submit={t("Add")} onSubmit={add} onClose={onClose}>
      <TextField
        label={t("Folder or git URL")}
        hint={t("Every folder in it that has a SKILL.md is copied into Parley's library.")}
        mono
        required
        autofocus
        value={source}
        onChange={setSource}
      />
      <TextField label={t("Name (optional)")} value={name} onChange={setName} />
    </FormDialog>
  );
}

function Cell({ cell, label, url }: { cell: SkillCell; label: string; url: string }): VNode {
  const [pending, setPending] = useState<{ over: SkillCell; checked: boolean }>();
  const { state, detail = "" } = cell;
  if (state === "blocked") {
    const explain = (): void => toast(detail, { isError: true });
    return (
      <Button kind="ghost" small class="warn" icon={TriangleAlert} label={`${label}: ${detail}`} onClick={explain} />
    );
  }
  const change = (checked: boolean): Promise<void> =>
    attempt(async () => {
      setPending({ over: cell, checked });
      await (checked ? api.put(url) : api.delete(url)).catch((error: unknown) => {
        setPending(undefined);
        throw error;
      });
    });
  return (
    <div title={state === "shared" ? t("It has this skill from the shared store.") : cell.path}>
      <Check
        label={label}
        hideLabel
        checked={pending?.over === cell ? pending.checked : state === "linked"}
        onChange={change}
      />
      {state === "shared" && <span class="hint">{t("shared")}</span>}
    </div>
  );
}

function Matrix({ matrix, showAll }: { matrix: MatrixView; showAll: boolean }): VNode {
  const { name: pack, skills } = matrix;
  const agents = matrix.agents.filter(
    ({ id, launchable, custom }) =>
      showAll || launchable || custom || skills.some(({ cells }) => cells[id]?.state === "linked"),
  );
  return (
    <>
      <Scroller class="matrix">
        <table>
          <thead>
            <tr>
              <th scope="col">{t("Skill")}</th>
              {agents.map(({ id, name, folder }) => (
                <th key={id} scope="col" title={folder}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {skills.map(({ name, description, problem, cells }) => (
              <tr key={name}>
                <th scope="row" title={description}>
                  {name}
                  <span class={problem ? "hint warn" : "hint"}>{problem ?? description}</span>
                </th>
                {agents.map(({ id, name: agent }) => (
                  <td key={id}>
                    {cells[id] && (
                      <Cell
                        cell={cells[id]}
                        label={t("{skill} for {agent}", { skill: name, agent })}
                        url={path`/api/skills/${pack}/${name}/${id}`}
                      />
                    )}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
      {!agents.length && (
        <Notice>
          {t("No installed agent has a skills folder. Install one, or declare its folder, under Agents.")}
        </Notice>
      )}
    </>
  );
}

interface PackProps {
  pack: PackView;
  showAll: boolean;
  onKept(folder: string): void;
}

function Pack({ pack: { name, source }, showAll, onKept }: PackProps): VNode {
  const url = path`/api/skills/${name}`;
  const matrix = useResource<MatrixView>(url, ({ type }) => /^(skills|adapter)\.(changed|removed)/.test(type));
  const question = {
    title: t("Remove {name}", { name }),
    text: t("Its skills and their links are deleted. Its source is not touched."),
    submit: t("Remove"),
  };
  async function update(): Promise<void> {
    const { kept } = await api.post<KeptView>(`${url}/update`);
    if (kept) onKept(kept);
    toast(t("Updated {name}.", { name }));
  }
  const remove = (): Promise<unknown> => api.delete<KeptView>(url).then(({ kept }) => kept && onKept(kept));
  const items = [
    !!source && { label: t("Update from its source"), icon: RefreshCw, run: update },
    { label: t("Remove"), icon: Trash, danger: true, run: () => confirmThen(question, remove) },
  ];
  return (
    <Section
      title={name}
      text={source ?? undefined}
      actions={<Menu label={t("Actions for {name}", { name })} items={items} />}
    >
      <Loaded of={matrix}>{(data) => <Matrix matrix={data} showAll={showAll} />}</Loaded>
    </Section>
  );
}

export function Skills(): VNode {
  const packs = useResource<PackView[]>("/api/skills", ({ type }) => type === "skills.changed");
  const [showAll, setShowAll] = useState(false);
  const [kept, setKept] = useState<string>();
  const add = (
    <Button icon={Plus} onClick={() => openDialog((close) => <AddPack onClose={close} />)}>
      {t("Add a pack")}
    </Button>
  );
  return (
    <>
      <Section title={t("Skills")} text={t("Tick a cell to link a skill into that agent's folder.")} actions={add}>
        <Loaded of={packs}>
          {({ length }) =>
            length ? (
              <Check
                kind="switch"
                label={t("Show agents that are not installed")}
                checked={showAll}
                onChange={setShowAll}
              />
            ) : (
              <Empty
                icon={Sparkles}
                title={t("No skills yet")}
                text={t("Add a pack from a folder or a git repository.")}
              />
            )
          }
        </Loaded>
        {kept && <Notice>{t("Your own version is kept in {folder}", { folder: kept })}</Notice>}
      </Section>
      {packs.data?.map((pack) => (
        <Pack key={pack.name} pack={pack} showAll={showAll} onKept={setKept} />
      ))}
    </>
  );
}
