import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import type { DecisionField } from "../../store/schema/bus.ts";
import { t } from "../core/i18n.ts";
import { FolderPicker } from "../people/folder-picker.tsx";
import { Check, TextField } from "../ui/fields.tsx";

interface InputProps {
  /** The decision's title has said it already. */
  hideLabel: boolean;
  field: DecisionField;
  value: unknown;
  onChange(value: unknown): void;
}

function Choices({
  field: { label, description, type, options = [], other },
  hideLabel,
  value,
  onChange,
}: InputProps): VNode {
  const name = useId();
  const [own, setOwn] = useState("");
  const isMany = type === "choices";
  const picked = options.map(({ id }) => id).filter((id) => [value].flat().includes(id));
  function change(ids: string[], text: string): void {
    setOwn(text);
    const all = text.trim() ? [...ids, text] : ids;
    onChange(isMany ? all : all[0]);
  }
  return (
    <fieldset class="field">
      <legend class={hideLabel ? "visually-hidden" : undefined}>{label}</legend>
      {description && <p class="hint">{description}</p>}
      {options.map(({ id, label, description }) => (
        <Check
          key={id}
          kind={isMany ? "checkbox" : "radio"}
          name={name}
          label={label}
          hint={description}
          checked={picked.includes(id)}
          onChange={(isOn) =>
            isMany ? change(isOn ? [...picked, id] : picked.filter((each) => each !== id), own) : change([id], "")
          }
        />
      ))}
      {other && (
        <TextField
          hideLabel
          label={t("Your own answer")}
          placeholder={t("Your own answer")}
          value={own}
          onChange={(text) => change(isMany ? picked : [], text)}
        />
      )}
    </fieldset>
  );
}

function NumberInput({ field: { label, description }, value, onChange }: InputProps): VNode {
  const [text, setText] = useState(String(value ?? ""));
  function change(typed: string): void {
    setText(typed);
    onChange(typed ? Number(typed) : undefined);
  }
  return <TextField type="number" label={label} hint={description} value={text} onChange={change} />;
}

function Input(props: InputProps): VNode {
  const { field, value, onChange } = props;
  const shared = { label: t(field.label), hint: field.description, onChange };
  if (field.type === "choice" || field.type === "choices") return <Choices {...props} />;
  if (field.type === "number") return <NumberInput {...props} />;
  if (field.type === "boolean") return <Check {...shared} checked={value === true} />;
  if (field.type === "folder") return <FolderPicker {...shared} value={String(value ?? "")} />;
  return <TextField {...shared} value={String(value ?? "")} />;
}

interface FieldsProps {
  title: string;
  fields: DecisionField[];
  values: Record<string, unknown>;
  onChange(values: Record<string, unknown>): void;
}

export function DecisionFields({ title, fields, values, onChange }: FieldsProps): VNode {
  return (
    <div class="stack">
      {fields.map((field) => (
        <Input
          key={field.id}
          field={field}
          hideLabel={fields.length === 1 && title.endsWith(field.label)}
          value={Object.hasOwn(values, field.id) ? values[field.id] : field.default}
          onChange={(value) => onChange({ ...values, [field.id]: value })}
        />
      ))}
    </div>
  );
}
