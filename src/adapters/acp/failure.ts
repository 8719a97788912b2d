import { ParleyError } from "../../errors.ts";

/** What to do about each failure. */
const ADVICE = {
  cannot_launch: (id: string) => `Check its command in Settings → Agents, or run \`parley agents check ${id}\`.`,
  handshake_timeout: (id: string) =>
    `Check that this version speaks ACP and that its command has the ACP arguments: \`parley agents check ${id}\`.`,
  no_session_id: () => "Upgrade the agent, then retry.",
  login_needed: (id: string) =>
    `Run \`parley agents login ${id}\`, or set its API key in Settings → Agents, then retry.`,
  crashed: (id: string) => `Retry. If it happens again, run \`parley agents check ${id}\`.`,
  no_output: () => "Check its model, login and quota, then retry.",
  silent: () => "Check its network connection and its API key, then retry.",
  line_too_long: () => "Ask it for less at once, then retry.",
  agent_error: () => "Fix what it reports, then retry.",
} as const;

export type FailureKind = keyof typeof ADVICE;

/** What a process left behind, with secrets masked. */
export interface Evidence {
  exitCode: number | null;
  signal: string | null;
  stderr: string;
  /** The end of the lines on stdout that were not ACP. */
  stdout: string;
}

const NO_EVIDENCE: Evidence = { exitCode: null, signal: null, stderr: "", stdout: "" };

function excerpt(label: string, text: string): string {
  if (!text) return "";
  const longestRun = Math.max(2, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length));
  const fence = "`".repeat(longestRun + 1);
  return `\n\nThe end of ${label}:\n${fence}\n${text}\n${fence}`;
}

/** `message` is Markdown: what happened, what to do, and the evidence. `summary` is the first two alone. */
export class AgentFailure extends ParleyError {
  readonly summary: string;

  constructor(
    readonly kind: FailureKind,
    adapterId: string,
    happened: string,
    readonly evidence: Evidence = NO_EVIDENCE,
    readonly ignoredLines = 0,
  ) {
    const { exitCode, signal, stderr, stdout } = evidence;
    const ending = signal ? ` It was ended by ${signal}.` : exitCode === null ? "" : ` Its exit code was ${exitCode}.`;
    const summary = `${adapterId} ${happened.replace(/[.\s]+$/, "")}.${ending} ${ADVICE[kind](adapterId)}`;
    super("UPSTREAM_FAILED", summary + excerpt("its stderr", stderr) + excerpt("its ignored stdout", stdout), { kind });
    this.summary = summary;
  }
}
