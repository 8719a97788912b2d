import * as v from "valibot";
import { PLATFORM } from "../adapters/distribution.ts";
import { AdapterChanges, NewAdapter } from "../adapters/editing.ts";
import { McpServerInput, NewMcpServer } from "../adapters/mcp-servers.ts";
import { describePasted, TEMPLATES } from "../adapters/pasted.ts";
import type { TemplatesView } from "../adapters/views.ts";
import type { Services } from "../services.ts";
import { loginRoutes } from "./logins.ts";
import { ById, NoInput, operator, type Route } from "./route.ts";
import { skillRoutes } from "./skills.ts";

// Not `id`, which would hide an attempt to change the id in an edit's body.
const ByAdapter = v.object({ adapter: v.string() });
const created = { status: 201 } as const;

export function adapterRoutes(services: Services): Route[] {
  const { adapters } = services;
  const { mcpServers } = adapters;
  return [
    operator("GET /api/adapters", "List the adapters, built-in and custom.", NoInput, adapters.list),
    operator("POST /api/adapters", "Add an adapter, by hand or from the registry.", NewAdapter, adapters.add, created),
    operator("GET /api/adapters/:adapter", "Get an adapter.", ByAdapter, ({ adapter }) => adapters.get(adapter)),
    operator(
      "PATCH /api/adapters/:adapter",
      "Edit an adapter. A built-in takes only enabled, env and defaults.",
      v.object({ ...ByAdapter.entries, ...AdapterChanges.entries }),
      ({ adapter, ...changes }) => adapters.update(adapter, changes),
    ),
    operator(
      "DELETE /api/adapters/:adapter",
      "Remove a custom adapter. Its history stays unless delete_history is set.",
      v.object({ ...ByAdapter.entries, delete_history: v.optional(v.boolean(), false) }),
      ({ adapter, delete_history }) => adapters.remove(adapter, delete_history),
    ),
    operator(
      "POST /api/adapters/:adapter/install",
      "Install or upgrade. It answers when done; progress goes to /events.",
      ByAdapter,
      ({ adapter }) => adapters.install(adapter),
    ),
    operator("DELETE /api/adapters/:adapter/install", "Cancel the install that is running.", ByAdapter, ({ adapter }) =>
      adapters.cancelInstall(adapter),
    ),
    operator("POST /api/adapters/:adapter/uninstall", "Delete Parley's copy of the agent.", ByAdapter, ({ adapter }) =>
      adapters.uninstall(adapter),
    ),
    operator(
      "POST /api/adapters/:adapter/versions",
      "Look for a system install, and for the registry's version.",
      ByAdapter,
      ({ adapter }) => adapters.refreshVersions(adapter),
    ),
    operator(
      "POST /api/adapters/:adapter/check",
      "Run the preflight: platform, runtime, install, handshake and login.",
      ByAdapter,
      ({ adapter }, { signal }) => adapters.check(adapter, signal()),
    ),
    operator(
      "GET /api/adapters/:adapter/options",
      "Start the agent and list the modes, models and options that it offers.",
      ByAdapter,
      ({ adapter }, { signal }) => adapters.optionsOf(adapter, signal()),
    ),
    ...loginRoutes(services),

    operator(
      "GET /api/registry",
      "List the ACP registry, or its last good copy when it cannot be reached.",
      v.object({ q: v.optional(v.string()) }),
      ({ q }) => adapters.search(q),
    ),
    operator("GET /api/registry/:id/icon", "Get a registry entry's icon, as a data URL.", ById, ({ id }) =>
      adapters.registryIcon(id),
    ),
    operator(
      "GET /api/distributions/templates",
      "Get a starter for each channel, and the bus's platform.",
      NoInput,
      (): TemplatesView => ({ platform: PLATFORM, templates: TEMPLATES }),
    ),
    operator(
      "POST /api/distributions/read",
      "Check a pasted distribution or registry entry, and list its channels.",
      v.object({ distribution: v.unknown() }),
      ({ distribution }) => describePasted(distribution),
    ),

    operator("GET /api/mcp-servers", "List the MCP servers that seats can be given.", NoInput, mcpServers.list),
    operator("POST /api/mcp-servers", "Define an MCP server.", NewMcpServer, mcpServers.add, created),
    operator("PATCH /api/mcp-servers/:name", "Edit or assign an MCP server.", McpServerInput, mcpServers.update),
    operator("DELETE /api/mcp-servers/:name", "Remove an MCP server.", v.object({ name: v.string() }), ({ name }) =>
      mcpServers.remove(name),
    ),
    ...skillRoutes(services),
  ];
}
