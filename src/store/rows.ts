import { getTableColumns, type InferInsertModel, type InferSelectModel, sql, type Table } from "drizzle-orm";
import type { BunSQLiteDatabase } from "drizzle-orm/bun-sqlite";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";

/**
 * Makes a table's row from the `values()` of a query that selects all its columns. Drizzle's own mapping works out
 * each column's decoder again for every row, which is half the cost of reading a page of messages.
 */
export function rowReader<Source extends Table>(table: Source): (values: unknown[]) => InferSelectModel<Source> {
  const columns = Object.entries(getTableColumns(table));
  const blank = Object.fromEntries(columns.map(([name]) => [name, null]));
  const readers = columns.map(([name, column]) => ({
    name,
    column,
    isPlain: column.dataType === "string" || column.dataType === "number",
  }));
  return (values) => {
    const row: Record<string, unknown> = { ...blank };
    readers.forEach(({ name, column, isPlain }, at) => {
      const value = values[at];
      if (value !== null) row[name] = isPlain ? value : column.mapFromDriverValue(value);
    });
    return row as InferSelectModel<Source>;
  };
}

/** Inserts a row and returns it. Building a statement costs several times more than running it, so that is done once, on first use. */
export function rowInserter<Target extends SQLiteTable>(
  db: BunSQLiteDatabase,
  table: Target,
): (row: InferInsertModel<Target>) => InferSelectModel<Target> {
  function prepare(): (row: Record<string, unknown>) => InferSelectModel<Target> {
    const columns = Object.entries(getTableColumns(table));
    const blanks = Object.fromEntries(columns.map(([name]) => [name, sql`${sql.placeholder(name)}`]));
    const statement = db.insert<SQLiteTable>(table).values(blanks).returning().prepare();
    const toRow = rowReader(table);
    return (row) => {
      const values: Record<string, unknown> = {};
      for (const [name, column] of columns) {
        const value = row[name] ?? column.default ?? null;
        values[name] = value === null ? null : column.mapToDriverValue(value);
      }
      return toRow(statement.values(values)[0] as unknown[]);
    };
  }
  let insert: ReturnType<typeof prepare> | undefined;
  return (row) => {
    insert ??= prepare();
    return insert(row);
  };
}
