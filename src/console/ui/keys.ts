/** Safari ends a composition before it sends the Enter that ended it, and marks that key with 229. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

export const isTyping = ({ target }: KeyboardEvent): boolean =>
  target instanceof Element && target.matches("textarea, select, input:not([type=radio], [type=checkbox])");

/** Keys this close together are one run of typing. */
const TYPING_GAP_MS = 1500;
let strayAt = Number.NEGATIVE_INFINITY;

/** Whether words are being typed with the focus outside any box, so that their letters and digits are no commands. */
export const isStray = ({ key, timeStamp }: KeyboardEvent): boolean =>
  key.length === 1 && timeStamp - strayAt < TYPING_GAP_MS;

/** Takes each key that nothing has used. A letter starts a stray run, and any character keeps it going. */
export function noteStray(event: KeyboardEvent): void {
  if (/^\p{L}$/u.test(event.key) || isStray(event)) strayAt = event.timeStamp;
}

/** On a phone Enter makes a new line, and focusing a box would bring up the keyboard. */
export const isTouch = matchMedia("(pointer: coarse)").matches;

export const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl ";

/** Where an arrow key moves to in a list that wraps round, or undefined for any other key. */
export function step(
  key: string,
  at: number,
  length: number,
  [back, on] = ["ArrowUp", "ArrowDown"],
): number | undefined {
  if (!length || (key !== back && key !== on)) return undefined;
  return key === on ? (at + 1) % length : (Math.max(at, 0) + length - 1) % length;
}

/** Moves the focus among the elements inside the handler's own that match `selector`. */
export function moveFocus(event: KeyboardEvent, selector: string, keys?: [string, string]): HTMLElement | undefined {
  const items = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(selector)];
  const at = items.findIndex((item) => item.contains(document.activeElement));
  const next = items[step(event.key, at, items.length, keys) ?? -1];
  if (next) event.preventDefault();
  next?.focus();
  return next;
}
