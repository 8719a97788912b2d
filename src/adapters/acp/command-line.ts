import { win32 } from "node:path";

export interface CommandLine {
  cmd: string[];
  /** The arguments are already quoted, and must reach the program as they are. */
  windowsVerbatimArguments: boolean;
}

const escapeForCmd = (text: string): string => text.replace(/[()[\]%!^"`<>&|;, *?]/g, "^$&");

/** Quotes as the C runtime reads it: backslashes are doubled only before a quote. */
const quote = (argument: string): string => `"${argument.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\+)$/, "$1$1")}"`;

/** Windows starts a `.cmd`, `.bat` or `.ps1` launcher only through its interpreter. */
export function commandLine(
  command: string[],
  env: Record<string, string | undefined>,
  platform: string = process.platform,
): CommandLine {
  const [program = "", ...args] = command;
  const extension = platform === "win32" ? win32.extname(program).toLowerCase() : "";
  // By full path, since Windows would look in the working folder first, and that is someone's repository.
  const system = win32.join(env.SystemRoot ?? env.SYSTEMROOT ?? "C:\\Windows", "System32");
  if (extension === ".ps1") {
    const powershell = win32.join(system, "WindowsPowerShell", "v1.0", "powershell.exe");
    const cmd = [powershell, "-NoLogo", "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", ...command];
    return { cmd, windowsVerbatimArguments: false };
  }
  if (extension !== ".cmd" && extension !== ".bat") return { cmd: command, windowsVerbatimArguments: false };
  if (command.some((word) => /[\r\n]/.test(word)))
    throw new Error("cmd.exe cannot pass on a line break in an argument");
  // cmd.exe reads the arguments twice: here, and where the launcher passes them on with %*.
  const words = [escapeForCmd(program), ...args.map((argument) => escapeForCmd(escapeForCmd(quote(argument))))];
  const cmd = [win32.join(system, "cmd.exe"), "/d", "/v:off", "/s", "/c", `"${words.join(" ")}"`];
  return { cmd, windowsVerbatimArguments: true };
}
