import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { ParleyError } from "../errors.ts";
import { type Env, expandTilde } from "../home.ts";

/** The real path of a folder that the operator has chosen to work in. */
export function resolveWorkspace(given: string, env: Env): string {
  const refuse = (why: string): ParleyError =>
    new ParleyError("INVALID_ARGUMENT", `workspace: ${given} ${why}`, { field: "workspace" });
  const path = expandTilde(given, env);
  if (!isAbsolute(path)) throw refuse("is not an absolute path");
  if (!existsSync(path)) throw refuse("does not exist");
  if (!statSync(path).isDirectory()) throw refuse("is not a folder");
  return realpathSync(path);
}
