import { Database } from "bun:sqlite";
import {
  closeSync,
  copyFileSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Command } from "commander";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { type Home, homeAt } from "../home.ts";
import type { Cli } from "./context.ts";

function sync(path: string): void {
  // Windows syncs only a file that is open for writing; elsewhere a read-only file cannot be opened so.
  const file = openSync(path, process.platform === "win32" ? "r+" : "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

function copyFolder(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    try {
      if (entry.isDirectory()) copyFolder(source, target);
      else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
      else if (entry.isFile()) copyFile(source, target);
    } catch (error) {
      // The bus may purge a file, or rename a draft, after it was listed.
      if (codeOf(error) !== "ENOENT") throw error;
    }
  }
}

function copyFile(from: string, to: string): void {
  copyFileSync(from, to);
  sync(to);
}

const FOLDERS = ["uploads", "transcripts", "skills"] as const;
const FILES = ["config", "token"] as const;

/** Reads in this process, as one more reader of the database's log, so the bus is neither needed nor held up. */
function copyHome(home: Home, copy: Home): void {
  using db = new Database(home.database, { readonly: true });
  writeFileSync(copy.database, "", { mode: 0o600 });
  db.run("pragma busy_timeout = 10000");
  db.run("vacuum into ?", [copy.database]);
  sync(copy.database);
  // After the database: a file is stored before the row that names it, so the copy has every file that it needs.
  for (const name of FOLDERS) if (existsSync(home[name])) copyFolder(home[name], copy[name]);
  for (const name of FILES) if (existsSync(home[name])) copyFile(home[name], copy[name]);
}

function backUp(home: Home, folder: string): void {
  if (!existsSync(home.database)) throw new ParleyError("NOT_FOUND", `${home.root} has no database to back up.`);
  if (existsSync(folder) && readdirSync(folder).length)
    throw new ParleyError("CONFLICT", `${folder} is not empty. Name a new folder for the backup.`);
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  const parent = realpathSync(dirname(folder)) + sep;
  if (FOLDERS.some((name) => existsSync(home[name]) && parent.startsWith(realpathSync(home[name]) + sep)))
    throw new ParleyError("CONFLICT", `${folder} is inside what is backed up. Name another folder.`);
  // Named only when it is whole, so that a backup that was cut short is not taken for one.
  const draft = mkdtempSync(join(parent, `.${basename(folder)}.partial-`));
  try {
    copyHome(home, homeAt(draft));
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

export function define(command: Command, cli: Cli): void {
  command
    .description("Copy the home, consistently, whether or not the bus runs. The copy is itself a home.")
    .argument("[folder]", "A new folder for the copy (default: one in the home's backups).")
    .action((given: string | undefined) => {
      if (cli.url) command.error("error: backup works on a home, not on --url");
      const folder = resolve(given ?? join(cli.home.backups, new Date().toISOString().replaceAll(":", "-")));
      try {
        backUp(cli.home, folder);
      } catch (error) {
        if (error instanceof ParleyError) throw error;
        throw new ParleyError("STORAGE_FAILED", `No backup was made in ${folder}: ${messageOf(error)}`);
      }
      cli.out.result({ folder }, () => cli.out.print(folder));
    });
}
