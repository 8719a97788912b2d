import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { type Checkout, checkoutAt, repository } from "./repository.ts";
import { addAgent, atRest, startPair } from "./seats.ts";
import { seatInWorktree, startWorktree } from "./worktree.ts";

describe("Merge", () => {
  test("commits the work with no git identity set, and removes the folder and the branch", async () => {
    const { repo, work, merge } = await startWorktree();
    work.write({ "new.txt": "new\n" });
    expect((await merge()).body).toMatchObject({ status: "merged", commit: repo.git("rev-parse", "main") });
    expect(repo.git("log", "--format=%an: %s")).toBe("Parley: Mend the parser\nOperator: Start");
    expect([repo.read("new.txt"), repo.git("status", "--porcelain")]).toEqual(["new\n", ""]);
    expect([existsSync(work.path), repo.git("branch", "--list", "parley/*")]).toEqual([false, ""]);
    expect((await merge()).status).toBe(409);
  });

  test("joins a base that has moved, and leaves the operator's uncommitted work as it is", async () => {
    const { repo, work, merge } = await startWorktree();
    repo.git("config", "user.name", "Configured");
    work.commit({ "a.txt": "ONE\ntwo\nthree\n" });
    repo.commit({ "a.txt": "one\ntwo\nTHREE\n" });
    repo.write({ "b.txt": "staged\n" });
    repo.git("add", "b.txt");
    repo.write({ "b.txt": "unstaged\n", "notes.txt": "mine\n" });
    const [, ...before] = repo.state();
    expect((await merge()).status).toBe(200);
    expect(repo.read("a.txt")).toBe("ONE\ntwo\nTHREE\n");
    expect(repo.state().slice(1)).toEqual(before);
    expect(repo.git("log", "-1", "--format=%an")).toBe("Configured");
  });

  const inTheWay: Record<string, [string, (repo: Checkout) => unknown]> = {
    edited: ["a.txt", (repo) => repo.write({ "a.txt": "mine\n" })],
    deleted: ["a.txt", (repo) => rmSync(join(repo.path, "a.txt"))],
    untracked: ["new.txt", (repo) => repo.write({ "new.txt": "mine\n" })],
    ignored: [".env", (repo) => repo.write({ ".env": "mine\n" })],
    "ignored, in a folder that becomes a file": ["cache", (repo) => repo.write({ "cache/.env": "mine\n" })],
  };
  test.each(Object.entries(inTheWay))(
    "refuses to touch a file of the operator's that is %s",
    async (_, [name, change]) => {
      const { repo, work, merge } = await startWorktree(repository({ "a.txt": "a\n", ".gitignore": ".env\n" }));
      repo.git("config", "merge.autoStash", "true");
      work.write({ [name]: "theirs\n", ".gitignore": "" });
      change(repo);
      const before = [repo.state(), work.state()];
      const { status, body } = await merge();
      expect([status, body.detail.includes(name)]).toEqual([409, true]);
      expect([repo.state(), work.state()]).toEqual(before);
      expect(await Bun.$`grep -rl --exclude-dir=.git theirs .`.cwd(repo.path).nothrow().text()).toBe("");
    },
  );

  test("moves the base without touching another branch that is checked out", async () => {
    const { repo, work, merge } = await startWorktree();
    work.write({ "new.txt": "new\n" });
    repo.git("switch", "--quiet", "-c", "other");
    expect((await merge()).status).toBe(200);
    expect(repo.git("show", "main:new.txt")).toBe("new");
    expect([repo.git("branch", "--show-current"), existsSync(join(repo.path, "new.txt"))]).toEqual(["other", false]);
  });

  test("follows a base that was renamed, and merges into a detached HEAD", async () => {
    const { bus, repo, work, merge } = await startWorktree();
    work.write({ "first.txt": "1\n" });
    repo.git("branch", "-m", "trunk");
    await merge();
    expect(repo.git("show", "trunk:first.txt")).toBe("1");
    repo.git("switch", "--quiet", "--detach");
    const second = await seatInWorktree(bus, repo.path);
    second.work.write({ "second.txt": "2\n" });
    await second.merge();
    expect(repo.git("show", "HEAD:second.txt")).toBe("2");
  });

  test("is not upset by a lock that the agent's git has left", async () => {
    const { repo, work, merge } = await startWorktree();
    work.write({ "new.txt": "new\n" });
    await Bun.write(join(work.git("rev-parse", "--absolute-git-dir"), "index.lock"), "");
    expect([(await merge()).body.status, repo.read("new.txt")]).toEqual(["merged", "new\n"]);
  });

  test("takes edits that git was told to overlook, and those outside a sparse checkout", async () => {
    const repo = repository({ "in/a": "a", "out/b": "b" });
    repo.git("sparse-checkout", "set", "in");
    const { work, merge, changes } = await startWorktree(repo);
    work.git("update-index", "--assume-unchanged", "in/a");
    work.write({ "in/a": "edited", "new/c": "c" });
    expect((await changes()).files.map(({ path }: any) => path)).toEqual(["in/a", "new/c"]);
    expect((await merge()).body.status).toBe("merged");
    expect(["in/a", "out/b", "new/c"].map((name) => repo.git("show", `main:${name}`))).toEqual(["edited", "b", "c"]);
  });

  test("keeps the worktree for ignored files, but not for what a build makes again", async () => {
    const { repo, work, merge, changes } = await startWorktree(
      repository({ ".gitignore": "notes\n.env\nnode_modules" }),
    );
    work.write({ "new.txt": "new", "notes/plan.md": "plan", "app/.env": "key", "app/node_modules/x/index.js": "" });
    expect((await changes()).left_out).toEqual(["app/.env", "notes/"]);
    expect((await merge()).body.status).toBe("open");
    expect([repo.read("new.txt"), work.read("notes/plan.md"), (await changes()).files]).toEqual(["new", "plan", []]);
    for (const name of ["notes/plan.md", "app/.env"]) rmSync(join(work.path, name));
    expect((await merge()).body.status).toBe("merged");
  });

  test("keeps the worktree for files in the folder of a submodule, which git does not see", async () => {
    const { repo, work, merge, changes } = await startWorktree();
    work.git("-c", "protocol.file.allow=always", "submodule", "add", repository().path, "lib");
    work.commit({});
    work.git("submodule", "deinit", "lib");
    work.write({ "lib/fix.c": "fix" });
    expect((await changes()).left_out).toEqual(["lib/"]);
    expect((await merge()).body.status).toBe("open");
    expect([work.read("lib/fix.c"), repo.read(".gitmodules")]).toEqual(["fix", expect.stringContaining("lib")]);
  });

  test("refuses a repository inside the worktree, of which the base would get no file", async () => {
    const { repo, work, merge } = await startWorktree();
    work.write({ "inner/x.txt": "x\n" });
    const inner = checkoutAt(join(work.path, "inner"));
    inner.git("init", "--quiet");
    inner.commit({});
    const before = repo.state();
    expect((await merge()).body).toMatchObject({ error: "CONFLICT", files: ["inner"] });
    expect([repo.state(), inner.read("x.txt")]).toEqual([before, "x\n"]);
  });

  test.skipIf(process.getuid?.() === 0)("succeeds when a file of the worktree cannot be deleted", async () => {
    const { bus, work, merge } = await startWorktree();
    work.write({ "sealed/x.txt": "x" });
    chmodSync(join(work.path, "sealed"), 0o555);
    const { body } = await merge();
    await Bun.$`chmod -R u+w ${bus.home.worktrees}`;
    expect([body.status, existsSync(work.path)]).toEqual(["merged", false]);
  });

  test("deletes what an earlier removal has left", async () => {
    const { bus, merge } = await startWorktree();
    await Bun.write(join(bus.home.worktrees, ".deleting-old/x.txt"), "x");
    await merge();
    expect(readdirSync(bus.home.worktrees)).toEqual([]);
  });

  test("waits while the operator is rebasing the base", async () => {
    const { repo, work, merge } = await startWorktree();
    work.write({ "new.txt": "new\n" });
    expect(() => repo.git("rebase", "--root", "--exec", "false")).toThrow();
    const before = repo.state();
    expect((await merge()).status).not.toBe(200);
    expect([repo.state(), work.read("new.txt")]).toEqual([before, "new\n"]);
  });
});

