import { expect, test } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cleanEnv, scratch } from "../support/bus.ts";
import { executable, runParley, spawnParley } from "../support/executable.ts";
import { connectMcp, contents } from "../support/mcp.ts";
import { rest, until } from "../support/rest.ts";
import { noise, PNG } from "../support/samples.ts";
import { inThread } from "../support/team.ts";

// A small disk of the test's own needs a mount namespace, which only Linux has.
const UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"];
const canMount = Bun.which("unshare") !== null && (await Bun.$`${UNSHARE} true`.quiet().nothrow()).exitCode === 0;
if (!canMount && process.env.CI) throw new Error("The disk tests need unshare");

const onDisk = async (options: string, home: string) => [
  ...UNSHARE,
  "sh",
  "-c",
  `mount -t tmpfs -o ${options} disk "$0" && exec "$@"`,
  home,
  await executable(),
];

async function startOnSmallDisk() {
  const home = scratch();
  const env = cleanEnv(scratch(), { PARLEY_HOME: home });
  const running = spawnParley(["--json", "--port", "0", "--rate-limit", "0"], {
    env,
    command: await onDisk("size=4m", home),
  });
  const { url, pid } = JSON.parse(await until(() => running.stdout));
  const seenFromOutside = `/proc/${pid}/root${home}`;
  const operator = rest(url, (await Bun.file(join(seenFromOutside, "token")).text()).trim());
  const inside = (...command: string[]) =>
    Bun.$`nsenter --target ${pid} --user --mount --preserve-credentials ${command}`;
  return { url, home, operator, inside, log: () => running.stderr, filler: join(seenFromOutside, "filler") };
}

test.if(canMount)("on a full disk writes fail clearly, reads go on, and all recovers once there is room", async () => {
  const { url, operator, filler } = await startOnSmallDisk();
  const ann = await (await connectMcp(url)).join({ thread_name: "t" });
  const path = `/api/threads/${ann.thread_id}/messages`;
  await ann.post("before");
  expect(() => writeFileSync(filler, Buffer.alloc(5 << 20, 1))).toThrow(/ENOSPC/);

  const large = noise(200_000);
  expect(await ann.post(large)).toMatchObject({
    error: "STORAGE_FAILED",
    detail: expect.stringMatching(/full.*Free some disk space/),
  });
  const replies = [
    await operator.send("POST", path, { content: large }),
    await operator.send("POST", path, { content: "x", images: [{ data: PNG }] }),
    await operator.send("PUT", "/api/settings", { delegation: true }),
    await operator.send("GET", path),
    await operator.send("GET", "/api/search?q=before"),
  ];
  expect(replies.map(({ status }) => status)).toEqual([507, 507, 507, 200, 200]);
  expect((await operator.get("/api/settings")).delegation).toBe(false);

  rmSync(filler);
  expect((await ann.post(large)).seq).toBe(2);
  expect(contents(await operator.get(path))).toEqual(["before", large]);
  expect((await operator.get("/api/search?q=before")).total).toBe(1);
});

test.if(canMount)("an answer that a seat gives on a full disk is stored once there is room", async () => {
  const { operator, filler, log } = await startOnSmallDisk();
  const team = inThread(operator, (await operator.post("/api/threads", { topic: "t", workspace: scratch() })).id);
  const answer = noise(60_000);
  const ann = await team.seat("ann", { turns: [[{ wait: "full" }, { say: answer }]] });
  await team.post("work");
  await until(() => ann.prompts().length);
  expect(() => writeFileSync(filler, Buffer.alloc(5 << 20, 1))).toThrow(/ENOSPC/);
  await ann.release("full");
  await until(() => log().includes("cannot be stored yet"));

  rmSync(filler);
  await team.settled();
  expect(contents(await team.messages())).toEqual(["work", answer]);
  expect(await team.say("again")).toEqual(["ann: Hello from ann"]);
});

test.if(canMount)(
  "a home that turns read-only gives clear errors, and recovers when it is writable again",
  async () => {
    const { home, operator, inside } = await startOnSmallDisk();
    const path = `/api/threads/${(await operator.post("/api/threads", { topic: "t" })).id}/messages`;
    const writes = async () => [
      await operator.send("POST", path, { content: "x", images: [{ data: PNG }] }),
      await operator.send("PUT", "/api/settings", { delegation: true }),
    ];
    await inside("mount", "--bind", "-o", "ro", home, home);
    for (const { body } of await writes()) expect(body.detail).toMatch(/read-only.*writable/);
    await inside("umount", home);
    expect((await writes()).map(({ status }) => status)).toEqual([201, 200]);
    expect(await operator.get(path)).toHaveLength(1);
  },
);

test.if(canMount)("starting on a read-only home gets one clear line", async () => {
  const home = scratch();
  const { code, stderr } = await runParley(["--port", "0"], {
    env: cleanEnv(scratch(), { PARLEY_HOME: home }),
    command: await onDisk("ro", home),
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^[^\n]*writable folder[^\n]*\n$/)]);
});
