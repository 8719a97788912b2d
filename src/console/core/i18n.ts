import { computed, effect, signal } from "@preact/signals";
import { remembered } from "./storage.ts";

export const LANGUAGES = { en: "English", zh: "中文", ja: "日本語" } as const;
export type Language = keyof typeof LANGUAGES;

/** An area's translations, each keyed by its English text. */
export type Messages = Record<Exclude<Language, "en">, () => Promise<{ default: Record<string, string> }>>;

const isLanguage = (code: string): code is Language => Object.hasOwn(LANGUAGES, code);
const ofBrowser = navigator.languages.map((tag) => tag.slice(0, 2)).find(isLanguage) ?? "en";

export const languageChoice = remembered<Language | "auto">("language", "auto");
export const language = computed(() => (languageChoice.value === "auto" ? ofBrowser : languageChoice.value));

const areas: Messages[] = [];
const translations = signal(new Map<string, string>());

async function loadLanguage(): Promise<void> {
  const code = language.value;
  const files = await Promise.all(code === "en" ? [] : areas.map((area) => area[code]()));
  if (code !== language.value) return;
  document.documentElement.lang = code;
  translations.value = new Map(files.flatMap((file) => Object.entries(file.default)));
}

// The choice may also be made in another tab.
effect(() => void loadLanguage().catch(console.warn));

export function addMessages(area: Messages): Promise<void> {
  areas.push(area);
  return loadLanguage();
}

/** Translates an English literal, and fills in its `{placeholders}`. */
export function t(english: string, values: Record<string, string | number> = {}): string {
  return (translations.value.get(english) ?? english).replace(/\{(\w+)\}/g, (whole, name: string) => {
    const value = (Object.hasOwn(values, name) ? values[name] : undefined) ?? whole;
    return typeof value === "number" ? value.toLocaleString(language.value) : value;
  });
}

/** Chinese and Japanese have no plural, so only `many` is translated. */
export function plural(count: number, one: string, many: string): string {
  return t(count === 1 && language.value === "en" ? one : many, { count });
}
