// Writes docs/reference/ from the schemas that the bus itself validates with.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type App, startApp } from "../src/app.ts";
import { envName, SETTING_NAMES, SETTINGS } from "../src/config.ts";
import { homeAt } from "../src/home.ts";
import { type JsonSchema, jsonSchemaOf } from "../src/json-schema.ts";
import { createLog } from "../src/log.ts";
import { PROMPT_LIST } from "../src/mcp/prompts.ts";
import { RESOURCE_TEMPLATES, RESOURCES } from "../src/mcp/resources.ts";
import { allTools } from "../src/mcp/toolbox.ts";

interface Operation {
  tags: string[];
  summary: string;
  "x-access": string;
  parameters: { name: string; in: string; required: boolean; schema: JsonSchema }[];
  requestBody?: { content: Record<string, { schema: JsonSchema }> };
}

const MADE_BY = "`bun run docs` writes this page from the schemas.";

const code = (text: unknown): string => `\`${text}\``;
const table = (head: string[], rows: string[][]): string =>
  [head, head.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");

function typeOf(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.join(", ");
  if (schema.anyOf) return schema.anyOf.map((each) => typeOf(each as JsonSchema)).join(" or ");
  if (schema.type === "array") return `array of ${typeOf((schema.items ?? {}) as JsonSchema)}`;
  return schema.properties ? `{${Object.keys(schema.properties).join(", ")}}` : String(schema.type ?? "any");
}

function fields({ properties = {}, required = [] }: JsonSchema): string {
  const listed = Object.entries(properties as Record<string, JsonSchema>).map(([name, schema]) => {
    const notes = [schema.type !== "string" || schema.enum ? typeOf(schema) : "", schema.description]
      .filter(Boolean)
      .join("; ");
    return `${required.includes(name) ? `**${code(name)}**` : code(name)}${notes && ` (${notes})`}`;
  });
  return listed.join(", ");
}

function mcpPage(app: App): string {
  const tools = allTools(app).map((tool) => {
    const listed = [tool.seats !== "only" && (tool.core ? "core" : "all"), tool.seats && "seats"]
      .filter(Boolean)
      .join(", ");
    return [
      code(tool.name),
      tool.description,
      fields(jsonSchemaOf(tool.input)),
      listed + (tool.enabled ? "; by setting" : ""),
    ];
  });
  const resources = [
    ...RESOURCES.map(({ uri, description }) => [uri, description]),
    ...RESOURCE_TEMPLATES.map(({ uriTemplate, description }) => [uriTemplate, description]),
  ];
  const prompts = PROMPT_LIST.map(({ name, description = "", arguments: args = [] }) => [
    code(name),
    description,
    args.map((argument) => (argument.required ? `**${code(argument.name)}**` : code(argument.name))).join(", "),
  ]);
  return [
    "# MCP reference",
    `${MADE_BY} [The conversation](../conversation.md) explains reply tokens and errors. Required arguments are bold, and an argument with no type is text.`,
    "## Tools",
    'A "core" tool is also listed under `?tools=core`, and a "seats" tool is given to the agents that Parley launches.',
    table(["Tool", "What it does", "Arguments", "Listed"], tools),
    "## Resources",
    "Each can be subscribed to.",
    table(
      ["URI", "Content"],
      resources.map(([uri, description]) => [code(uri), description as string]),
    ),
    "## Prompts",
    table(["Prompt", "What it is for", "Arguments"], prompts),
  ].join("\n\n");
}

async function restPage(app: App): Promise<string> {
  const { paths } = (await (await fetch(`${app.url()}/api/openapi.json`)).json()) as {
    paths: Record<string, Record<string, Operation>>;
  };
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({ line: `${method.toUpperCase()} ${path}`, ...route })),
  );
  const input = ({ parameters, requestBody }: Operation): string => {
    const query = parameters.filter((parameter) => parameter.in === "query");
    const properties = Object.fromEntries(query.map(({ name, schema }) => [name, schema]));
    return fields(
      Object.values(requestBody?.content ?? {})[0]?.schema ?? {
        properties,
        required: query.filter(({ required }) => required).map(({ name }) => name),
      },
    );
  };
  const sections = [...Map.groupBy(routes, ({ tags }) => tags[0])].flatMap(([tag, group]) => [
    `## ${tag}`,
    table(
      ["Route", "Access", "What it does", "Input"],
      group.map((route) => [code(route.line), route["x-access"], route.summary, input(route)]),
    ),
  ]);
  return [
    "# REST reference",
    `${MADE_BY} A running bus serves the same as OpenAPI at \`/api/openapi.json\`.`,
    "Input is the query of a GET or DELETE, and otherwise a JSON body. Required fields are bold, and a field with no type is text. An error is `{error, detail}` with an HTTP status. [Security](../security.md) explains the three kinds of access.",
    ...sections,
  ].join("\n\n");
}

function settingsPage(): string {
  const rows = SETTING_NAMES.map((name) => {
    const { about, fallback, allowed, shared, restart } = SETTINGS[name];
    const notes = [about, restart && "Needs a restart.", shared && `Also ${code(envName(name, "AGENTCHATBUS"))}.`];
    return [code(name), fallback === "" ? "" : code(fallback), allowed, notes.filter(Boolean).join(" ")];
  });
  return [
    "# Settings",
    `${MADE_BY} [Configuration](../configuration.md) says how to set them.`,
    table(["Setting", "Default", "Allowed", "Meaning"], rows),
  ].join("\n\n");
}

/** Each page's file name and text. */
export async function referencePages(app: App): Promise<Record<string, string>> {
  return { "mcp.md": `${mcpPage(app)}\n`, "rest.md": `${await restPage(app)}\n`, "settings.md": `${settingsPage()}\n` };
}

if (import.meta.main) {
  const folder = mkdtempSync(join(tmpdir(), "parley-docs-"));
  const app = await startApp({
    home: homeAt(folder),
    env: { HOME: folder },
    log: createLog(console.error),
    flags: { port: 0 },
  });
  for (const [name, text] of Object.entries(await referencePages(app)))
    await Bun.write(join(import.meta.dir, "reference", name), text);
  await app.stop();
  rmSync(folder, { recursive: true });
}
