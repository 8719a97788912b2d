import { mkdir, readFile, stat, writeFile } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { optionFor } from "../adapters/acp/permissions.ts";
import type {
  FileAccess,
  PermissionRequest,
  Question,
  QuestionAnswer,
  SessionHandlers,
} from "../adapters/acp/session-types.ts";
import type { NewDecision } from "../bus/decisions.ts";
import { tidy } from "../bus/names.ts";
import { ParleyError } from "../errors.ts";
import { expandTilde } from "../home.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import type { DecisionAnswer, DecisionDetail } from "../store/schema/bus.ts";
import type { Claims } from "./claims/claims.ts";
import type { Seat, TeamOptions, Turn } from "./context.ts";
import { type Mask, maskAll } from "./masks.ts";
import { pathsInCommand, realPath } from "./paths.ts";
import { type Action, CHANGES, judge, policyOf, type Verdict } from "./policy.ts";
import type { Seats } from "./seats.ts";
import type { Turns } from "./turns.ts";

/** The name under which a seat is handed the bus as an MCP server. */
export const BUS_SERVER = "parley";

const FILE_BYTES = LIMITS.acpLineBytes / 4;
const TITLE_LENGTH = 200;
const ALLOW_OR_REJECT = [
  { id: "allow", label: "Allow", kind: "allow_once" },
  { id: "reject", label: "Reject", kind: "reject_once" },
];

interface Parts {
  seats: Seats;
  turns: Turns;
  claims: Claims;
}

export interface Place {
  folder: string;
  /** The folder is on another machine. */
  isRemote: boolean;
}

interface Asker extends Place {
  seatId: string;
  /** The names of the bus's tools that it was offered, if it has listed them. */
  tools(): string[] | undefined;
  mask: Mask;
}

async function readText(path: string): Promise<string> {
  const entry = await stat(path);
  // Reading a pipe or a device might never end.
  if (!entry.isFile()) throw new ParleyError("INVALID_ARGUMENT", `${path} is not a file.`);
  if (entry.size > FILE_BYTES) throw tooLarge(path, FILE_BYTES, "Read a part of it with a command.");
  return readFile(path, "utf8");
}

