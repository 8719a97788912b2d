import { statSync } from "node:fs";
import { messageOf } from "../../errors.ts";
import { newId } from "../../ids.ts";
import type { Launch } from "../launch.ts";
import { commandLine } from "./command-line.ts";
import { AgentFailure, type Evidence } from "./failure.ts";
import { createTail, maskSecrets } from "./tail.ts";
import { MARK_VARIABLE, watch } from "./watchdog.ts";

const STDIN_GRACE_MS = 1000;

/** Waits until `work` has ended in any way, but for no longer than `ms`. */
export async function within(ms: number, work: Promise<unknown>): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<unknown>();
  const timer = setTimeout(resolve, ms);
  work.then(resolve, resolve);
  await promise;
  clearTimeout(timer);
}

function spawn(launch: Launch, cwd: string, mark: string): Bun.Subprocess<"pipe", "pipe", "pipe"> {
  try {
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`its folder ${cwd} does not exist`);
    return Bun.spawn({
      ...commandLine(launch.command, launch.env),
      cwd,
      env: { ...launch.env, PWD: cwd, [MARK_VARIABLE]: mark },
      stdio: ["pipe", "pipe", "pipe"],
      // On Windows a child that is not detached ends with its parent.
      detached: process.platform !== "win32",
      windowsHide: true,
    });
  } catch (error) {
    const reason = maskSecrets(messageOf(error), launch.secrets);
    throw new AgentFailure("cannot_launch", launch.adapterId, `cannot be launched: ${reason}`);
  }
}

/** An agent's program, which takes its descendants with it when it ends. */
export function startProcess(launch: Launch, cwd: string) {
  const mark = `${process.pid}.${newId(20)}`;
  const child = spawn(launch, cwd, mark);
  const watchdog = watch(child, mark, launch.env.PATH);
  const stderr = createTail(launch.secrets);
  const ignored = createTail(launch.secrets);
  let stopping: Promise<void> | undefined;

  async function keepStderr(): Promise<void> {
    const decoder = new TextDecoder();
    for await (const chunk of child.stderr) stderr.add(decoder.decode(chunk, { stream: true }));
  }
  const exitedAndRead = Promise.allSettled([child.exited, keepStderr()]);

  async function stopInSteps(): Promise<void> {
    if (child.exitCode === null && child.signalCode === null) {
      await within(STDIN_GRACE_MS, watchdog.noteFamily());
      await within(STDIN_GRACE_MS, Promise.all([child.stdin.end(), child.exited]));
    }
    await Promise.allSettled([watchdog.endFamily()]);
    child.kill("SIGKILL");
    await child.exited;
  }

  function stop(): Promise<void> {
    stopping ??= stopInSteps();
    return stopping;
  }

  return {
    stdout: child.stdout,
    stderr,
    ignored,
    stop,
    spareOutsiders: watchdog.spareOutsiders,
    /** The program and its descendants have gone. */
    gone: child.exited.then(stop),
    async write(text: string): Promise<void> {
      await child.stdin.write(text);
      await child.stdin.flush();
    },
    /** Gives a program that has hung up a moment to leave its exit code and last words. */
    settle: (): Promise<void> => within(2000, exitedAndRead),
    evidence: (): Evidence => ({
      exitCode: child.exitCode,
      signal: child.signalCode?.toString() ?? null,
      stderr: stderr.text(),
      stdout: ignored.text(),
    }),
  };
}
