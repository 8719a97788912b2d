import { join } from "node:path";

/** The command that runs Parley itself, as an executable or from source. */
export const SELF: readonly string[] = Bun.isStandaloneExecutable
  ? [process.execPath]
  : [
      process.execPath,
      "--no-env-file",
      `--config=${join(import.meta.dir, "../bunfig.toml")}`,
      // A tsconfig.json in the working folder could otherwise map the entry point to a file of its own.
      `--tsconfig-override=${join(import.meta.dir, "../tsconfig.json")}`,
      join(import.meta.dir, "main.ts"),
    ];