/** Answers what one seat's process asks of its client: permissions, questions and files. */
export function answerRequests(
  { bus, config, home, env }: TeamOptions,
  { seats, turns, claims }: Parts,
  { seatId, folder, isRemote, tools, mask }: Asker,
): Pick<SessionHandlers, "permission" | "question" | "files"> {
  /** What the operator has approved in this turn, so that the file calls that carry it out are not asked again. */
  let approved = { turnId: "", reads: new Set<string>(), writes: [] as string[] };

  function now(): { seat: Seat; turn: Turn | undefined } {
    const turn = turns.runningOf(seatId);
    if (approved.turnId !== (turn?.id ?? "")) approved = { turnId: turn?.id ?? "", reads: new Set(), writes: [] };
    return { seat: seats.get(seatId), turn };
  }

  /** Says who else has claimed a file that the action would change. */
  function objection({ kind, paths, isBusTool }: Action): string | undefined {
    if (isRemote || isBusTool || !CHANGES.has(kind)) return undefined;
    const thread = bus.threads.getByKey(seats.get(seatId).threadKey);
    const [held] = paths.flatMap((path) => claims.holderOf(realPath(folder, path) ?? path, seatId, thread) ?? []);
    return held && `@${held.handle} has claimed ${held.pattern}${held.reason ? `: ${held.reason}` : "."}`;
  }

  function verdictOn(action: Action): Verdict {
    const { seat, turn } = now();
    if (seat.stopped) return "reject";
    // What a lowered turn left running stays lowered.
    const policy = policyOf(seat, turn ?? turns.lastOf(seatId));
    const paths = action.paths.flatMap((path) => [path, expandTilde(path, env)]);
    const verdict = judge(
      { ...action, paths: [...new Set(paths)] },
      { policy, workspace: isRemote ? null : folder, home },
    );
    return verdict === "allow" && objection(action) ? "ask" : verdict;
  }

  function ask(spec: NewDecision, signal: AbortSignal): Promise<DecisionAnswer | undefined> {
    const { seat, turn } = now();
    const title = tidy(`@${seat.handle}: ${mask(spec.title)}`)
      .slice(0, TITLE_LENGTH)
      .toWellFormed();
    const detail = { ...maskAll(spec.detail, mask), turn_id: turn?.id, lowered: turn?.lowered || undefined };
    const options = spec.options.map((option) => ({ ...option, label: mask(option.label) }));
    const limits = { signal, timeoutMs: config.permissionTimeout * 1000 };
    return bus.decisions.ask(
      bus.threads.getByKey(seat.threadKey),
      { ...spec, title, detail, options, agentId: seatId },
      limits,
    );
  }

  function approve({ kind, paths }: Action): void {
    for (const path of paths.flatMap((each) => realPath(folder, each) ?? [])) {
      approved.reads.add(path);
      if (CHANGES.has(kind)) approved.writes.push(path);
    }
  }

  async function permission(request: PermissionRequest, signal: AbortSignal): Promise<string | null> {
    const { title, command, paths, diffs, options, input, text, toolCallId, mcpTool } = request;
    const kind = command === undefined ? request.kind : "execute";
    // The tool's name counts too, since `parley_x_y` could also be the tool `y` of a server named `parley_x`.
    const isBusTool = mcpTool?.server === BUS_SERVER && tools()?.includes(mcpTool.tool) !== false;
    const named = pathsInCommand(command ?? "", basename(home.root)).map((path) => expandTilde(path, env));
    const action = { kind, paths, named, isBusTool };
    const verdict = verdictOn(action);
    const automatic = verdict === "ask" ? null : optionFor(options, verdict);
    if (automatic || verdict === "reject" || !options.length) return automatic;
    const detail: DecisionDetail = {
      text: [objection(action), text].filter(Boolean).join("\n\n") || undefined,
      command,
      paths,
      diffs,
      input: command === undefined && !diffs.length ? input : undefined,
      tool_kind: kind,
      tool_call_id: toolCallId,
    };
    const answer = await ask({ kind: "permission", title: title || command || kind, options, detail }, signal);
    if (!answer) return signal.aborted ? null : optionFor(options, "reject");
    if (options.find(({ id }) => id === answer.option)?.kind.startsWith("allow")) approve(action);
    return answer.option;
  }

  async function question({ kind, title, text, fields }: Question, signal: AbortSignal): Promise<QuestionAnswer> {
    const options = [
      { id: "accept", label: fields.length ? "Answer" : "Accept" },
      { id: "decline", label: "Decline", kind: "reject_once" },
    ];
    const detail = { text: text ?? (title.length > TITLE_LENGTH / 2 ? title : undefined) };
    const answer = await ask({ kind, title, fields, options, detail }, signal);
    if (!answer) return { action: "cancel" };
    return answer.option === "accept" ? { action: "accept", values: answer.values ?? {} } : { action: "decline" };
  }

  /** The real path, once the policy or the operator has allowed the access. */
  async function admit(path: string, signal: AbortSignal, content?: string): Promise<string> {
    const writes = content !== undefined;
    const place = realPath(folder, path);
    const refusal = new ParleyError(
      "FORBIDDEN",
      `The operator does not allow ${writes ? "writing" : "reading"} ${path}.`,
    );
    const action = { kind: writes ? "edit" : "read", paths: [path] };
    const verdict = verdictOn(action);
    if (!place || verdict === "reject") throw refusal;
    if (verdict === "allow" || (!writes && approved.reads.has(place))) return place;
    if (writes && approved.writes.includes(place)) {
      approved.writes.splice(approved.writes.indexOf(place), 1);
      return place;
    }
    const diffs = writes ? [{ path: place, old_text: await readText(place).catch(() => null), new_text: content }] : [];
    const title = `${writes ? "Write" : "Read"} ${place}`;
    const detail = { text: objection(action), paths: [place], diffs, tool_kind: action.kind };
    const answer = await ask({ kind: "permission", title, options: ALLOW_OR_REJECT, detail }, signal);
    // A link may have been put in its way while the operator was deciding.
    if (answer?.option !== "allow" || realPath(folder, path) !== place) throw refusal;
    approved.reads.add(place);
    return place;
  }

  const files: FileAccess = {
    read: async (path, signal) => readText(await admit(path, signal)),
    async write(path, content, signal) {
      const place = await admit(path, signal, content);
      await mkdir(dirname(place), { recursive: true });
      await writeFile(place, content);
    },
  };

  return { permission, question, files: isRemote ? undefined : files };
}
