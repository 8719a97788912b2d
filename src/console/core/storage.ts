import { effect, type Signal, signal } from "@preact/signals";

export const isFramed = window.top !== window;

/** Undefined where the browser refuses storage, as some do in a frame. */
function storage(kind: "localStorage" | "sessionStorage"): Storage | undefined {
  try {
    return window[kind];
  } catch {
    return undefined;
  }
}

export function readStored<Value>(
  name: string,
  kind: "localStorage" | "sessionStorage" = "localStorage",
): Value | undefined {
  return JSON.parse(storage(kind)?.getItem(`parley.${name}`) ?? "null") ?? undefined;
}

export function writeStored(
  name: string,
  value: unknown,
  kind: "localStorage" | "sessionStorage" = "localStorage",
): void {
  try {
    if (value === undefined) storage(kind)?.removeItem(`parley.${name}`);
    else storage(kind)?.setItem(`parley.${name}`, JSON.stringify(value));
  } catch (error) {
    console.warn(`The browser's storage is full, so ${name} lasts only as long as this page.`, error);
  }
}

/** A signal that this browser remembers and its tabs share. A value that `isBlank` is not kept. */
export function remembered<Value>(
  name: string,
  fallback: Value,
  isBlank = (value: Value): boolean => value === fallback,
): Signal<Value> {
  let stored = readStored<Value>(name) ?? fallback;
  const shared = signal(stored);
  effect(() => {
    // Writing back what another tab wrote could undo what it has written since.
    if (shared.value === stored) return;
    stored = shared.value;
    writeStored(name, isBlank(stored) ? undefined : stored);
  });
  window.addEventListener("storage", ({ key }) => {
    if (key !== `parley.${name}`) return;
    stored = readStored<Value>(name) ?? fallback;
    shared.value = stored;
  });
  return shared;
}
