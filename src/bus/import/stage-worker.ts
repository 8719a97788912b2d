import { constants, Database } from "bun:sqlite";
import { existsSync, realpathSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { messageOf } from "../../errors.ts";

// Copying and sorting a whole database takes seconds, so it has a thread of its own. One transaction also gives
// a consistent view of a database that AgentChatBus still writes, and keeps that waiting as briefly as can be.

export interface StageJob {
  path: string;
  copy: string;
}

declare const self: Worker;

const MESSAGE =
  "id thread_id author author_id author_name role priority reply_to_msg_id created_at edited_at edit_version metadata content";

/** Even to read a closed WAL database, SQLite would create files beside it, unless told that nothing writes to it. */
async function readOnlyUri(path: string): Promise<string> {
  const [fileFormat] = await Bun.file(path).slice(18, 19).bytes();
  const isClosedWal = fileFormat === 2 && !existsSync(`${path}-wal`);
  return `${pathToFileURL(path).href}?${isClosedWal ? "immutable=1" : "mode=ro"}`;
}

function copyTables(db: Database): void {
  const columnsOf = (table: string): string[] =>
    db.query("select name from pragma_table_info(?, 'source')").values(table).map(String);

  /** Tables and columns differ between the Python and TypeScript servers and their versions. A missing one is null. */
  function select(table: string, names: string, more = ""): string {
    const present = columnsOf(table);
    const columns = names.split(" ").map((name) => {
      const value = present.includes(name) ? name : "null";
      return `${name.endsWith("_at") ? `cast(round(unixepoch(${value}, 'subsec') * 1000) as integer)` : value} as ${name}`;
    });
    return `select ${columns.join()}${more} ${present.length ? `from source.${table}` : "from (select 1 limit 0)"}`;
  }

  if (!columnsOf("threads").includes("topic") || !columnsOf("messages").includes("thread_id"))
    throw new Error("it is not an AgentChatBus database");
  const templates = "id name description system_prompt default_metadata created_at is_builtin";
  db.run(`
    create table main.templates as select * from (
      ${select("templates", templates)} union all ${select("thread_templates", templates)}
    ) where is_builtin is not 1;
    create table main.threads as select * from (
      ${select("threads", "id topic status summary system_prompt template_id metadata created_at updated_at closed_at")}
    ) left join (
      ${select("thread_settings", "thread_id auto_administrator_enabled timeout_seconds switch_timeout_seconds")}
    ) on thread_id = id order by created_at;
    create table main.messages as
      ${select("messages", `${MESSAGE} seq anchor_order`, ", 0 as human_only")} union all
      ${select("human_only_messages", `${MESSAGE} anchor_seq anchor_order`, ", 1")}
      order by thread_id, seq, human_only, anchor_order;
    create table main.edits as ${select("message_edits", "message_id version old_content edited_by created_at")};
    create table main.reactions as ${select("reactions", "message_id agent_id agent_name reaction created_at")} order by created_at;
    create index main.edits_of on edits (message_id);
    create index main.reactions_of on reactions (message_id)`);
}

async function stage({ path, copy }: StageJob): Promise<void> {
  // The log lies beside the database itself, not beside a link to it.
  const uri = await readOnlyUri(realpathSync(path));
  writeFileSync(copy, "", { mode: 0o600 });
  using db = new Database(copy, constants.SQLITE_OPEN_READWRITE | constants.SQLITE_OPEN_URI);
  db.run("pragma journal_mode = off; pragma synchronous = off; pragma busy_timeout = 10000");
  db.run("attach ? as source", [uri]);
  db.transaction(copyTables)(db);
}

self.onmessage = ({ data }: MessageEvent<StageJob>) =>
  stage(data).then(
    () => self.postMessage(null),
    (error) => self.postMessage(messageOf(error)),
  );
