import type { Tool as ListedTool } from "@modelcontextprotocol/server";
import { ParleyError, toParleyError } from "../errors.ts";
import { parse } from "../input.ts";
import { jsonSchemaOf } from "../json-schema.ts";
import type { Services } from "../services.ts";
import { Blocks, type Connection, jsonBlock, type Tool, type ToolCall } from "./tool.ts";
import { agentTools } from "./tools/agents.ts";
import { claimTools } from "./tools/claims.ts";
import { conversationTools } from "./tools/conversation.ts";
import { messageTools } from "./tools/messages.ts";
import { teamworkTools } from "./tools/teamwork.ts";
import { threadTools } from "./tools/threads.ts";

declare module "../bus/events.ts" {
  interface EventMap {
    /** A seat's program has connected to the bus's tools. */
    "seat.tools_listed": { agent_id: string; tools: string[] };
  }
}

const CHANGES = { destructiveHint: false, openWorldHint: false };
const ANNOTATIONS: Record<Tool["effect"], ListedTool["annotations"]> = {
  read: { readOnlyHint: true },
  add: CHANGES,
  set: { ...CHANGES, idempotentHint: true },
  destroy: { destructiveHint: true },
};

const CREDENTIALS = ["agent_id", "token", "reply_token"];
/** Bounds that a model rarely meets cost more to list than the error that names them. */
const UNLISTED_KEYWORDS = new Set([
  "maxLength",
  "minLength",
  "minimum",
  "maximum",
  "pattern",
  "propertyNames",
  "additionalProperties",
]);

const seatOf = ({ caller }: Connection): string | undefined =>
  caller.kind === "agent" && caller.agent.kind === "seat" ? caller.agent.id : undefined;

function listing(tool: Tool, connection: Connection): ListedTool {
  const isSeat = seatOf(connection) !== undefined;
  const isListed = (name: string): boolean =>
    !tool.unlisted?.includes(name) &&
    (isSeat ? !CREDENTIALS.includes(name) : !connection.coreOnly || tool.core?.includes(name) === true);
  const lean = (key: string, value: unknown): unknown =>
    UNLISTED_KEYWORDS.has(key) || (key === "required" && !String(value)) ? undefined : value;
  const schema = jsonSchemaOf(tool.input);
  const listed = Object.entries(schema.properties ?? {}).filter(([name]) => isListed(name));
  const properties = JSON.parse(JSON.stringify(Object.fromEntries(listed), lean));
  tool.describe?.(properties);
  const required = schema.required?.filter(isListed);
  return {
    name: tool.name,
    description: tool.description,
    inputSchema: { type: "object", properties, ...(required?.length && { required }) },
    annotations: ANNOTATIONS[tool.effect],
    // Claude otherwise hides MCP tools behind a search.
    ...(isSeat && { _meta: { "anthropic/alwaysLoad": true } }),
  };
}

export function allTools(services: Services): Tool[] {
  return [conversationTools, messageTools, threadTools, agentTools, teamworkTools, claimTools].flatMap((group) =>
    group(services),
  );
}

export type Toolbox = ReturnType<typeof createToolbox>;

/** Which tools a connection has, and calling them. */
export function createToolbox(services: Services) {
  const tools = new Map(allTools(services).map((tool) => [tool.name, tool]));
  const isFor = (tool: Tool, connection: Connection): boolean =>
    seatOf(connection) ? tool.seats !== undefined : tool.seats !== "only";

  return {
    has: (name: string): boolean => tools.has(name),

    list(connection: Connection): ListedTool[] {
      const seat = seatOf(connection);
      const listed = [...tools.values()].filter(
        (tool) => isFor(tool, connection) && tool.enabled?.() !== false && (seat || !connection.coreOnly || tool.core),
      );
      if (seat) {
        services.bus.events.emit(
          "seat.tools_listed",
          { agent_id: seat, tools: listed.map(({ name }) => name) },
          { operatorOnly: true },
        );
      }
      return listed.map((tool) => listing(tool, connection));
    },

    async call(name: string, input: unknown, call: ToolCall): Promise<Blocks> {
      try {
        const tool = tools.get(name) as Tool;
        if (tool.enabled?.() === false)
          throw new ParleyError("FORBIDDEN", `The operator has switched ${name} off. Go on without it.`);
        if (!isFor(tool, call)) {
          const instead = seatOf(call)
            ? "The bus posts your answer for you: just write it."
            : "It is for agents that the bus launches.";
          throw new ParleyError("FORBIDDEN", `${name} is not one of your tools. ${instead}`);
        }
        const result = await tool.run(parse(tool.input, input ?? {}), call);
        return result instanceof Blocks ? result : new Blocks([jsonBlock(result ?? { ok: true })]);
      } catch (thrown) {
        const error = toParleyError(thrown);
        if (error.cause) services.log.error(`${name} failed`, error.cause);
        return new Blocks([jsonBlock(error.body)], true);
      }
    },
  };
}
