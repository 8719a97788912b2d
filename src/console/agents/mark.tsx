import type { VNode } from "preact";
import type { IconView } from "../../adapters/views.ts";
import { tint } from "../ui/avatar.tsx";
import { AdapterIcon } from "./adapter-icon.tsx";

/** An agent's icon, or else its initial in its colour. */
export function Mark({ id, name, icon }: { id: string; name: string; icon: IconView | undefined }): VNode {
  return (
    <span class="avatar agent-mark" style={tint(id)} aria-hidden="true">
      {icon?.icon ? <AdapterIcon adapter={icon} /> : <span>{[...name][0]?.toUpperCase()}</span>}
    </span>
  );
}
