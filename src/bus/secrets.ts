import type { Config } from "../config.ts";
import { ParleyError } from "../errors.ts";

/** Each pattern starts with a fixed prefix, and its repeats are bounded and never nest ambiguously, so a scan is linear. */
const FORMATS: [name: string, pattern: string][] = [
  ["Anthropic key", String.raw`sk-ant-[a-z]{2,8}\d\d-[\w-]{32,300}`],
  ["OpenAI key", String.raw`sk-(?:proj|svcacct|admin|None)-[\w-]{32,300}|sk-[A-Za-z0-9]{32,120}`],
  ["OpenRouter key", "sk-or-v1-[a-f0-9]{64}"],
  ["AWS access key", String.raw`(?:AKIA|ASIA)[A-Z0-9]{16}\b`],
  [
    "AWS secret key",
    String.raw`(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY)\\?["']?\s{0,3}[=:]\s{0,3}\\?["']?[A-Za-z0-9/+]{40}`,
  ],
  ["GitHub token", String.raw`gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{60,255}`],
  ["GitLab token", String.raw`gl(?:pat|dt|rt|ptt)-[\w.-]{20,300}`],
  ["Slack token", String.raw`xox[abeprs]-[A-Za-z0-9-]{24,200}|xapp-\d-[A-Za-z0-9-]{24,200}`],
  ["Slack webhook", String.raw`hooks\.slack\.com/services/T\w{6,14}/B\w{6,14}/\w{20,40}`],
  ["Google key", String.raw`AIza[\w-]{35}|GOCSPX-[\w-]{28}|ya29\.[\w-]{50,400}`],
  ["Stripe key", "[sr]k_live_[A-Za-z0-9]{24,250}"],
  ["npm token", "npm_[A-Za-z0-9]{36}"],
  ["PyPI token", String.raw`pypi-AgE[\w-]{50,400}`],
  ["Hugging Face token", "hf_[A-Za-z0-9]{34,40}"],
  ["xAI key", "xai-[A-Za-z0-9]{60,100}"],
  ["Groq key", "gsk_[A-Za-z0-9]{48,60}"],
  ["SendGrid key", String.raw`SG\.[\w-]{22}\.[\w-]{43}`],
  ["Azure storage key", "AccountKey=[A-Za-z0-9+/]{86}=="],
  ["JSON web token", String.raw`eyJ[\w-]{10,500}\.eyJ[\w-]{10,4000}\.[\w-]{20,700}`],
  [
    "private key",
    String.raw`BEGIN (?:[A-Z0-9]{2,12} ){0,2}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\{1,4}[rn]){0,40}(?:[A-Z][\w-]{2,12}: [^]{1,300}?)?[A-Za-z0-9+/]{40}(?:[A-Za-z0-9+/=\s]|\\{1,4}[rn]){0,12000}`,
  ],
];

// An escaped line break counts as a boundary, since keys are often pasted inside JSON.
const ANY_FORMAT = new RegExp(
  String.raw`(?:\b|(?<=\\[nrt]|_))(?:${FORMATS.map(([, pattern]) => `(${pattern})`).join("|")})`,
  "g",
);
/** Rules out nearly all text at a fraction of the full pattern's cost. */
const ANY_PREFIX =
  /sk-|A[KS]IA|_access_key|_ACCESS_KEY|gh[pousr]_|_pat_|gl[a-z]{2,3}-|xox|xapp-|\.slack|AIza|GOCSPX|ya29|k_live|npm_|pypi-|hf_|xai-|gsk_|SG\.|tKey=|eyJ|PRIVATE KEY/;
const PLACEHOLDER_WORDS = /example|placeholder|redacted|changeme|your[-_]?(?:api|key|token|secret|access)|x{6}|0{12}/i;
/** The sample token of jwt.io and RFC 7519 tutorials has this subject. */
const SAMPLE_JWT = ".eyJzdWIiOiIxMjM0NTY3ODkw";

function looksReal(candidate: string, name: string): boolean {
  if (name === "private key") return new Set(candidate.slice(candidate.indexOf("-----"))).size > 16;
  return (
    !PLACEHOLDER_WORDS.test(candidate) && !candidate.includes(SAMPLE_JWT) && new Set(candidate.slice(-16)).size > 4
  );
}

function* keysIn(text: string): Generator<{ name: string; start: number; end: number }> {
  if (!ANY_PREFIX.test(text)) return;
  for (const match of text.matchAll(ANY_FORMAT)) {
    const [name] = FORMATS[match.findIndex((group, at) => at > 0 && group !== undefined) - 1] as [string, string];
    if (looksReal(match[0], name)) yield { name, start: match.index, end: match.index + match[0].trimEnd().length };
  }
}

export type SecretFilter = ReturnType<typeof createSecretFilter>;

/** The operator's token is caught even with the filter off, since agents must never receive it. */
export function createSecretFilter(config: Config, operatorToken: string) {
  const ownToken = operatorToken.length >= 16 ? operatorToken : undefined;

  function find(text: string): string | undefined {
    if (ownToken && text.includes(ownToken)) return "Parley operator token";
    return config.contentFilterEnabled ? keysIn(text).next().value?.name : undefined;
  }

  return {
    /** Throws if a text holds a key. The error names the kind of key, never the key. */
    refuse(...texts: (string | null | undefined)[]): void {
      for (const text of texts) {
        const pattern = text ? find(text) : undefined;
        if (!pattern) continue;
        const detail = `Content blocked by filter: it holds what looks like a real ${pattern}. Replace it with a placeholder and send it again.`;
        throw new ParleyError("CONTENT_BLOCKED", detail, { pattern });
      }
    },

    /** For text that cannot be sent back to its writer, such as a seat's answer. */
    mask(original: string): string {
      const text = ownToken ? original.replaceAll(ownToken, "[masked Parley operator token]") : original;
      if (!config.contentFilterEnabled) return text;
      let masked = "";
      let at = 0;
      for (const { name, start, end } of keysIn(text)) {
        masked += `${text.slice(at, start)}[masked ${name}]`;
        at = end;
      }
      return masked + text.slice(at);
    },
  };
}
