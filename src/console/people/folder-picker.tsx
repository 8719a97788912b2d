import { ArrowUp, Folder, FolderGit2, FolderOpen } from "lucide-preact";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { FolderView } from "../../routes/folders.ts";
import { path } from "../core/api.ts";
import { baseName, fold } from "../core/format.ts";
import { t } from "../core/i18n.ts";
import { useResource } from "../core/resource.ts";
import { recentWorkspaces } from "../state/threads.ts";
import { Button } from "../ui/button.tsx";
import { Field } from "../ui/fields.tsx";
import { moveFocus } from "../ui/keys.ts";

interface PickerProps {
  label: string;
  hint?: string;
  value: string;
  onChange(path: string): void;
}

/** The folders in `value`, or while that is still being typed, those that it could become. */
function Browser({ value, onChange }: Pick<PickerProps, "value" | "onChange">): VNode {
  const exact = useResource<FolderView>(path`/api/folders?path=${value.trim()}`);
  const [, above = "", typed = ""] = (exact.error && value.match(/^(.*[\\/])([^\\/]*)$/)) || [];
  const near = useResource<FolderView>(above ? path`/api/folders?path=${above}` : undefined);
  const [list, last] = [useRef<HTMLFieldSetElement>(null), useRef<FolderView>(undefined)];
  const error = above ? near.error : exact.error;
  last.current = exact.data ?? near.data ?? (error ? undefined : last.current);
  const folders = last.current?.folders.filter(({ name }) => fold(name).startsWith(fold(typed))) ?? [];
  const parent = last.current?.parent;
  function go(to: string): void {
    // The button that was pressed is about to go.
    list.current?.focus();
    list.current?.scrollTo(0, 0);
    onChange(to);
  }
  return (
    <fieldset
      class="folders"
      ref={list}
      tabIndex={-1}
      aria-label={t("Folders")}
      onKeyDown={(event) => moveFocus(event, "button")}
    >
      {parent && (
        <button type="button" class="nav-item muted" onClick={() => go(parent)}>
          <ArrowUp />
          <span class="clip">{t("Up to {name}", { name: baseName(parent) })}</span>
        </button>
      )}
      {folders.map((folder) => (
        <button key={folder.path} type="button" class="nav-item" onClick={() => go(folder.path)}>
          {folder.is_repository ? <FolderGit2 /> : <Folder />}
          <span class="clip">{folder.name}</span>
        </button>
      ))}
      {!folders.length && (
        <p class="hint">{(exact.error ?? error)?.message ?? (last.current && t("No folders in here."))}</p>
      )}
    </fieldset>
  );
}

/** A folder on the bus's machine, typed or browsed to. */
export function FolderPicker({ label, hint, value, onChange }: PickerProps): VNode {
  const [isBrowsing, setBrowsing] = useState(false);
  const recent = recentWorkspaces.value.filter((each) => each !== value).slice(0, 4);
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <>
          <div class="row">
            <input
              {...control}
              class="input mono"
              placeholder="~/code/project"
              spellcheck={false}
              autocomplete="off"
              value={value}
              onInput={(event) => onChange(event.currentTarget.value)}
            />
            <Button icon={FolderOpen} aria-pressed={isBrowsing} onClick={() => setBrowsing(!isBrowsing)}>
              {t("Browse")}
            </Button>
          </div>
          {isBrowsing && <Browser value={value} onChange={onChange} />}
          {!isBrowsing && recent.length > 0 && (
            <div class="chips">
              {recent.map((each) => (
                <Button key={each} kind="ghost" class="chip" icon={Folder} title={each} onClick={() => onChange(each)}>
                  <span class="clip">{baseName(each)}</span>
                </Button>
              ))}
            </div>
          )}
        </>
      )}
    </Field>
  );
}
