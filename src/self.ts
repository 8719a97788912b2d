import { join } from "node:path";

/** The command that runs Parley itself, as an executable or from source. */
export const SELF: readonly string[] = Bun.isStandaloneExecutable
  ? [process.execPath]
  : [
      process.execPath,
      "--no-env-file",
      `--config=${join(import.meta.dir, "../bunfig.toml")}`,
      join(import.meta.dir, "main.ts"),
    ];
