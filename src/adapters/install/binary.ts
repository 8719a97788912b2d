import { chmod, mkdir, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, ParleyError, toParleyError } from "../../errors.ts";
import type { Plan } from "../distribution.ts";
import { download, shownUrl } from "../download.ts";
import { entriesOf, formatOf } from "./archive.ts";
import type { Fetched, Job } from "./job.ts";
import { RAISE_LIMIT, unpack } from "./unpack.ts";

type BinaryPlan = Extract<Plan, { channel: "binary" }>;

/** A script, or a program for Linux, Windows or macOS. */
const PROGRAM = /^(#!|\x7fELF|MZ|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba[\xbe\xbf])/;

const failed = (detail: string): ParleyError => new ParleyError("UPSTREAM_FAILED", detail);

async function save({ origin, sha256 }: BinaryPlan, path: string, { signal, limit, report }: Job): Promise<void> {
  const hash = new Bun.CryptoHasher("sha256");
  const onProgress = (bytes: number, total: number | undefined): void => report({ step: "downloading", bytes, total });
  async function* hashed(): AsyncGenerator<Uint8Array> {
    for await (const chunk of download(origin, { signal, limit, advice: RAISE_LIMIT, verbatim: true, onProgress })) {
      hash.update(chunk);
      yield chunk;
    }
  }
  await writeFile(path, hashed());
  const actual = hash.digest("hex");
  if (!sha256 || actual === sha256) return;
  throw failed(
    `The sha256 checksum of ${shownUrl(origin)} is ${actual}, not ${sha256}. Nothing was unpacked. Try again, or correct the distribution.`,
  );
}

export async function installBinary(plan: BinaryPlan, job: Job): Promise<Fetched> {
  const file = `${job.folder}.download`;
  const program = join(job.folder, plan.cmd);
  await save(plan, file, job);
  const start = Buffer.from(await Bun.file(file).slice(0, 512).bytes()).toString("latin1");
  const format = formatOf(start);

  if (format) {
    await unpack(entriesOf(file, format), job).catch((error: unknown) => {
      if (toParleyError(error).code !== "INTERNAL") throw error;
      const why = messageOf(error).replace(/\.$/, "");
      throw failed(`${shownUrl(plan.origin)} could not be unpacked as a ${format} archive: ${why}.`);
    });
    await rm(file);
  } else if (PROGRAM.test(start)) {
    await mkdir(dirname(program), { recursive: true });
    await rename(file, program);
  } else {
    throw failed(`${shownUrl(plan.origin)} is not a tar.gz, tar.bz2 or zip archive, or a program. Check the address.`);
  }

  if (!(await stat(program).catch(() => undefined))?.isFile()) {
    const top = (await readdir(job.folder)).slice(0, 12).join(", ") || "nothing";
    throw failed(`The archive has no file ${plan.cmd}; at its top it holds ${top}. Correct "cmd" in the distribution.`);
  }
  await chmod(program, 0o755);
  return { program: plan.cmd };
}
