import { computed, signal } from "@preact/signals";
import { language } from "./i18n.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** A clock that runs only while something on screen reads it. */
function clock(everyMs: number): () => number {
  let timer: ReturnType<typeof setInterval>;
  const tick = signal(0, {
    watched: () => {
      timer = setInterval(() => tick.value++, everyMs);
    },
    unwatched: () => clearInterval(timer),
  });
  return () => tick.value * 0 + Date.now();
}

export const nowBySecond = clock(1000);
export const nowByMinute = clock(MINUTE);

// Making a formatter costs far more than using one, so each is made once, when it is first needed.
function dates(options: Intl.DateTimeFormatOptions): (iso: string) => string {
  const formatter = computed(() => new Intl.DateTimeFormat(language.value, options));
  return (iso) => formatter.value.format(new Date(iso));
}

function numbers(options: Intl.NumberFormatOptions): (count: number) => string {
  const formatter = computed(() => new Intl.NumberFormat(language.value, options));
  return (count) => formatter.value.format(Math.floor(count));
}

const unit = (name: string): ((count: number) => string) =>
  numbers({ style: "unit", unit: name, unitDisplay: "narrow" });
const [seconds, minutes, hours, days] = [unit("second"), unit("minute"), unit("hour"), unit("day")];
const shortDate = dates({ month: "short", day: "numeric" });

export const timeOf = dates({ timeStyle: "short" });
export const dayOf = dates({ dateStyle: "full" });
export const dateTimeOf = dates({ dateStyle: "medium", timeStyle: "medium" });
export const compact = numbers({ notation: "compact" });

/** Such as `8s`, `2m 5s` or `1h 20m`. */
export function duration(ms: number): string {
  const whole = Math.max(0, Math.round(ms / 1000));
  if (whole < 60) return seconds(whole);
  return whole < 3600
    ? `${minutes(whole / 60)} ${seconds(whole % 60)}`
    : `${hours(whole / 3600)} ${minutes((whole / 60) % 60)}`;
}

/** How long ago, as briefly as can be. */
export function age(iso: string): string {
  const ms = nowByMinute() - Date.parse(iso);
  if (ms < HOUR) return minutes(Math.max(1, ms / MINUTE));
  if (ms < DAY) return hours(ms / HOUR);
  return ms < 7 * DAY ? days(ms / DAY) : shortDate(iso);
}

/** An agent may report any word as its currency. */
export function money({ amount, currency }: { amount: number; currency: string }): string {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toFixed(2)} ${currency}`;
  return amount.toLocaleString(language.value, { style: "currency", currency, currencyDisplay: "narrowSymbol" });
}

export const baseName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** For matching what a person types: without letter case or Unicode form. */
export const fold = (text: string): string => text.normalize("NFKC").toLowerCase();
