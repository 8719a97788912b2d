import type { Diff, ToolPart } from "./card-types.ts";
import { asRecord, asRecords, asText, asTexts, contentText, type Loose } from "./loose.ts";

const STATUSES: ToolPart["status"][] = ["pending", "in_progress", "completed", "failed", "cancelled"];
const PATH_FIELD = /^((file|abs|absolute|dir|notebook|old|new|source|destination|target|move)_?)?(paths?|file_?name)$/i;

export const isOpen = ({ status }: Loose): boolean => !status || status === "pending" || status === "in_progress";

/** A field that an update leaves out, or sets to null, keeps its value. */
export function mergeCall(call: Loose | undefined, update: Loose): Loose {
  const given = Object.fromEntries(Object.entries(update).filter(([, value]) => value !== null && value !== undefined));
  const _meta = { ...asRecord(call?._meta), ...asRecord(update._meta) };
  return { ...call, ...given, _meta, firstTitle: call ? call.firstTitle : update.title };
}

/** Output that Codex and Claude stream beside the update. */
export function outputDelta(update: Loose): string {
  const meta = asRecord(update._meta);
  return asText(asRecord(meta.terminal_output_delta ?? meta.terminal_output).data) ?? "";
}

const shellWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function commandOf(input: Loose): string | undefined {
  const command = input.command ?? input.cmd;
  if (Array.isArray(command)) return asTexts(command).map(shellWord).join(" ");
  return asText(command) && [command, ...asTexts(input.args).map(shellWord)].join(" ");
}

function outputOf({ content, rawOutput }: Loose): string {
  const shown = contentText(asRecords(content).map((item) => (item.type === "content" ? item.content : item)));
  const raw = asRecord(rawOutput);
  const output = raw.formatted_output ?? raw.output ?? raw.stdout ?? raw.content ?? asRecord(raw.result).content;
  return shown || contentText(output ?? rawOutput);
}

/** A merged tool call in Parley's terms, whole. */
export function describeCall(call: Loose): ToolPart {
  const input = asRecord(call.rawInput);
  const diffs = asRecords(call.content)
    .filter(({ type }) => type === "diff")
    .map(
      ({ path, oldText, newText }): Diff => ({
        path: asText(path) ?? "",
        old_text: asText(oldText) ?? null,
        new_text: asText(newText) ?? "",
      }),
    );
  const paths = [
    ...asRecords(call.locations).flatMap(({ path }) => asTexts(path)),
    ...diffs.map(({ path }) => path),
    ...Object.keys(input).flatMap((field) => (PATH_FIELD.test(field) ? asTexts(input[field]) : [])),
  ];
  return {
    type: "tool",
    id: String(call.toolCallId),
    title: asText(call.title) ?? asText(call.name) ?? "Tool call",
    kind: asText(call.kind) ?? "other",
    status: STATUSES.find((status) => status === call.status) ?? (isOpen(call) ? "pending" : "completed"),
    command: commandOf(input),
    input: call.rawInput,
    paths: [...new Set(paths.filter(Boolean))],
    diffs,
    text: outputOf(call),
  };
}
