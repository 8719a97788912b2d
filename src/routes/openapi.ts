import { jsonSchemaOf } from "../json-schema.ts";
import { VERSION } from "../version.ts";
import type { Route } from "./route.ts";

const json = (schema: object) => ({ "application/json": { schema } });

const FORM = {
  "multipart/form-data": { schema: { type: "object", properties: { file: { type: "string", format: "binary" } } } },
};

function operation(route: Route, tag: string): object {
  const { properties = {}, required = [], ...rest } = jsonSchemaOf(route.input);
  const inPath = [...route.path.matchAll(/:(\w+)/g)].map(([, name]) => name as string);
  const others = Object.entries(properties).filter(([name]) => !inPath.includes(name));
  const takesBody = route.method !== "GET" && route.method !== "DELETE";
  const body = {
    ...rest,
    properties: Object.fromEntries(others),
    required: required.filter((name) => !inPath.includes(name)),
  };
  const isEmpty = !others.length && !rest.additionalProperties;
  return {
    tags: [tag],
    summary: route.summary,
    "x-access": route.access,
    security: { open: [], chat: [{}, { bearer: [] }], operator: [{ bearer: [] }] }[route.access],
    parameters: [
      ...inPath.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } })),
      ...(takesBody ? [] : others).map(([name, schema]) => ({
        name,
        in: "query",
        required: required.includes(name),
        schema,
      })),
    ],
    requestBody: route.rawBody ? { content: FORM } : takesBody && !isEmpty ? { content: json(body) } : undefined,
    responses: {
      [route.status ?? 200]: { description: "Success" },
      default: { description: "An error", content: json({ $ref: "#/components/schemas/Error" }) },
    },
  };
}

/** The REST API as an OpenAPI document, made from the routes themselves. */
export function openApi(groups: Record<string, Route[]>): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [tag, routes] of Object.entries(groups)) {
    for (const route of routes) {
      const path = route.path.replace(/:(\w+)/g, "{$1}");
      paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation(route, tag) };
    }
  }
  const error = {
    type: "object",
    required: ["error", "detail"],
    properties: { error: { type: "string" }, detail: { type: "string" } },
  };
  return {
    openapi: "3.1.0",
    info: { title: "Parley", version: VERSION },
    paths,
    components: { schemas: { Error: error }, securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
  };
}
