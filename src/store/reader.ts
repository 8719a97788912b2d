type Value = string | number;

/** Runs a query whose cost grows with the history, without holding up the event loop. */
export type Scan = <Row>(sql: string, parameters: Value[]) => Promise<Row[]>;

interface Reader {
  scan: Scan;
  close(): Promise<void>;
}

interface Answer {
  rows?: unknown[];
  error?: string;
}

/** A thread costs memory, so it is kept only while queries keep coming. */
const IDLE_MS = 10_000;
const THREADS = 3;

// Given as text, so that the executable needs no second entry point.
const WORKER = `
  const { Database } = require("bun:sqlite");
  let db;
  self.onmessage = ({ data: { path, sql, parameters } }) => {
    if (!sql) {
      db?.close();
      return process.exit();
    }
    try {
      db ??= new Database(path, { readonly: true });
      postMessage({ rows: db.query(sql).all(...parameters) });
    } catch (error) {
      postMessage({ error: error.message });
    }
  };`;

/** A read-only connection in a thread of its own, which starts with its first query. */
function createThread(path: string): Reader & { load(): number } {
  let source: string | undefined;
  let current: { worker: Worker; waiting: ((answer: Answer) => void)[]; closed: Promise<void> } | undefined;
  let timer: Timer | undefined;

  function start(): NonNullable<typeof current> {
    source ??= URL.createObjectURL(new Blob([WORKER]));
    const worker = new Worker(source, { smol: true, env: {} });
    const waiting: ((answer: Answer) => void)[] = [];
    const { promise: closed, resolve } = Promise.withResolvers<void>();
    worker.onmessage = ({ data }: MessageEvent<Answer>) => waiting.shift()?.(data);
    worker.addEventListener("close", () => {
      if (current?.worker === worker) current = undefined;
      for (const answer of waiting.splice(0)) answer({ error: "The reading thread ended" });
      resolve();
    });
    return { worker, waiting, closed };
  }

  /** Queries that are under way are answered first. */
  async function close(): Promise<void> {
    const ending = current;
    current = undefined;
    clearTimeout(timer);
    ending?.worker.postMessage({});
    await ending?.closed;
  }

  async function scan<Row>(sql: string, parameters: Value[]): Promise<Row[]> {
    current ??= start();
    const { worker, waiting } = current;
    clearTimeout(timer);
    timer = setTimeout(close, IDLE_MS).unref();
    worker.postMessage({ path, sql, parameters });
    const { rows, error } = await new Promise<Answer>((resolve) => waiting.push(resolve));
    if (!rows) throw new Error(error);
    return rows as Row[];
  }

  return { scan, close, load: () => current?.waiting.length ?? 0 };
}

/** Reads all that has been committed. A query takes the first thread that is free, so a slow one delays no other. */
export function createReader(path: string): Reader {
  const threads = Array.from({ length: THREADS }, () => createThread(path));
  return {
    scan: (sql, parameters) =>
      threads.reduce((best, each) => (each.load() < best.load() ? each : best)).scan(sql, parameters),
    close: async () => void (await Promise.all(threads.map((thread) => thread.close()))),
  };
}
