import type { ComponentChildren, ComponentProps, VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { messageOf } from "../core/api.ts";
import { classes } from "./button.tsx";
import { Notice } from "./states.tsx";

interface Labelled {
  label: string;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
  hint?: ComponentChildren;
  error?: string;
}

interface ControlProps {
  id: string;
  "aria-describedby": string;
  "aria-invalid": boolean;
}

/** A label, a hint and an error around any control. */
export function Field(props: Labelled & { children(control: ControlProps): ComponentChildren }): VNode {
  const { label, hideLabel, hint, error, children } = props;
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={classes(hideLabel && "visually-hidden")}>
        {label}
      </label>
      {children({ id, "aria-describedby": `${id}-hint`, "aria-invalid": Boolean(error) })}
      <div id={`${id}-hint`} class={classes("hint", error && "bad")}>
        {error ?? hint}
      </div>
    </div>
  );
}

interface TextProps
  extends Labelled,
    Pick<ComponentProps<"textarea">, "placeholder" | "required" | "disabled" | "autofocus" | "maxLength"> {
  value: string;
  onChange(value: string): void;
  /** The person has pressed Enter or left the field, after changing it. */
  onCommit?(): void;
  type?: "text" | "number" | "password" | "search";
  /** Makes it a text area. */
  rows?: number;
  mono?: boolean;
}

export function TextField({
  label,
  hideLabel,
  hint,
  error,
  onChange,
  onCommit,
  rows,
  mono,
  type,
  ...rest
}: TextProps): VNode {
  const shared = {
    ...rest,
    class: classes("input", mono && "mono"),
    spellcheck: !mono,
    autocomplete: "off",
    onChange: onCommit,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  return (
    <Field {...{ label, hideLabel, hint, error }}>
      {(control) =>
        rows ? (
          <textarea {...control} {...shared} rows={rows} />
        ) : (
          <input {...control} {...shared} type={(type ?? "text") as "text"} step="any" />
        )
      }
    </Field>
  );
}

export interface Choice<Value extends string = string> {
  value: Value;
  label: string;
}

interface SelectProps<Value extends string> extends Labelled {
  value: Value;
  options: Choice<Value>[];
  disabled?: boolean;
  onChange(value: NoInfer<Value>): void;
}

export function Select<Value extends string>({
  value,
  options,
  disabled,
  onChange,
  ...field
}: SelectProps<Value>): VNode {
  return (
    <Field {...field}>
      {(control) => (
        <select
          {...control}
          class="input"
          value={value}
          disabled={disabled}
          onChange={(event) => onChange(event.currentTarget.value as Value)}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface CheckProps extends Omit<Labelled, "error"> {
  checked: boolean;
  disabled?: boolean;
  /** A `switch` takes effect at once; the others are part of a form. */
  kind?: "checkbox" | "radio" | "switch";
  /** Groups radio buttons. */
  name?: string;
  onChange(checked: boolean): void;
}

export function Check({ label, hideLabel, hint, kind = "checkbox", onChange, ...rest }: CheckProps): VNode {
  return (
    <label class="check">
      <input
        {...rest}
        {...(kind === "switch" && { role: "switch" })}
        type={(kind === "radio" ? kind : "checkbox") as "checkbox"}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span class={classes(hideLabel && "visually-hidden")}>
        {label}
        {hint && <span class="hint">{hint}</span>}
      </span>
    </label>
  );
}

interface FormProps {
  /** If it throws, the form says why and keeps what was typed. */
  onSubmit(): unknown;
  /** The row of buttons at the end. */
  actions(isBusy: boolean): ComponentChildren;
  children?: ComponentChildren;
}

export function Form({ onSubmit, actions, children }: FormProps): VNode {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    event.stopPropagation();
    if (isBusy) return;
    setBusy(true);
    setError(undefined);
    try {
      await onSubmit();
    } catch (failure) {
      setError(messageOf(failure));
    }
    setBusy(false);
  }
  return (
    <form
      class="stack"
      onSubmit={submit}
      onKeyDown={(event) =>
        event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.currentTarget.requestSubmit()
      }
    >
      {children}
      <div class="form-end">
        {error && <Notice tone="bad">{error}</Notice>}
        <div class="actions">{actions(isBusy)}</div>
      </div>
    </form>
  );
}
