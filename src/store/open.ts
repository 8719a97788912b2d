import { Database } from "bun:sqlite";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { type BunSQLiteDatabase, drizzle } from "drizzle-orm/bun-sqlite";
import { codeOf, ParleyError } from "../errors.ts";
import type { Home } from "../home.ts";
import { createReader, type Scan } from "./reader.ts";
import { createWriter, type Writer } from "./writer.ts";

export interface Store extends Writer {
  db: BunSQLiteDatabase;
  /** For what Drizzle cannot say: FTS5, pragmas and backups. */
  sqlite: Database;
  scan: Scan;
  close(): Promise<void>;
}

export const MIGRATIONS = Bun.isStandaloneExecutable
  ? join(import.meta.dir, "migrations")
  : join(import.meta.dir, "../../migrations");

/** Holds the home for this process. The system drops the lock however the process ends. */
function lockHome(home: Home): Database {
  const lock = new Database(home.lock);
  try {
    lock.run("pragma journal_mode = off; begin exclusive");
    return lock;
  } catch (error) {
    lock.close();
    if (codeOf(error) !== "SQLITE_BUSY") throw error;
    throw new ParleyError(
      "CONFLICT",
      `Another Parley is already running on ${home.root}. Use it, stop it, or set PARLEY_HOME to another folder.`,
    );
  }
}

/** The time stamp of the newest migration that the database has, or 0 for a new one. */
function versionOf(sqlite: Database): number {
  if (!sqlite.query("select 1 from sqlite_schema where name = '__drizzle_migrations'").get()) return 0;
  return (
    sqlite.query<{ at: number | null }, []>("select max(created_at) as at from __drizzle_migrations").get()?.at ?? 0
  );
}

async function prepare(sqlite: Database, db: BunSQLiteDatabase, home: Home, migrationsFolder: string): Promise<void> {
  // Checked before any pragma, since those write to the file.
  const stored = versionOf(sqlite);
  const journal: { entries: { when: number }[] } = await Bun.file(join(migrationsFolder, "meta/_journal.json")).json();
  const newest = journal.entries.at(-1)?.when ?? 0;
  if (stored > newest) {
    throw new ParleyError(
      "CONFLICT",
      `${home.database} was written by a newer Parley and is left untouched. Upgrade Parley to open it.`,
    );
  }
  // FULL syncs the log at each commit, which is what lets an acknowledged write survive a power cut.
  sqlite.run("pragma journal_mode = wal; pragma synchronous = full; pragma journal_size_limit = 67108864");
  if (stored < newest) {
    if (stored) {
      mkdirSync(home.backups, { recursive: true, mode: 0o700 });
      sqlite.run("vacuum into ?", [join(home.backups, `before-migration-${Date.now()}.db`)]);
    }
    const { migrate } = await import("drizzle-orm/bun-sqlite/migrator");
    migrate(db, { migrationsFolder });
  }
  // After migrating: a migration that rebuilds a table would otherwise cascade deletes through its children.
  sqlite.run("pragma foreign_keys = on");
}

export async function openStore(home: Home, migrationsFolder = MIGRATIONS): Promise<Store> {
  const lock = lockHome(home);
  let sqlite: Database | undefined;
  try {
    // SQLite gives its log files the mode of the database, which holds the signing key.
    closeSync(openSync(home.database, "a", 0o600));
    const opened = new Database(home.database);
    sqlite = opened;
    const db = drizzle({ client: opened, casing: "snake_case" });
    await prepare(opened, db, home, migrationsFolder);
    const writer = createWriter(opened);
    const reader = createReader(home.database);
    const close = async (): Promise<void> => {
      await reader.close();
      writer.flush();
      opened.close(true);
      lock.close();
    };
    return { db, sqlite: opened, ...writer, scan: reader.scan, close };
  } catch (error) {
    sqlite?.close();
    lock.close();
    if (!/^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(error) ?? "")) throw error;
    throw new ParleyError(
      "STORAGE_FAILED",
      `${home.database} is damaged and is left untouched. Restore it from a backup, or move it away to start afresh.`,
    );
  }
}
