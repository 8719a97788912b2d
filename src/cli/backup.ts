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
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import type { Command } from "commander";
import { codeOf, messageOf, ParleyError } from "../errors.ts";
import { type Home, homeAt, writeAtomic } from "../home.ts";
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

/** Makes the names in a folder last. Windows cannot open a folder, and needs no such step. */
const syncFolder = (path: string): void => (process.platform === "win32" ? undefined : sync(path));

function copyFolder(from: string, to: string): void {
  mkdirSync(to, { recursive: true, mode: 0o700 });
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
  syncFolder(to);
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
  for (const name of FILES) if (existsSync(home[name])) writeAtomic(copy[name], readFileSync(home[name]));
}

/** The database goes last, since it is what makes a folder a home. */
function moveHome(from: Home, to: Home): void {
  for (const name of [...FOLDERS, ...FILES, "database"] as const)
    if (existsSync(from[name])) renameSync(from[name], to[name]);
}

function backUp(home: Home, folder: string): void {
  if (!existsSync(home.database)) throw new ParleyError("NOT_FOUND", `${home.root} has no database to back up.`);
  const found = statSync(folder, { throwIfNoEntry: false });
  if (found && (!found.isDirectory() || readdirSync(folder).length))
    throw new ParleyError("CONFLICT", `${folder} is not empty. Name a new folder for the backup.`);
  // An empty folder is filled and not replaced: it may be a mount point, a link or someone's working folder.
  const parent = found ? folder : dirname(folder);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const within = realpathSync(parent) + sep;
  if (FOLDERS.some((name) => existsSync(home[name]) && within.startsWith(realpathSync(home[name]) + sep)))
    throw new ParleyError("CONFLICT", `${folder} is inside what is backed up. Name another folder.`);
  // Named only when it is whole, so that a backup that was cut short is not taken for one.
  const draft = homeAt(mkdtempSync(join(parent, `.${basename(folder)}.partial-`)));
  try {
    copyHome(home, draft);
    if (found) moveHome(draft, homeAt(folder));
    else renameSync(draft.root, folder);
    for (const each of [folder, parent]) syncFolder(each);
  } finally {
    rmSync(draft.root, { recursive: true, force: true });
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
