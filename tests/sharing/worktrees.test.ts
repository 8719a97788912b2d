import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/bus.ts";
import { until } from "../support/rest.ts";
import { script } from "../support/scripted-agent.ts";
import { checkoutAt, repository } from "./repository.ts";
import { say, startPair } from "./seats.ts";
import { seatInWorktree, startWorktree } from "./worktree.ts";

const byPath = (changes: any) => Object.fromEntries(changes.files.map((file: any) => [file.path, file]));

describe("a worktree", () => {
  test("is where its seat works, on a branch of its own", async () => {
    const { bus, repo, thread, view, work, seat } = await startWorktree();
    const answer = await say(bus, thread, script({ write: "new.txt", content: "new\n" }, { echo: "cwd" }));
    expect(answer).toBe(`written${join(bus.home.worktrees, view.id)}`);
    expect(seat.worktree).toMatchObject({ path: view.path, branch: view.branch });
    expect(work.git("branch", "--show-current")).toBe(`parley/alice-${view.id}`);
    expect(work.read("new.txt")).toBe("new\n");
    expect(repo.git("status", "--porcelain")).toBe("");
  });

  test("keeps the subfolder of a workspace that lies in another worktree", async () => {
    const { bus } = await startPair();
    const repo = repository({ "app/a.txt": "a\n" });
    const linked = checkoutAt(join(scratch(), "linked"));
    repo.git("worktree", "add", "-b", "feature", linked.path);
    const { thread, view, merge } = await seatInWorktree(bus, join(linked.path, "app"));
    expect(await say(bus, thread, script({ save: "b.txt", content: "b\n" }, { echo: "cwd" }))).toBe(
      join(view.path, "app"),
    );
    expect((await merge()).body).toMatchObject({ status: "merged", base: "feature" });
    expect(linked.read("app/b.txt")).toBe("b\n");
    expect(existsSync(join(repo.path, "app/b.txt"))).toBe(false);
  });

  test("is refused where there is nothing to branch from, and nothing is left", async () => {
    const { bus } = await startPair();
    const empty = checkoutAt(scratch());
    empty.git("init", "--quiet");
    const ignoring = repository({ ".gitignore": "build\n", "build/x": "" });
    const cases = {
      "not in a git repository": scratch(),
      "no commit yet": empty.path,
      "is ignored": join(ignoring.path, "build"),
    };
    for (const [why, workspace] of Object.entries(cases)) {
      const seats = `/api/threads/${await bus.thread({ workspace })}/seats`;
      expect((await bus.operator.send("POST", seats, { adapter: "alice", worktree: true })).body.detail).toContain(why);
      expect(await bus.operator.get(seats)).toEqual([]);
    }
    expect(await bus.operator.get("/api/worktrees")).toEqual([]);
  });

  test("takes no option from the name of its base, its seat or its thread", async () => {
    const { bus } = await startPair();
    const repo = repository();
    repo.git("update-ref", "refs/heads/--force", "HEAD");
    repo.git("symbolic-ref", "HEAD", "refs/heads/--force");
    const { work, merge, thread } = await seatInWorktree(bus, repo.path, { handle: "a..b.lock" });
    await bus.operator.patch(`/api/threads/${thread}`, { topic: "--amend $(id)" });
    work.write({ "--cached": "x\n" });
    expect((await merge()).body).toMatchObject({ status: "merged", base: "--force" });
    expect(repo.git("log", "-1", "--format=%s")).toBe("--amend $(id)");
    expect(repo.read("--cached")).toBe("x\n");
  });

  test("is the operator's alone", async () => {
    const { bus, route } = await startWorktree();
    expect((await bus.guest.send("GET", `${route}/changes`)).status).toBe(401);
    expect((await bus.guest.send("POST", `${route}/merge`)).status).toBe(401);
  });
});

describe("its changes", () => {
  test("are what is committed, staged, unstaged and untracked, and nothing that the base gained", async () => {
    const long = Array.from({ length: 30 }, (_, line) => `line ${line}\n`).join("");
    const start = { "a.txt": "one\n", "gone.txt": "x\n", "old.txt": long, link: "file\n", ".gitignore": "*.log\n" };
    const { repo, work, changes } = await startWorktree(repository(start));
    const odd = ['tab\tand "quote"\nline.txt', "日本語 [x]*.txt", ":(top)magic"];
    work.commit({ "committed.txt": "c\n" });
    work.write({ "staged.txt": "s\n" });
    work.git("add", "staged.txt");
    for (const name of ["gone.txt", "old.txt", "link"]) rmSync(join(work.path, name));
    symlinkSync("a.txt", join(work.path, "link"));
    work.write({
      "a.txt": "two\rdiff --git a/x b/x\n",
      "moved.txt": `${long}more\n`,
      "x.log": "",
      "pic.png": new Uint8Array([0, 1]),
    });
    work.write(Object.fromEntries(odd.map((name, at) => [name, `odd ${at}\n`])));
    repo.commit({ "theirs.txt": "t\n" });
    const before = work.state();

    const files = byPath(await changes());
    const plain = ["a.txt", "committed.txt", "gone.txt", "link", "moved.txt", "pic.png", "staged.txt"];
    expect(Object.keys(files).sort()).toEqual([...plain, ...odd].sort());
    expect(files["a.txt"].patch).toBe("@@ -1 +1 @@\n-one\n+two\rdiff --git a/x b/x\n");
    expect(files["gone.txt"]).toMatchObject({ status: "deleted", deletions: 1 });
    expect(files["moved.txt"]).toMatchObject({ status: "renamed", old_path: "old.txt", additions: 1, deletions: 0 });
    expect(files["pic.png"]).toMatchObject({ status: "added", binary: true, patch: "" });
    for (const [at, name] of odd.entries()) expect(files[name].patch).toBe(`@@ -0,0 +1 @@\n+odd ${at}\n`);
    for (const name of [...odd, "moved.txt", "gone.txt", "link"])
      expect((await changes(`?path=${encodeURIComponent(name)}`)).files).toEqual([files[name]]);
    await expect(changes("?path=x.log")).rejects.toThrow("has no changes");
    await expect(changes("?path=../../token")).rejects.toThrow("inside the repository");
    expect(work.state()).toEqual(before);
  });

  test("are bounded, and a file that did not fit can be read alone", async () => {
    const { work, changes } = await startWorktree();
    work.write({ "huge.txt": "a line of some length\n".repeat(100_000) });
    work.write(Object.fromEntries(Array.from({ length: 1100 }, (_, at) => [`many/${at}.txt`, `${at}\n`])));
    const all = await changes();
    expect(all).toMatchObject({ total_files: 1101, additions: 101_100 });
    expect(all.files.length).toBe(1000);
    expect(all.files[0].truncated).toBe(true);
    expect(all.files[1].patch).toBeNull();
    expect(JSON.stringify(all).length).toBeLessThan(1_400_000);
    expect((await changes("?path=many/999.txt")).files[0].patch).toBe("@@ -0,0 +1 @@\n+999\n");
  });
});

