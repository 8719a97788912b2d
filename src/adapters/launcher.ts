import { ParleyError } from "../errors.ts";
import type { Context } from "./context.ts";
import type { Adapter } from "./definition.ts";
import type { Launch } from "./launch.ts";
import { isRemote, locate, secretsOf, which } from "./locate.ts";
import type { McpServers } from "./mcp-servers.ts";
import type { Runtime } from "./runtime.ts";

export type Launcher = (adapter: Adapter) => Promise<Launch>;

/** The one way from an adapter to a command, for seats, preflight and login alike. */
export function createLauncher(context: Context, runtime: Runtime, mcpServers: McpServers): Launcher {
  return async (adapter) => {
    const { id, definition } = adapter;
    const found = locate(context, adapter);
    if ("reason" in found) throw new ParleyError("CONFLICT", `${definition.name} cannot launch here: ${found.reason}.`);
    const { command, env } = await runtime.starter(found);
    // ACP wants a server's program by its absolute path, which on another machine only that machine knows.
    const servers = mcpServers
      .of(id)
      .map((server) =>
        "command" in server && !isRemote(adapter)
          ? { ...server, command: which(server.command, env) ?? server.command }
          : server,
      );
    const serverSecrets = servers.flatMap((server) => Object.values("env" in server ? server.env : server.headers));
    return {
      adapterId: id,
      command: [...command, ...found.args],
      env,
      secrets: [...secretsOf(adapter), ...serverSecrets.map((value) => value.replace(/^(Bearer|Basic) /i, ""))],
      dialect: definition.dialect ?? {},
      mcpServers: servers,
    };
  };
}
