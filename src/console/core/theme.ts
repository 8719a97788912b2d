import { computed, effect, signal } from "@preact/signals";
import { embedding } from "./router.ts";
import { remembered } from "./storage.ts";

export const themeChoice = remembered<"auto" | "light" | "dark">("theme", "auto");
/** The theme of the editor that frames the console. */
export const editorTheme = signal(embedding.get("theme"));

const media = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(media.matches);
media.addEventListener("change", () => (systemIsDark.value = media.matches));

export const isDark = computed(() => {
  const choice = themeChoice.value === "auto" ? editorTheme.value : themeChoice.value;
  return choice ? choice === "dark" : systemIsDark.value;
});

export function startTheme(): void {
  effect(() => {
    document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
  });
}
