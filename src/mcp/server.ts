import { ProtocolError, ProtocolErrorCode, Server, type ServerContext } from "@modelcontextprotocol/server";
import type { Services } from "../services.ts";
import { VERSION } from "../version.ts";
import { getPrompt, PROMPT_LIST } from "./prompts.ts";
import { RESOURCE_TEMPLATES, RESOURCES, readResource } from "./resources.ts";
import type { Connection } from "./tool.ts";
import type { Toolbox } from "./toolbox.ts";

const PROGRESS_MS = 10_000;

const CAPABILITIES = { tools: { listChanged: true }, resources: { subscribe: true }, prompts: {} };

/** Tells a client that asked for progress that a long call is alive. Returns how to stop. */
function reportProgress({ mcpReq }: ServerContext): (() => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  const timer = setInterval(() => {
    progress += PROGRESS_MS / 1000;
    mcpReq
      .notify({ method: "notifications/progress", params: { progressToken, progress, message: "Waiting" } })
      .catch(stop);
  }, PROGRESS_MS);
  const stop = (): void => clearInterval(timer);
  return stop;
}

/** An SDK server that presents the bus. It keeps nothing about a client: `connectionOf` says who each request is from. */
export function createServer(
  services: Services,
  toolbox: Toolbox,
  connectionOf: (context: ServerContext) => Connection,
): Server {
  const server = new Server({ name: "parley", version: VERSION }, { capabilities: CAPABILITIES });

  server.setRequestHandler("tools/list", (_, context) => ({ tools: toolbox.list(connectionOf(context)) }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    if (!toolbox.has(params.name))
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No tool is named ${params.name}.`);
    const stopProgress = reportProgress(context);
    const { content, isError } = await toolbox.call(params.name, params.arguments, {
      ...connectionOf(context),
      signal: context.mcpReq.signal,
    });
    stopProgress?.();
    return isError ? { content, isError } : { content };
  });
  server.setRequestHandler("resources/list", () => ({ resources: RESOURCES }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: RESOURCE_TEMPLATES }));
  server.setRequestHandler("resources/read", ({ params }, context) => ({
    contents: [readResource(services, params.uri, connectionOf(context))],
  }));
  server.setRequestHandler("prompts/list", () => ({ prompts: PROMPT_LIST }));
  server.setRequestHandler("prompts/get", ({ params }) => getPrompt(params.name, params.arguments));
  return server;
}
