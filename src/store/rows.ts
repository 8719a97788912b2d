import { getTableColumns, type InferSelectModel, type Table } from "drizzle-orm";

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