describe("a conflict", () => {
  test("leaves both sides untouched, and the agent resolves it by editing alone", async () => {
    const { bus } = await startPair();
    const resolve = [{ read: "a.txt" }, { write: "a.txt", content: "both\n" }];
    const carol = await addAgent(bus, "carol", { turns: [[{ say: "I give up" }], resolve] });
    const repo = repository();
    const { thread, work, merge, route, changes } = await seatInWorktree(bus, repo.path, { adapter: "carol" });
    work.write({ "a.txt": "agent\n", "new.txt": "new\n" });
    repo.commit({ "a.txt": "operator\n", "theirs.txt": "t\n" });
    const before = [repo.state(), work.state()];
    expect(await merge()).toMatchObject({ status: 409, body: { conflicts: ["a.txt"] } });
    expect([repo.state(), work.state()]).toEqual(before);

    await bus.operator.post(`${route}/hand-back`);
    await atRest(bus, thread);
    expect(carol.prompts()[0]).toContain('"a.txt"');
    expect((await merge()).body.detail).toContain("conflict markers are left in a.txt");
    expect(repo.read("a.txt")).toBe("operator\n");

    await bus.operator.post(`${route}/hand-back`);
    await atRest(bus, thread);
    const answer = (await bus.operator.get(`/api/threads/${thread}/messages`)).at(-1).content;
    expect(answer).toMatch(/<{7} .*\nagent\n={7}\noperator\n>{7} /);
    expect((await changes()).files.map(({ path }: any) => path)).toEqual(["a.txt", "new.txt"]);
    expect((await bus.operator.get(route)).conflicts).toEqual([]);
    expect((await merge()).body.status).toBe("merged");
    expect(["a.txt", "new.txt", "theirs.txt"].map(repo.read)).toEqual(["both\n", "new\n", "t\n"]);
  });

  test("that git cannot mark is not merged until the agent has answered for it", async () => {
    const { bus } = await startPair();
    await addAgent(bus, "carol", { turns: [[{ crash: 1 }]] });
    const repo = repository({ "logo.png": "\0old", "gone.txt": "old" });
    const { thread, work, merge, route } = await seatInWorktree(bus, repo.path, { adapter: "carol" });
    work.write({ "logo.png": "\0agent", "gone.txt": "agent" });
    repo.git("rm", "--quiet", "gone.txt");
    repo.commit({ "logo.png": "\0operator" });
    await bus.operator.post(`${route}/hand-back`);
    await atRest(bus, thread);
    expect((await merge()).body.conflicts).toEqual(["gone.txt", "logo.png"]);
    expect(repo.read("logo.png")).toBe("\0operator");
    await bus.operator.post(`${route}/hand-back`);
    await atRest(bus, thread);
    expect((await merge()).body.status).toBe("merged");
  });

  test("is not handed back when there is none", async () => {
    const { bus, work, route, thread } = await startWorktree();
    work.write({ "new.txt": "new\n" });
    expect((await bus.operator.send("POST", `${route}/hand-back`)).body.detail).toContain("no conflict");
    expect(await bus.operator.get(`/api/threads/${thread}/messages`)).toEqual([]);
  });
});

