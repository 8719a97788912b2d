import { expect, test } from "bun:test";
import { startBus } from "../support/bus.ts";

test("a command adapter launches with the bus's environment, less Parley's secrets, plus its own", async () => {
  const bus = await startBus({}, { KEPT: "yes", PARLEY_TOKEN: "secret", PARLEY_WEBHOOK_URL: "http://127.0.0.1:9/x" });
  const distribution = { command: { cmd: "cat", args: ["-u"], env: { A: "from-json", B: "1" } } };
  await bus.operator.post("/api/adapters", { id: "mine", distribution, env: { A: "from-env" } });
  const { command, env, secrets } = await bus.app.adapters.launch("custom:mine");
  expect(command).toEqual([expect.stringMatching(/^\/.*\/cat$/), "-u"]);
  expect(env).toMatchObject({ KEPT: "yes", A: "from-env", B: "1" });
  expect([env.PARLEY_TOKEN, env.PARLEY_WEBHOOK_URL]).toEqual([undefined, undefined]);
  expect(secrets.toSorted()).toEqual(["1", "from-env", "from-json"]);
});
