import { User } from "lucide-preact";
import type { VNode } from "preact";
import type { AdapterView } from "../../adapters/views.ts";
import { AdapterIcon } from "../agents/adapter-icon.tsx";
import { classes } from "./button.tsx";

const HUES = [45, 150, 255, 330, 120, 295, 185, 15, 225];

/** The same colour for a handle wherever it is shown. The factor keeps the best-known agents apart. */
export function tint(handle: string): { "--hue": number } {
  const hash = [...handle.toLowerCase()].reduce((sum, letter) => (sum * 939 + (letter.codePointAt(0) ?? 0)) % 1009, 0);
  return { "--hue": HUES[hash % HUES.length] ?? 0 };
}

interface AvatarProps {
  handle: string;
  isPerson?: boolean;
  emoji?: string | null;
  adapter?: AdapterView;
  /** Adds a dot for the participant's status. */
  presence?: string;
}

export function Avatar({ handle, isPerson, emoji, adapter, presence }: AvatarProps): VNode {
  const [first = "", second = ""] = handle;
  const initials = /^[a-z]/i.test(first) ? first.toUpperCase() + second : first;
  return (
    <span class={classes("avatar", isPerson && "person")} style={tint(handle)} aria-hidden="true">
      <span class={classes((adapter?.icon || emoji) && "picture-sized")}>
        {isPerson ? <User /> : adapter?.icon ? <AdapterIcon adapter={adapter} /> : emoji || initials}
      </span>
      {presence && <i class={`dot ${presence}`} />}
    </span>
  );
}

export function Handle({ name, at }: { name: string; at?: boolean }): VNode {
  return (
    <bdi class={at ? "handle mention" : "handle"} style={tint(name)}>
      {at && "@"}
      {name}
    </bdi>
  );
}
