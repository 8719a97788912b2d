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

// Making a formatter costs far more than using one.
const formats = computed(() => {
  const date = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(language.value, options);
  const unit = (name: string) =>
    new Intl.NumberFormat(language.value, { style: "unit", unit: name, unitDisplay: "narrow" });
  return {
    time: date({ timeStyle: "short" }),
    day: date({ dateStyle: "full" }),
    short: date({ month: "short", day: "numeric" }),
    full: date({ dateStyle: "medium", timeStyle: "medium" }),
    compact: new Intl.NumberFormat(language.value, { notation: "compact" }),
    seconds: unit("second"),
    minutes: unit("minute"),
    hours: unit("hour"),
    days: unit("day"),
  };
});

export const timeOf = (iso: string): string => formats.value.time.format(new Date(iso));
export const dayOf = (iso: string): string => formats.value.day.format(new Date(iso));
export const dateTimeOf = (iso: string): string => formats.value.full.format(new Date(iso));
export const compact = (count: number): string => formats.value.compact.format(count);

/** Such as `8s`, `2m 5s` or `1h 20m`. */
export function duration(ms: number): string {
  const { seconds, minutes, hours } = formats.value;
  const whole = Math.max(0, Math.round(ms / 1000));
  if (whole < 60) return seconds.format(whole);
  if (whole < 3600) return `${minutes.format(Math.floor(whole / 60))} ${seconds.format(whole % 60)}`;
  return `${hours.format(Math.floor(whole / 3600))} ${minutes.format(Math.floor(whole / 60) % 60)}`;
}

/** How long ago, as briefly as can be. */
export function age(iso: string): string {
  const { minutes, hours, days, short } = formats.value;
  const ms = nowByMinute() - Date.parse(iso);
  if (ms < HOUR) return minutes.format(Math.max(1, Math.floor(ms / MINUTE)));
  if (ms < DAY) return hours.format(Math.floor(ms / HOUR));
  return ms < 7 * DAY ? days.format(Math.floor(ms / DAY)) : short.format(new Date(iso));
}

/** An agent may report any word as its currency. */
export function money({ amount, currency }: { amount: number; currency: string }): string {
  if (!/^[a-z]{3}$/i.test(currency)) return `${amount.toFixed(2)} ${currency}`;
  return amount.toLocaleString(language.value, { style: "currency", currency, currencyDisplay: "narrowSymbol" });
}

export const baseName = (path: string): string => path.split(/[\\/]/).findLast(Boolean) ?? path;

/** For matching what a person types: without letter case or Unicode form. */
export const fold = (text: string): string => text.normalize("NFKC").toLowerCase();
