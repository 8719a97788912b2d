import type { LucideIcon } from "lucide-preact";
import type { ComponentType } from "preact";

/** A page of Settings, at `/settings/<id>`. */
export interface SettingsPage {
  id: string;
  label(): string;
  icon: LucideIcon;
  /** `rest` is the parts of the address after the id. */
  Page: ComponentType<{ rest: string[] }>;
}