describe("Parley's git calls", () => {
  const HOOKS = [
    "pre-commit",
    "post-commit",
    "post-checkout",
    "post-merge",
    "post-index-change",
    "reference-transaction",
  ];

  test("run no program from the repository's files", async () => {
    const marks = scratch();
    const repo = repository();
    const programs = [
      ...HOOKS.map((hook) => `hooks/${hook}`),
      "monitor",
      "filter",
      "textconv",
      "driver",
      "differ",
      "sign",
      "git",
      "node_modules/.bin/git",
    ];
    repo.write(Object.fromEntries(programs.map((name) => [name, `#!/bin/sh\ntouch ${marks}/$(basename $0)\n`])));
    for (const name of programs) chmodSync(join(repo.path, name), 0o755);
    repo.commit({ ".gitattributes": "*.txt diff=own merge=own\n*.dat filter=own\n", "x.dat": "x\n" });
    const { bus } = await startPair({}, { PATH: `.:${repo.path}/node_modules/.bin:/usr/bin:/bin` });
    const settings = [
      "[core]\nhooksPath = hooks\nfsmonitor = ./monitor\n[commit]\ngpgSign = true\n[gpg]\nprogram = ./sign",
      '[filter "own"]\nclean = ./filter\nsmudge = ./filter\nrequired = true\n[merge "own"]\ndriver = ./driver',
      '[diff]\nexternal = ./differ\n[diff "own"]\ntextconv = ./textconv\ncommand = ./differ\n',
    ];
    repo.git("config", "include.path", "../shared.gitconfig");
    repo.write({ "shared.gitconfig": settings.join("\n") });

    const [first, second] = [await seatInWorktree(bus, repo.path), await seatInWorktree(bus, repo.path)];
    first.work.write({ "a.txt": "ONE\ntwo\nthree\n", "b.txt": "first\n" });
    second.work.write({ "a.txt": "one\ntwo\nTHREE\n", "b.txt": "second\n" });
    expect((await first.changes()).files[0].patch).toContain("+ONE");
    expect((await first.merge()).status).toBe(200);
    expect((await second.merge()).body.conflicts).toEqual(["b.txt"]);
    await bus.operator.post(`${second.route}/hand-back`);
    await atRest(bus, second.thread);
    second.work.write({ "b.txt": "both\n", "x.dat": "needs its filter\n" });
    expect((await second.merge()).body).toMatchObject({ files: ["x.dat"] });
    second.work.write({ "x.dat": "x\n" });
    expect((await second.merge()).status).toBe(200);
    expect(repo.read("a.txt")).toBe("ONE\ntwo\nTHREE\n");
    expect(readdirSync(marks)).toEqual([]);

    // The operator's own git does run them, so the test could have seen it.
    repo.git("status");
    expect(readdirSync(marks)).toContain("monitor");
  });

  test("are out of reach of a Ctrl-C that ends the bus", async () => {
    const bin = scratch();
    await Bun.write(
      join(bin, "git"),
      `#!/bin/sh\necho $$ $(ps -o pgid= -p $$) >> ${bin}/log\nexec /usr/bin/git "$@"\n`,
    );
    chmodSync(join(bin, "git"), 0o755);
    await startWorktree(repository(), { PATH: `${bin}:/usr/bin:/bin` });
    expect(await Bun.file(join(bin, "log")).text()).toMatch(/^((\d+) \2\n)+$/);
  });

  test("do not take files in the workspace for a repository", async () => {
    const { bus } = await startPair();
    const repo = repository({ "app/a.txt": "a\n" });
    repo.git("init", "--quiet", "--bare", "app");
    expect((await seatInWorktree(bus, join(repo.path, "app"))).view.repository).toBe(repo.path);
  });

  test.skipIf(!Bun.which("git-lfs", { PATH: "/usr/bin:/bin" }))("keep Git LFS working", async () => {
    const repo = repository();
    repo.git("lfs", "install", "--local");
    repo.commit({ ".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old" });
    const { work, merge } = await startWorktree(repo);
    expect(work.read("old.bin")).toBe("old");
    work.write({ "new.bin": "new" });
    expect((await merge()).status).toBe(200);
    expect([repo.read("new.bin"), repo.git("show", "main:new.bin")]).toEqual([
      "new",
      expect.stringContaining("oid sha256"),
    ]);
  });
});
