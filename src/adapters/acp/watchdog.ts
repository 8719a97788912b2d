/**
 * Set to a value of its own for each agent, so that its descendants can be found after their parent has gone. It starts
 * with the bus's pid, by which the command line knows not to act as that bus's operator.
 */
export const MARK_VARIABLE = "PARLEY_AGENT_RUN";

/**
 * Blocks on a pipe from the bus, and ends an agent's family when that pipe closes. So one piece of code stops an
 * agent in the ordinary way and after the bus was killed. The family is the agent's process group, whatever
 * carries its mark (Linux only), and all their descendants.
 */
const SCRIPT = String.raw`
group=$1 mark=$2 family= spare=
trap '' HUP INT TERM
processes() {
  if [ -r /proc/self/stat ]; then cat /proc/[0-9]*/stat | sed 's/ (.*) / /'; else ps -Ao pid= -o stat= -o ppid= -o pgid=; fi
}
look() {
  family=$(processes | awk -v group="$group" -v spare="$spare" -v known="$family $(grep -lF "$mark" /proc/[0-9]*/environ | cut -d/ -f3 | tr '\n' ' ')" '
    $2 !~ /^Z/ { if (!spare) parent[$1] = $3; if ($4 == group || !spare && index(" " known " ", " " $1 " ")) found[$1] = 1 }
    END {
      do { more = 0; for (pid in parent) if (!(pid in found) && (parent[pid] in found)) found[pid] = more = 1 } while (more)
      for (pid in found) printf "%s ", pid
    }')
}
while read -r order; do
  if [ "$order" = spare ]; then spare=1; else look; echo; fi
done
look
kill -TERM $family || kill -TERM "-$group"
for pause in 0.02 0.08 0.2 0.4 0.8; do
  [ -n "$family" ] || break
  sleep $pause
  look
done
kill -KILL $family "-$group"
for pause in 0.02 0.1 0.3; do
  [ -n "$family" ] || break
  sleep $pause
  look
  kill -KILL $family
done
`;

export interface Watchdog {
  /** Notes the descendants now, while they can still be traced to the agent. */
  noteFamily(): Promise<void>;
  /** From now on only its process group counts. */
  spareOutsiders(): void;
  /** SIGTERM, then SIGKILL for those left after 1.5 s. */
  endFamily(): Promise<void>;
}

function watchOnWindows(agent: Bun.Subprocess): Watchdog {
  return {
    noteFamily: async () => {},
    spareOutsiders() {},
    async endFamily() {
      if (agent.exitCode !== null) return;
      await Bun.spawn(["taskkill", "/pid", String(agent.pid), "/t", "/f"], { stdout: "ignore", stderr: "ignore" })
        .exited;
    },
  };
}

/** `agent` must lead a process group. */
export function watch(agent: Bun.Subprocess, mark: string, path = ""): Watchdog {
  if (process.platform === "win32") return watchOnWindows(agent);
  // Its name leaves out "parley", so that killing the bus by name does not take the watchdog too.
  const shell = Bun.spawn(["/bin/sh", "-c", SCRIPT, "acp-watchdog", String(agent.pid), `${MARK_VARIABLE}=${mark}`], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${path}`, LC_ALL: "C" },
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  return {
    async noteFamily() {
      shell.stdin.write("\n");
      await shell.stdin.flush();
      await shell.stdout.getReader().read();
    },
    spareOutsiders: () => void shell.stdin.write("spare\n"),
    async endFamily() {
      await shell.stdin.end();
      await shell.exited;
    },
  };
}
