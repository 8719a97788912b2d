import { expect, test } from "bun:test";
import { cpSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { startApp } from "../../src/app.ts";
import { homeAt } from "../../src/home.ts";
import { scratch } from "../support/bus.ts";
import { cleanUp } from "../support/cleanup.ts";
import { rest, until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { say } from "./seats.ts";
import { startWorktree } from "./worktree.ts";

const restore = (from, to) => cpSync(from, to, { recursive: true, filter: (path) => basename(path) !== "worktrees" });

test.each([
  ["moved", renameSync, ["one.txt", "two.txt"]],
  ["restored elsewhere", restore, ["two.txt"]],
])("a seat works in the worktree of its own home, after that was %s", async (_how, carry, merged) => {
  const { bus, repo, thread, view, route, seat } = await startWorktree();
  await say(bus, thread, script({ write: "one.txt", content: "1\n" }));
  const { log } = bus.app;
  await bus.app.stop();
  const home = homeAt(join(scratch(), "new home"));
  carry(bus.home.root, home.root);
  const app = await startApp({ home, env: bus.env, log, flags: { port: 0 } });
  cleanUp(() => app.stop());
  const operator = rest(app.url(), bus.token);
  const path = join(home.worktrees, view.id);
  const answer = await say({ operator }, thread, script({ write: "two.txt", content: "2\n" }, { echo: "cwd" }));
  expect(answer).toBe(`written${path}`);
  expect((await operator.get(`/api/seats/${seat.id}`)).worktree.path).toBe(path);
  await until(() => repo.git("worktree", "list").includes(path));
  await operator.post(`${route}/merge`);
  expect(repo.git("ls-files", "one.txt", "two.txt").split("\n")).toEqual(merged);
});
