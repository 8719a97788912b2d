import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fold } from "../bus/names.ts";
import type { Policy } from "../config.ts";
import type { Home } from "../home.ts";
import type { Seat, Turn } from "./context.ts";
import { isGuarded, isWithin, readingsOf, realPath } from "./paths.ts";

export type Verdict = "allow" | "ask" | "reject";

/** What an agent wants to do. */
export interface Action {
  /** ACP's tool kind. */
  kind: string;
  paths: string[];
  /** Paths in the text of its command, which it may only read. */
  named?: string[];
  /** It calls one of the bus's own tools. */
  isBusTool?: boolean;
}

export interface Scope {
  policy: Policy;
  /** A real path, or null if the seat's files are on another machine. */
  workspace: string | null;
  home: Home;
}

type Zone = "workspace" | "shared" | "home" | "elsewhere";

const READS = new Set(["read", "search"]);
export const CHANGES = new Set(["edit", "delete", "move"]);

const STRICTEST_FIRST: Policy[] = ["read-only", "ask", "workspace", "allow"];

export const stricter = (a: Policy, b: Policy): Policy =>
  STRICTEST_FIRST.indexOf(a) < STRICTEST_FIRST.indexOf(b) ? a : b;

/** The policy in force during a turn. */
export const policyOf = (seat: Pick<Seat, "permissions">, turn: Pick<Turn, "lowered"> | undefined): Policy =>
  turn?.lowered ? stricter(seat.permissions, "ask") : seat.permissions;

/** Under these an agent has to ask even before it edits its workspace. */
export const isStrict = (policy: Policy): boolean => policy === "ask" || policy === "read-only";

function zonesOf(path: string, workspace: string, home: Home): Zone[] {
  const real = (folder: string): string => realPath(folder, ".") ?? folder;
  const [root, worktrees] = [real(home.root), real(home.worktrees)];
  const isWorktree = workspace !== worktrees && isWithin(worktrees, workspace);
  // A link named `.claude` is the agent's config wherever it leads.
  const namesGuarded = isGuarded(relative(workspace, resolve(workspace, path)));

  function zoneOf(place: string): Zone {
    const isInside = isWithin(workspace, place);
    if (!(isInside && isWorktree) && isWithin(fold(root), fold(place))) {
      return [home.skills, home.uploads].some((folder) => isWithin(real(folder), place)) ? "shared" : "home";
    }
    // A search of a folder reads all that is under it.
    if (!isInside || isWithin(fold(place), fold(root))) return "elsewhere";
    const isSpelledInside = isWithin(workspace, resolve(workspace, path));
    return isGuarded(relative(workspace, place)) || (isSpelledInside && namesGuarded) ? "elsewhere" : "workspace";
  }

  return readingsOf(workspace, path)?.map(zoneOf) ?? ["elsewhere"];
}

/**
 * A folder can hold guarded files, a file with hard links is also somewhere else, and a move that names one path does
 * not say where it ends.
 */
function isPlainChange({ kind, paths }: Action, workspace: string): boolean {
  function isPlain(path: string): boolean {
    const entry = statSync(realPath(workspace, path) ?? workspace, { throwIfNoEntry: false });
    return !entry || (entry.isFile() && entry.nlink === 1);
  }
  return CHANGES.has(kind) && (kind !== "move" || new Set(paths).size > 1) && paths.every(isPlain);
}

/** Whether a seat's policy lets it act unasked. */
export function judge(action: Action, { policy, workspace, home }: Scope): Verdict {
  if (action.isBusTool) return "allow";
  if (policy === "ask") return "ask";
  const reads = READS.has(action.kind);
  const zonesIn = (paths: string[] = []): Zone[] =>
    workspace === null ? [] : paths.flatMap((path) => zonesOf(path, workspace, home));
  const zones = zonesIn(action.paths);
  if (policy === "allow") {
    const touchesHome = [...zones, ...zonesIn(action.named)].includes("home") || (zones.includes("shared") && !reads);
    return touchesHome ? "ask" : "allow";
  }
  const isInside = zones.length > 0 && zones.every((zone) => zone === "workspace" || (zone === "shared" && reads));
  if (isInside && reads) return "allow";
  if (policy === "read-only") return "reject";
  return isInside && workspace !== null && isPlainChange(action, workspace) ? "allow" : "ask";
}
