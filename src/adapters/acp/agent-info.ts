import type { Launch } from "../launch.ts";
import { asRecord, asRecords, asText, asTexts, type Loose } from "./loose.ts";
import type { AgentInfo, AuthMethod } from "./session-types.ts";

function variables(given: unknown): Record<string, string> {
  return Object.fromEntries(Object.entries(asRecord(given)).map(([name, value]) => [name, String(value)]));
}

function terminalOf(method: Loose, launch: Launch): AuthMethod["terminal"] {
  // The form from before terminal methods were in the protocol names its own program.
  const early = asRecord(asRecord(method._meta)["terminal-auth"]);
  const program = asText(early.command);
  if (method.type === "terminal") {
    return { command: [...launch.command, ...asTexts(method.args)], env: variables(method.env) };
  }
  return program ? { command: [program, ...asTexts(early.args)], env: variables(early.env) } : undefined;
}

/** Reads the reply to `initialize`. */
export function readAgentInfo(reply: Loose, launch: Launch): AgentInfo {
  const about = asRecord(reply.agentInfo);
  const capabilities = asRecord(reply.agentCapabilities ?? reply.capabilities);
  const sessions = asRecord(capabilities.sessionCapabilities);
  const mcp = asRecord(capabilities.mcpCapabilities);
  return {
    name: asText(about.title) ?? asText(about.name) ?? null,
    version: asText(about.version) ?? null,
    authMethods: asRecords(reply.authMethods).map((method) => ({
      id: String(method.id ?? method.methodId),
      name: String(method.name ?? method.id),
      description: asText(method.description),
      terminal: terminalOf(method, launch),
    })),
    can: {
      load: !!capabilities.loadSession,
      resume: !!sessions.resume,
      list: !!sessions.list,
      images: !!asRecord(capabilities.promptCapabilities).image,
      http: !!mcp.http,
      sse: !!mcp.sse,
    },
  };
}
