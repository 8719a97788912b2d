import { ParleyError } from "../../errors.ts";
import type { Installed } from "../../store/schema/adapters.ts";
import type { PackagePlan } from "../distribution.ts";
import type { RunOptions } from "../run.ts";
import type { Variables } from "../variables.ts";
import type { InstallProgress } from "../views.ts";

/** One install, into a new and empty folder that nothing uses until it has succeeded. */
export interface Job {
  folder: string;
  env: Variables;
  secrets: string[];
  signal: AbortSignal;
  /** The most bytes that a download may have, or unpack to. */
  limit: number;
  report(progress: InstallProgress): void;
}

export type Fetched = Pick<Installed, "program" | "nodeRange"> & { version?: string };

const INSTALLER_MS = 30 * 60_000;

/** How a package manager is run for a job. */
export function toolOptions({ folder, env, secrets, signal, report }: Job, more: Variables): RunOptions {
  return {
    cwd: folder,
    env: { ...env, ...more, NO_COLOR: "1" },
    secrets,
    signal,
    timeoutMs: INSTALLER_MS,
    onLine: (line) => report({ step: "installing", text: line.slice(0, 200) }),
  };
}

export function noSuchProgram({ channel, name, cmd }: PackagePlan, programs: string[]): ParleyError {
  const advice = programs.length ? `Set "cmd" to one of: ${programs.join(", ")}` : "Check the package's name";
  return new ParleyError("INVALID_ARGUMENT", `${name} has no program named ${cmd}. ${advice}.`, {
    field: `distribution.${channel}.cmd`,
  });
}
