import { eq } from "drizzle-orm";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import { described } from "../input.ts";
import { mcpServers } from "../store/schema/adapters.ts";
import type { Catalog } from "./catalog.ts";
import type { Context } from "./context.ts";
import { WebUrl } from "./distribution.ts";
import { invalid } from "./invalid.ts";
import type { ExtraMcpServer } from "./launch.ts";
import { Argument, hide, merge, namedValues, reveal, VariableName, type Variables } from "./variables.ts";
import type { McpServerView } from "./views.ts";

export type McpServers = ReturnType<typeof createMcpServers>;

const HeaderName = v.pipe(v.string(), v.regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header's name"));
const HeaderValue = v.pipe(Argument, v.regex(/^[^\r\n]*$/, "must be one line"));

export const McpServerInput = v.object({
  name: v.string(),
  type: v.optional(v.picklist(["stdio", "http", "sse"])),
  command: v.optional(v.pipe(Argument, v.trim())),
  args: v.optional(v.array(Argument)),
  env: v.optional(namedValues(VariableName, v.nullable(Argument))),
  url: v.optional(WebUrl),
  headers: v.optional(namedValues(HeaderName, v.nullable(HeaderValue))),
  adapters: v.optional(described(v.array(v.string()), "The adapters whose seats are given it.")),
});
type Input = v.InferOutput<typeof McpServerInput>;

export const NewMcpServer = v.object({
  ...McpServerInput.entries,
  name: v.pipe(
    v.string(),
    v.regex(/^[a-z0-9][\w-]{0,63}$/i, "must be 1 to 64 letters, digits, - and _"),
    // Some agents name a tool only as `<server>_<tool>`, and the bus's own tools are allowed unasked.
    v.regex(/^(?!parley([-_]|$))/i, "is reserved for the bus"),
  ),
});

function serverAfter(stored: ExtraMcpServer | undefined, input: Input): ExtraMcpServer {
  const { name } = stored ?? input;
  const local = stored && "command" in stored ? stored : undefined;
  const remote = stored && "url" in stored ? stored : undefined;
  const values = (field: "env" | "headers", before: Variables = {}): Variables =>
    reveal(merge(before, input[field]), before, field);
  if (input.command && input.url) throw invalid("url", "cannot be given together with command");
  const type = input.type ?? (input.command ? "stdio" : (remote?.type ?? (input.url ? "http" : "stdio")));
  if (type === "stdio") {
    const command = input.command ?? local?.command;
    if (!command) throw invalid("command", "is required, or a url for a server that is reached over HTTP");
    return { name, command, args: input.args ?? local?.args ?? [], env: values("env", local?.env) };
  }
  const url = input.url ?? remote?.url;
  if (!url) throw invalid("url", "is required");
  return { name, type, url, headers: values("headers", remote?.headers) };
}

/** MCP servers that the operator defines once and assigns to adapters. */
export function createMcpServers({ store, emit }: Context, catalog: Catalog) {
  type Row = { name: string; server: ExtraMcpServer; adapters: string[] };
  const all = (): Row[] => store.db.select().from(mcpServers).orderBy(mcpServers.name).all() as Row[];
  const find = (name: string): Row | undefined => all().find((row) => row.name.toLowerCase() === name.toLowerCase());

  function get(name: string): Row {
    const row = find(name);
    if (row) return row;
    throw new ParleyError("NOT_FOUND", `There is no MCP server "${name.slice(0, 80)}".`);
  }

  const view = ({ server, adapters }: Row): McpServerView =>
    "command" in server
      ? { ...server, type: "stdio", env: hide(server.env), adapters }
      : { ...server, headers: hide(server.headers), adapters };

  function save(row: Row): McpServerView {
    store.db.insert(mcpServers).values(row).onConflictDoUpdate({ target: mcpServers.name, set: row }).run();
    emit("mcp_servers.changed", { name: row.name });
    return view(row);
  }

  function adapterId(name: string): string {
    const adapter = catalog.find(name);
    if (!adapter) throw invalid("adapters", `there is no agent "${name.slice(0, 80)}"`);
    return adapter.id;
  }

  function change(before: Row | undefined, input: Input): McpServerView {
    const server = serverAfter(before?.server, input);
    const adapters = input.adapters?.map(adapterId) ?? before?.adapters;
    return save({ name: server.name, server, adapters: [...new Set(adapters)] });
  }

  return {
    list: (): McpServerView[] => all().map(view),
    of: (id: string): ExtraMcpServer[] => all().flatMap((row) => (row.adapters.includes(id) ? [row.server] : [])),

    add: (input: Input): Promise<McpServerView> =>
      store.write(() => {
        if (!find(input.name)) return change(undefined, input);
        throw new ParleyError("CONFLICT", `name: "${input.name}" is taken. Choose another.`, { field: "name" });
      }),

    update: (input: Input): Promise<McpServerView> => store.write(() => change(get(input.name), input)),

    remove: (given: string): Promise<void> =>
      store.write(() => {
        const { name } = get(given);
        store.db.delete(mcpServers).where(eq(mcpServers.name, name)).run();
        emit("mcp_servers.changed", { name });
      }),

    /** Inside a write. Another program that later takes the id must not be handed these servers' keys. */
    unassign(id: string): void {
      for (const row of all()) {
        if (row.adapters.includes(id)) save({ ...row, adapters: row.adapters.filter((each) => each !== id) });
      }
    },
  };
}
