import type { VNode } from "preact";
import type { IconView } from "../../adapters/views.ts";

/** An image or a mask, never markup: no SVG can run script as either. */
export function AdapterIcon({ adapter: { icon, icon_mono } }: { adapter: IconView }): VNode | null {
  if (!icon) return null;
  const size = { display: "block", width: "1em", height: "1em" };
  if (!icon_mono) return <img src={icon} alt="" style={{ ...size, objectFit: "contain" }} />;
  return <i style={{ ...size, background: "currentColor", mask: `url("${icon}") center / contain no-repeat` }} />;
}
