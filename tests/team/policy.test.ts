import { expect, test } from "bun:test";
import { linkSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import * as fc from "fast-check";
import { homeAt } from "../../src/home.ts";
import { judge } from "../../src/team/policy.ts";
import { scratch } from "../support/bus.ts";

function setUp() {
  const root = scratch();
  const workspace = join(root, "work");
  const home = homeAt(join(root, "home"));
  const files = "work/src/a.ts work/.git/config work/settings/x work-2/b outside/deep/secret home/token";
  for (const file of `${files} home/skills/s/SKILL.md home/uploads/u.png home/worktrees/w1/c home/worktrees/w2/c`.split(
    " ",
  )) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), "");
  }
  const links = {
    out: "../outside/deep",
    in: "src",
    repo: ".git",
    dangling: "../outside/new",
    loop: "loop",
    parley: "../home",
    ".claude": "settings",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, name));
  symlinkSync(workspace, join(root, "alias"));
  linkSync(join(root, "work-2/b"), join(workspace, "hard"));
  const verdict = (policy, kind, paths, folder: string | null = workspace) =>
    judge({ kind, paths }, { policy, workspace: folder, home });
  return { root, workspace, home, verdict };
}

test("each policy allows what the manual says", () => {
  const { root, verdict } = setUp();
  // workspace, ask, read-only, allow
  const table = [
    ["read", ["src/a.ts"], "allow ask allow allow"],
    ["search", ["."], "allow ask allow allow"],
    ["edit", ["src/new/b.ts"], "allow ask reject allow"],
    ["edit", [`${root}/alias/in/a.ts`], "allow ask reject allow"],
    ["edit", [".gitignore", "..x", "app/[id]/{a}.ts", "routes/$id.tsx"], "allow ask reject allow"],
    ["delete", ["src/a.ts"], "allow ask reject allow"],
    ["move", ["src/a.ts", "b.ts"], "allow ask reject allow"],
    ["move", ["src/a.ts", "../b.ts"], "ask ask reject allow"],
    ["move", ["src/a.ts"], "ask ask reject allow"],
    ["delete", ["src"], "ask ask reject allow"],
    ["edit", ["hard"], "ask ask reject allow"],
    ["execute", ["src/a.ts"], "ask ask reject allow"],
    ["fetch", [], "ask ask reject allow"],
    ["read", [], "ask ask reject allow"],
    ["edit", [], "ask ask reject allow"],
    ["read", ["src/a.ts", "../outside/deep/secret"], "ask ask reject allow"],
    ["read", [`${root}/home/skills/s/SKILL.md`, `${root}/home/uploads/u.png`], "allow ask allow allow"],
    ["edit", [`${root}/home/skills/s/SKILL.md`], "ask ask reject ask"],
    ["read", [`${root}/home/token`], "ask ask reject ask"],
    ["read", [`${root}/HOME/token`], "ask ask reject ask"],
    ["read", ["parley/skills/../token"], "ask ask reject ask"],
  ] as const;
  for (const [kind, paths, expected] of table) {
    const verdicts = ["workspace", "ask", "read-only", "allow"].map((policy) => verdict(policy, kind, paths));
    expect([kind, paths, verdicts.join(" ")]).toEqual([kind, paths, expected]);
  }
});

test.each([
  "../work-2/b",
  "../WORK/src/a.ts",
  "out/secret",
  "out/../x",
  "in/../../outside/x",
  "missing/../out/secret",
  "dangling",
  "loop/x",
  ".git/hooks/pre-commit",
  ".GIT/config",
  ".git./config",
  ".g\u200cit/config",
  "src/.git",
  "repo/config",
  ".claude/settings.json",
  "src/.Codex/config.toml",
  ".mcp.json",
  ".github/hooks/a.json",
  "~/x",
  "$HOME/x",
  "{..,src}/x",
  "file:///etc/passwd",
  "a\0b",
  "",
])("%j is not inside the workspace", (path) => {
  const { verdict } = setUp();
  expect([verdict("workspace", "edit", [path]), verdict("workspace", "read", [path])]).toEqual(["ask", "ask"]);
});

test("of Parley's home, a seat has only its own worktree", () => {
  const { root, home, verdict } = setUp();
  const own = join(home.worktrees, "w1");
  expect(verdict("workspace", "edit", ["c"], own)).toBe("allow");
  for (const path of ["../w2/c", ".git", "../../token"]) expect(verdict("workspace", "edit", [path], own)).toBe("ask");
  expect(verdict("workspace", "read", ["work/src/a.ts"], root)).toBe("allow");
  for (const path of ["home/token", ".", "home/worktrees/w1/c"])
    expect(verdict("workspace", "search", [path], root)).toBe("ask");
  expect(verdict("workspace", "read", ["token"], home.root)).toBe("ask");
});

test("no path on another machine is inside the workspace", () => {
  expect(setUp().verdict("workspace", "read", ["src/a.ts"], null)).toBe("ask");
});

test("a write that is allowed lands in the workspace, whichever way the path is read", () => {
  const { workspace, verdict } = setUp();
  const name = fc.constantFrom(..."src in out repo parley dangling work outside .git .. .. . new".split(" "));
  let written = 0;
  const property = fc.property(fc.array(name, { minLength: 1, maxLength: 4 }), (names) => {
    const path = names.join("/");
    if (verdict("workspace", "edit", [`${path}/file`]) !== "allow") return;
    for (const folder of [`${workspace}/${path}`, resolve(workspace, path)]) {
      // The shell has the system resolve the path, which Node's functions would tidy first.
      const landed = Bun.spawnSync(["sh", "-c", 'cd -P "$0" && pwd -P', folder]).stdout.toString().trim();
      if (!landed) continue;
      expect(relative(workspace, realpathSync(landed))).not.toMatch(/^\.\.|\.git/);
      written++;
    }
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
  expect(written).toBeGreaterThan(50);
});
