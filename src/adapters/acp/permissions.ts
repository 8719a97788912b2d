import type { Dialect } from "../launch.ts";
import { camelCaseKeys } from "./aliases.ts";
import { asRecord, asRecords, asText, type Loose } from "./loose.ts";
import type { PermissionOption, PermissionRequest } from "./session-types.ts";
import { describeCall, mergeCall } from "./tool-calls.ts";

type Form = NonNullable<Dialect["mcpToolName"]>;
type McpTool = PermissionRequest["mcpTool"];

/** These are written by an agent's program whichever agent it is, so they need no dialect. */
const SAFE_FORMS: Form[] = ["name", "raw_input", "gemini_meta", "meta_tool_name"];
const PLAIN_KINDS = new Set([undefined, "other", "read", "search", "fetch", "think"]);

/** An option with no `kind` has only its id to go by. */
const KINDS_BY_ID = new Map([
  ["allow", "allow_once"],
  ["approve", "allow_once"],
  ["deny", "reject_once"],
  ["reject", "reject_once"],
]);

function kindOf(given: unknown): string {
  const kind = String(given).toLowerCase().replaceAll("-", "_");
  return KINDS_BY_ID.get(kind) ?? kind;
}

/** The option for an automatic answer. It never picks `allow_always`, which would outlast a change of policy. */
export function optionFor(options: PermissionOption[], answer: "allow" | "reject"): string | null {
  const kinds = answer === "allow" ? ["allow_once"] : ["reject_once", "reject_always"];
  return kinds.flatMap((kind) => options.filter((option) => option.kind === kind))[0]?.id ?? null;
}

/** `servers` has the longest names first, since one name can start another. */
function split(name: unknown, servers: string[], prefix: string, separator: string): McpTool {
  const text = asText(name) ?? "";
  const server = servers.find((each) => text.startsWith(prefix + each + separator));
  const tool = text.slice(`${prefix}${server}${separator}`.length);
  return server && /^[\w.-]+$/.test(tool) ? { server, tool } : null;
}

function pair(server: unknown, tool: unknown, servers: string[]): McpTool {
  return typeof server === "string" && typeof tool === "string" && servers.includes(server) ? { server, tool } : null;
}

function mcpToolIn(form: Form, call: Loose, servers: string[]): McpTool {
  const meta = asRecord(call._meta);
  const input = asRecord(call.rawInput);
  if (form === "name") return split(call.name ?? asRecord(meta.claudeCode).toolName, servers, "mcp__", "__");
  if (form === "meta_tool_name") return split(meta.toolName, servers, "mcp__", "__");
  if (form === "gemini_meta") {
    const mcp = asRecord(asRecord(meta["gemini-cli"]).mcp);
    return pair(mcp.server_name, mcp.tool_name, servers);
  }
  if (input.command || input.cmd) return null;
  if (form === "raw_input") return meta.is_mcp_tool_call ? pair(input.server, input.tool, servers) : null;
  // Where a title is not a tool's name it is one of the call's arguments, which the model wrote.
  if (!PLAIN_KINDS.has(asText(call.kind)) || Object.values(input).includes(call.firstTitle)) return null;
  return split(call.firstTitle, servers, "", form === "title_dash" ? "-" : "_");
}

/** `announced` is what earlier updates said of the call: the request itself may hold only its id. */
export function readPermissionRequest(
  announced: Loose | undefined,
  { toolCall, options }: { toolCall: Loose; options: unknown },
  dialect: Dialect,
  serverNames: string[],
): PermissionRequest {
  const call = mergeCall(announced, toolCall);
  const before = describeCall(announced ?? call);
  const merged = describeCall(call);
  const servers = serverNames.toSorted((a, b) => b.length - a.length);
  const forms = dialect.mcpToolName ? [dialect.mcpToolName] : SAFE_FORMS;
  const named = [announced ?? call, call]
    .flatMap((each) => forms.map((form) => mcpToolIn(form, each, servers)))
    .find(Boolean);
  const titleIfCommand = dialect.commandInTitle && merged.kind === "execute" ? merged.title : undefined;
  const command = merged.command ?? before.command ?? titleIfCommand;
  return {
    toolCallId: merged.id,
    title: merged.title,
    kind: merged.kind,
    command,
    input: merged.input,
    text: merged.text,
    paths: [...new Set([...merged.paths, ...before.paths])],
    diffs: merged.diffs.length ? merged.diffs : before.diffs,
    mcpTool: (!command && !merged.diffs.length && named) || null,
    options: asRecords(options)
      .map(camelCaseKeys)
      .map(({ optionId, id, name, label, kind }) => ({
        id: String(optionId ?? id),
        label: String(name ?? label ?? optionId ?? id),
        kind: kindOf(kind ?? optionId ?? id),
      })),
  };
}
