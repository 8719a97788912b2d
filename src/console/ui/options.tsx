import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";

export interface Option {
  icon: ComponentChildren;
  label: string;
  hint?: string;
}

interface OptionsProps<Item> {
  id: string;
  label: string;
  items: Item[];
  active: number;
  onPick(item: Item): void;
}

/** The list under a text box that keeps the focus, and points at `<id>-<active>` as its active descendant. */
export function Options<Item extends Option>({ id, label, items, active, onPick }: OptionsProps<Item>): VNode {
  useEffect(() => void document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }), [id, active]);
  return (
    <div
      id={id}
      class="options"
      role="listbox"
      aria-label={label}
      tabIndex={0}
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, at) => (
        // biome-ignore lint/a11y/useKeyWithClickEvents: the text box takes the keys
        <div
          key={at}
          id={`${id}-${at}`}
          role="option"
          tabIndex={-1}
          aria-selected={at === active}
          onClick={() => onPick(item)}
        >
          {item.icon}
          <span class="clip">{item.label}</span>
          <span class="hint clip grow">{item.hint}</span>
        </div>
      ))}
    </div>
  );
}
