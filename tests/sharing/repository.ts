import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "../support/bus.ts";

export type Checkout = ReturnType<typeof checkoutAt>;
export type Files = Record<string, string | Uint8Array>;

const IDENTITY = ["-c", "user.name=Operator", "-c", "user.email=operator@example.com"];

/** A folder as a person works in it. The repository itself is given no identity. */
export function checkoutAt(path: string) {
  function git(...args: string[]): string {
    const env = { PATH: "/usr/bin:/bin", HOME: "/nonexistent" };
    const { exitCode, stdout, stderr } = Bun.spawnSync(["git", ...IDENTITY, ...args], { cwd: path, env });
    if (exitCode !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}${stdout}`);
    return stdout.toString().trimEnd();
  }

  function write(files: Files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), content);
    }
  }

  return {
    path,
    git,
    write,
    read: (name: string) => readFileSync(join(path, name), "utf8"),
    commit(files: Files, message = "Change") {
      write(files);
      git("add", "--all");
      git("commit", "--quiet", "-m", message);
    },
    /** All that a refused merge must leave alone. */
    state: () => [git("for-each-ref"), git("status", "--porcelain"), git("diff"), git("diff", "--cached")],
  };
}

export function repository(files: Files = { "a.txt": "one\ntwo\nthree\n", "b.txt": "b\n" }): Checkout {
  const checkout = checkoutAt(scratch());
  checkout.git("init", "--quiet", "--initial-branch=main");
  checkout.commit(files, "Start");
  return checkout;
}
