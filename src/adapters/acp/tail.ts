const SHOWN = 2000;
/** Shorter values, such as `1` or `true`, are switches, and masking them would garble the text. */
const SHORTEST_SECRET = 6;

export function maskSecrets(text: string, secrets: string[]): string {
  return secrets
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)])
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, "••••"), text);
}

/** Keeps the end of a program's output, fit to be shown. */
export function createTail(secrets: string[]) {
  const margin = 2 * Math.max(0, ...secrets.map((secret) => secret.length));
  const room = 2 * SHOWN + margin;
  let kept = "";

  return {
    add(text: string): void {
      kept = (kept + text.slice(-room)).slice(-room);
    },
    clear(): void {
      kept = "";
    },
    text(): string {
      // Once the start has been cut off, it may be the end of a secret, which no longer matches.
      const masked = maskSecrets(Bun.stripANSI(kept), secrets).slice(kept.length === room ? margin : 0);
      return masked
        .slice(-SHOWN)
        .replace(/[^\P{Cc}\n\t]/gu, "")
        .toWellFormed()
        .trim();
    },
  };
}
