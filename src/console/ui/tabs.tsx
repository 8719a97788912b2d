import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import type { Choice } from "./fields.tsx";
import { moveFocus } from "./keys.ts";

interface TabsProps<Value extends string> {
  label: string;
  tabs: Choice<Value>[];
  value: Value;
  onChange(value: NoInfer<Value>): void;
  /** The chosen tab's content. */
  children: ComponentChildren;
}

export function Tabs<Value extends string>({ label, tabs, value, onChange, children }: TabsProps<Value>): VNode {
  const id = useId();
  return (
    <div class="tabs">
      <div
        role="tablist"
        aria-label={label}
        onKeyDown={(event) => moveFocus(event, "button", ["ArrowLeft", "ArrowRight"])?.click()}
      >
        {tabs.map((tab) => (
          <button
            key={tab.value}
            id={`${id}-${tab.value}`}
            type="button"
            role="tab"
            aria-selected={tab.value === value}
            tabIndex={tab.value === value ? 0 : -1}
            onClick={() => onChange(tab.value)}
          >
            {tab.label}
          </button>
        ))}
      </div>
      <div role="tabpanel" aria-labelledby={`${id}-${value}`}>
        {children}
      </div>
    </div>
  );
}
