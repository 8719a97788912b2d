import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { scratch, startBus } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { until } from "../support/rest.ts";
import { isRunning, script, scriptedAgent } from "../support/scripted-agent.ts";
import { atRest, firstDecision, say } from "./seats.ts";

const SSHD = Bun.which("sshd", { PATH: "/usr/sbin:/usr/bin" });
if (!SSHD && process.env.CI) throw new Error("These tests need sshd. Install openssh-server.");

/** An sshd on loopback with keys and settings of its own. Returns the arguments that make ssh reach it. */
async function startSshd(): Promise<string[]> {
  const folder = scratch();
  const file = (name: string) => join(folder, name);
  for (const name of ["host", "client"]) await Bun.$`ssh-keygen -q -t ed25519 -N ${""} -f ${file(name)}`;
  const probe = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = probe;
  probe.stop(true);
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${file("host")}`,
    `AuthorizedKeysFile ${file("client.pub")}`,
    `SetEnv HOME=${folder}`,
    "AuthenticationMethods publickey",
    "PermitUserRC no",
    "PidFile none",
    "StrictModes no",
  ];
  await Bun.write(file("config"), settings.join("\n"));
  await Bun.write(file("known"), `[127.0.0.1]:${port} ${readFileSync(file("host.pub"), "utf8")}`);
  // Run by root, sshd needs this empty folder, which its service would otherwise make.
  if (process.platform === "linux" && userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });
  const sshd = Bun.spawn([SSHD!, "-D", "-f", file("config"), "-E", file("log")], { env: {} });
  cleanUp(() => sshd.kill());
  await until(() => existsSync(file("log")) && readFileSync(file("log"), "utf8").includes("listening"));
  const options = ["BatchMode=yes", "IdentitiesOnly=yes", `UserKnownHostsFile=${file("known")}`];
  return [
    "-F",
    "none",
    "-T",
    "-p",
    `${port}`,
    "-i",
    file("client"),
    ...options.flatMap((each) => ["-o", each]),
    "127.0.0.1",
  ];
}

async function startRemoteSeat(workspace: string) {
  const bus = await startBus();
  const agent = scriptedAgent({ name: "far" });
  const { cmd, args } = agent.distribution.command;
  const command = { cmd: "ssh", args: [...(await startSshd()), ...[cmd, ...args].map((word) => `'${word}'`)] };
  await bus.operator.post("/api/adapters", { id: "far", name: "Far", distribution: { command } });
  const thread = await bus.thread();
  const seat = await bus.operator.post(`/api/threads/${thread}/seats`, { adapter: "far", workspace });
  return { bus, agent, thread, seat };
}

test.skipIf(!SSHD)("a seat over ssh answers in its own machine's folder, and is stopped cleanly", async () => {
  const { bus, agent, thread, seat } = await startRemoteSeat("/srv/only-over-there");
  expect(await say(bus, thread, script({ echo: "cwd" }))).toBe("/srv/only-over-there");
  expect(agent.starts()[0]?.env.SSH_CONNECTION).toStartWith("127.0.0.1");

  await bus.operator.post(`/api/threads/${thread}/messages`, { content: script({ hang: true }) });
  await until(() => agent.prompts().length === 2);
  await bus.operator.post(`/api/seats/${seat.id}/cancel`);
  await atRest(bus, thread);
  expect((await bus.operator.get(`/api/threads/${thread}/turns`))[1].status).toBe("cancelled");
  await bus.operator.delete(`/api/seats/${seat.id}`);
  await until(() => !agent.pids().some(isRunning));
});

test.skipIf(!SSHD)("it gets no file of the bus's machine, even from a folder of the same name", async () => {
  const workspace = scratch();
  await Bun.write(join(workspace, "local.txt"), "local secret");
  const { bus, agent, thread } = await startRemoteSeat(workspace);
  expect(await say(bus, thread, script({ read: "local.txt" }, { write: "new.txt", content: "x" }))).toMatch(
    /^error.*error/s,
  );
  expect(existsSync(join(workspace, "new.txt"))).toBe(false);
  expect(agent.received("initialize")[0].clientCapabilities.fs?.readTextFile).toBeFalsy();
  expect(agent.received("session/new")[0].mcpServers).toEqual([]);

  const edit = { ask: { diff: { path: join(workspace, "a.txt"), newText: "a" } } };
  await bus.operator.post(`/api/threads/${thread}/messages`, { content: script(edit) });
  expect((await firstDecision(bus)).kind).toBe("permission");
  await bus.app.stop();
  await until(() => !agent.pids().some(isRunning));
});
