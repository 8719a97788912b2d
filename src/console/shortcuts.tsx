import { navigate } from "./core/router.ts";
import { isOperator } from "./core/session.ts";
import { openNewThread } from "./people/open.tsx";
import { openDialog } from "./ui/dialog.tsx";
import { isComposing, isStray, isTyping, noteStray, step } from "./ui/keys.ts";
import { lazy } from "./ui/lazy.tsx";
import { isDrawerOpen } from "./ui/page.tsx";

const Palette = lazy(async () => (await import("./pages/palette.tsx")).Palette);
const ShortcutsDialog = lazy(async () => (await import("./pages/palette.tsx")).ShortcutsDialog);

export const openPalette = (): void => openDialog((close) => <Palette onClose={close} />);
export const openShortcuts = (): void => openDialog((close) => <ShortcutsDialog onClose={close} />);

const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus();

function goToThread(key: string): void {
  const links = [...document.querySelectorAll<HTMLAnchorElement>(".thread-list a")];
  const at = links.findIndex((link) => link.hasAttribute("aria-current"));
  links[step(key, at, links.length) ?? -1]?.click();
}

/** These work whenever no text is being typed. */
const KEYS = new Map<string, () => unknown>([
  ["c", () => isOperator.value && openNewThread()],
  ["/", () => navigate("/search")],
  ["n", () => navigate("/needs-you")],
  ["d", () => focus(".decision")],
  ["m", () => focus(".composer textarea")],
  ["?", openShortcuts],
]);

export function onShortcut(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey } = event;
  if (event.defaultPrevented || isComposing(event) || document.querySelector("dialog[open]")) return;
  if (key === "Escape") isDrawerOpen.value = false;
  if ((ctrlKey || metaKey) && key === "k") openPalette();
  else if (altKey && (key === "ArrowUp" || key === "ArrowDown")) goToThread(key);
  else if (ctrlKey || metaKey || altKey || isTyping(event)) return;
  else if (KEYS.has(key) && !isStray(event)) KEYS.get(key)?.();
  else return void noteStray(event);
  event.preventDefault();
}