describe("unmerged work", () => {
  test("is deleted by Discard, and the seat's next turn starts afresh", async () => {
    const { bus, repo, thread, work, route, view } = await startWorktree();
    await say(bus, thread, script({ save: "bad.txt", content: "bad\n" }, { say: "done" }));
    expect(await bus.operator.post(`${route}/discard`)).toMatchObject({ status: "discarded" });
    expect(existsSync(work.path)).toBe(false);
    expect(repo.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
    expect(repo.git("worktree", "list")).not.toContain(view.id);
    expect(await say(bus, thread, script({ run: "ls" }))).toBe("a.txt\nb.txt");
    expect((await bus.operator.get(route)).status).toBe("open");
  });

  test("is not merged or discarded under a running turn", async () => {
    const { bus, alice, thread, route, merge } = await startWorktree();
    await bus.operator.post(`/api/threads/${thread}/messages`, { content: script({ hang: true }) });
    await until(() => alice.prompts().length);
    expect((await merge()).status).toBe(409);
    expect((await bus.operator.send("POST", `${route}/discard`)).status).toBe(409);
  });

  test("outlives its seat, its thread and a restart, while an empty worktree goes", async () => {
    const { bus, repo, thread, seat, work, merge, view } = await startWorktree();
    const empty = await seatInWorktree(bus, repo.path);
    const purged = await seatInWorktree(bus, repo.path);
    work.write({ "draft.txt": "draft\n" });
    purged.work.commit({ "kept.txt": "kept\n" });
    await bus.operator.delete(`/api/seats/${seat.id}`);
    await bus.operator.delete(`/api/seats/${empty.seat.id}`);
    for (const id of [thread, purged.thread]) {
      await bus.operator.delete(`/api/threads/${id}`);
      await bus.operator.post(`/api/threads/${id}/purge`);
    }
    await bus.restart();
    expect(await bus.operator.get("/api/worktrees")).toMatchObject([
      { id: purged.view.id, has_seat: false, thread_topic: "Mend the parser" },
      { id: view.id, has_seat: false },
    ]);
    expect(existsSync(empty.work.path)).toBe(false);
    await Promise.all([merge(), purged.merge()]);
    expect([repo.read("draft.txt"), repo.read("kept.txt")]).toEqual(["draft\n", "kept\n"]);
    expect(readdirSync(bus.home.worktrees)).toEqual([]);
  });

  test("is kept when its seat goes, even if git ignores it", async () => {
    const { bus, seat, work } = await startWorktree(repository({ ".gitignore": "*.log\n" }));
    work.write({ "findings.log": "found\n" });
    await bus.operator.delete(`/api/seats/${seat.id}`);
    await bus.restart();
    expect(work.read("findings.log")).toBe("found\n");
  });

  test("is kept when its seat goes, even if git was told to overlook it", async () => {
    const { bus, seat, work } = await startWorktree();
    work.git("update-index", "--assume-unchanged", "a.txt");
    work.write({ "a.txt": "edited\n" });
    await bus.operator.delete(`/api/seats/${seat.id}`);
    await bus.restart();
    expect(work.read("a.txt")).toBe("edited\n");
  });

  test("of a worktree made from another merges to the base once that one has", async () => {
    const { bus, repo, work, merge } = await startWorktree();
    work.commit({ "outer.txt": "outer\n" });
    const inner = await seatInWorktree(bus, work.path);
    inner.work.write({ "inner.txt": "inner\n" });
    await merge();
    expect((await inner.merge()).body).toMatchObject({ status: "merged", base: "main" });
    expect(["outer.txt", "inner.txt"].map(repo.read)).toEqual(["outer\n", "inner\n"]);
  });

  test("comes back from its branch when someone has deleted the folder", async () => {
    const { work, changes } = await startWorktree();
    work.commit({ "kept.txt": "kept\n" });
    rmSync(work.path, { recursive: true });
    expect(Object.keys(byPath(await changes()))).toEqual(["kept.txt"]);
  });
});
