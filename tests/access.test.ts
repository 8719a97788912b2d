import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { startBus } from "./support/bus.ts";
import { rest, until } from "./support/rest.ts";

const PROXIED = { "x-forwarded-for": "127.0.0.1" };

test.each([
  ["a local request", {}, 200],
  ["the console's own origin", { origin: "ORIGIN" }, 200],
  ["the same port under another loopback name", { origin: "http://localhost:PORT" }, 200],
  ["a foreign page", { origin: "https://example.com" }, 403],
  ["a page on another local port", { origin: "http://127.0.0.1:1" }, 403],
  ["a sandboxed page", { origin: "null" }, 403],
  ["a foreign page's image or script", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" }, 403],
  ["a rebound host name", { host: "example.com:PORT" }, 401],
  ["a host name that only starts like loopback", { host: "127.0.0.1.example.com" }, 401],
  ["a proxied request", PROXIED, 401],
  ["a wrong token", { authorization: "Bearer nope" }, 401],
])("%s", async (_, headers, status) => {
  const bus = await startBus();
  const filled = JSON.stringify(headers).replace("ORIGIN", bus.url).replace("PORT", new URL(bus.url).port);
  expect((await bus.guest.send("GET", "/api/threads", undefined, JSON.parse(filled))).status).toBe(status);
});

test("a foreign page cannot close a thread", async () => {
  const bus = await startBus();
  const id = await bus.thread();
  const reply = await bus.guest.send("POST", `/api/threads/${id}/close`, {}, { origin: "https://example.com" });
  expect(reply.body.error).toBe("FORBIDDEN");
  expect((await bus.guest.get(`/api/threads/${id}`)).status).toBe("discuss");
});

test("every route but health and sign-in needs a token from afar, and every operator's route needs theirs", async () => {
  const bus = await startBus();
  const chat = rest(bus.url, (await bus.operator.post("/api/tokens", { name: "pi" })).token);
  const { paths } = await bus.guest.get("/api/openapi.json");
  const routes = Object.entries<any>(paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, route]) => ({
      method: method.toUpperCase(),
      path,
      access: route["x-access"],
    })),
  );
  expect(routes.filter(({ access }) => access === "open").map(({ path }) => path)).toEqual(["/api/sign-in", "/health"]);
  const guarded = /^\/api\/(adapters|registry|seats|turns|decisions|skills|settings|tokens|log)|\/(seats|turns)/;
  expect(routes.filter(({ path, access }) => guarded.test(path) && access !== "operator")).toEqual([]);
  for (const { method, path, access } of routes.filter((route) => route.access !== "open")) {
    const url = path.replace(/\{\w+\}/g, "x");
    const callers = [
      bus.guest.send(method, url, undefined, PROXIED),
      ...(access === "operator" ? [bus.guest.send(method, url), chat.send(method, url)] : []),
    ];
    for (const { status } of await Promise.all(callers)) expect([method, path, status]).toEqual([method, path, 401]);
  }
});

test("a chat token lets another machine in until it is revoked, which also ends its streams", async () => {
  const bus = await startBus();
  const { token } = await bus.operator.post("/api/tokens", { name: "pi" });
  const remote = rest(bus.url, token);
  expect((await remote.get("/api/status", undefined, PROXIED)).caller).toBe("guest");
  expect(JSON.stringify(await bus.operator.get("/api/tokens"))).not.toContain(token);
  const stream = await remote.events();
  await bus.operator.delete("/api/tokens/pi");
  await until(() => stream.ended);
  expect((await remote.send("GET", "/api/status", undefined, PROXIED)).status).toBe(401);
});

test("an agent's own token does not open the bus to another machine", async () => {
  const bus = await startBus();
  const { agent_id, token } = await bus.guest.post("/api/agents/register", {});
  expect((await rest(bus.url, `${agent_id}.${token}`).send("GET", "/api/threads", undefined, PROXIED)).status).toBe(
    401,
  );
});

test("a sign-in link works once", async () => {
  const bus = await startBus();
  const code = new URL(bus.app.signInLink()).hash.split("=")[1];
  expect(await bus.guest.post("/api/sign-in", { code })).toEqual({ token: bus.token });
  expect((await bus.guest.send("POST", "/api/sign-in", { code })).status).toBe(401);
});

test("only the owner can read the token and the database", async () => {
  const { home } = await startBus();
  expect(
    [home.root, home.token, home.database, `${home.database}-wal`].map((path) => statSync(path).mode & 0o077),
  ).toEqual([0, 0, 0, 0]);
});

test("a guest cannot choose a workspace", async () => {
  const bus = await startBus();
  expect((await bus.guest.send("POST", "/api/threads", { topic: "t", workspace: bus.folder })).status).toBe(401);
  expect((await bus.operator.post("/api/threads", { topic: "t", workspace: "~" })).workspace).toBe(bus.env.HOME);
});
