import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { ParleyError } from "../errors.ts";
import type { Home } from "../home.ts";
import { newId } from "../ids.ts";
import { parse, text } from "../input.ts";
import { LIMITS, tooLarge } from "../limits.ts";
import type { Attachment } from "../store/schema/bus.ts";
import { tidy } from "./names.ts";

export const UPLOADS_PATH = "/static/uploads/";

/** The formats that models take and that cannot carry a script. Anything else is stored as a plain file. */
const IMAGE_TYPES: Record<string, { mimeType: string; start: RegExp }> = {
  png: { mimeType: "image/png", start: /^89504e470d0a1a0a/ },
  jpg: { mimeType: "image/jpeg", start: /^ffd8ff/ },
  gif: { mimeType: "image/gif", start: /^47494638/ },
  webp: { mimeType: "image/webp", start: /^52494646.{8}57454250/ },
};

const STORED_NAME = /^[0-9a-f]{32}\.(png|jpg|gif|webp|bin)$/;

const optional = v.optional(v.string());
const Given = v.object({
  attachment: v.object({
    type: optional,
    name: v.optional(text(255)),
    data: optional,
    base64: optional,
    data_url: optional,
    url: optional,
    src: optional,
    path: optional,
  }),
});

/** An attachment that has passed its checks. `bytes` is set while it has yet to be stored. */
export interface Draft {
  attachment: Attachment;
  bytes?: Uint8Array;
}

export interface Image {
  data: string;
  mimeType: string;
}

export type Attachments = ReturnType<typeof createAttachments>;

const invalid = (detail: string): ParleyError => new ParleyError("INVALID_ARGUMENT", detail, { field: "attachments" });

/** The name of the stored file that an attachment's URL points to, if it does. */
export function storedFile(url: string): string | undefined {
  const file = url.startsWith(UPLOADS_PATH) ? url.slice(UPLOADS_PATH.length) : "";
  return STORED_NAME.test(file) ? file : undefined;
}

export const imageTypeOf = (file: string): string | undefined =>
  IMAGE_TYPES[file.slice(file.indexOf(".") + 1)]?.mimeType;

function describe(file: string, size: number, name: string | undefined): Attachment {
  const mimeType = imageTypeOf(file);
  const type = mimeType ? "image" : "file";
  return {
    type,
    name: tidy(name ?? "") || `${type}${file.slice(file.indexOf("."))}`,
    mimeType,
    size,
    url: UPLOADS_PATH + file,
  };
}

/** Files are named by their content, so each is stored once, and their type is read from it, never taken on trust. */
export function draftOf(bytes: Uint8Array, name: string | undefined, mustBeImage: boolean): Draft {
  if (bytes.length > LIMITS.attachmentBytes)
    throw tooLarge("An attachment", LIMITS.attachmentBytes, "Send a smaller one.");
  const start = bytes.subarray(0, 12).toHex();
  const extension = Object.entries(IMAGE_TYPES).find(([, type]) => type.start.test(start))?.[0];
  if (!extension && mustBeImage)
    throw invalid('This is not a PNG, JPEG, GIF or WebP image. Convert it, or attach it with type "file".');
  return {
    attachment: describe(`${Bun.SHA256.hash(bytes, "hex").slice(0, 32)}.${extension ?? "bin"}`, bytes.length, name),
    bytes,
  };
}

function decode(data: string): Uint8Array {
  try {
    return Uint8Array.fromBase64(data.replace(/^data:[^,]{0,200};base64,/, ""));
  } catch {
    throw invalid("An attachment's data is not base64. Send the file's bytes in base64, or as a data: URL.");
  }
}

export function createAttachments(home: Home) {
  const pathOf = (file: string): string => join(home.uploads, file);

  function draft(given: unknown): Draft {
    const { type, name, ...at } = parse(Given, {
      attachment: typeof given === "string" ? { url: given } : given,
    }).attachment;
    const url = at.url ?? at.src ?? at.path;
    const data = at.data ?? at.base64 ?? at.data_url ?? (url?.startsWith("data:") ? url : undefined);
    if (data !== undefined) return draftOf(decode(data), name, type === "image");
    // Bare text that is no address is more likely base64, which must not be passed on as a link.
    const isAddress = typeof given !== "string" || URL.canParse(given) || given.startsWith(UPLOADS_PATH);
    if (!url || url.length > 2048 || !isAddress)
      throw invalid(
        "Send each attachment as {type, data} with data in base64, or as the {url} that an upload returned.",
      );
    const path = URL.parse(url, "http://bus")?.pathname ?? "";
    const file = storedFile(path);
    if (file && existsSync(pathOf(file))) return { attachment: describe(file, Bun.file(pathOf(file)).size, name) };
    if (url.startsWith(UPLOADS_PATH)) throw invalid(`Nothing is stored at ${url}. Upload the file again.`);
    return { attachment: { type: "file", name: tidy(name ?? "") || "link", url: tidy(url) } };
  }

  async function save({ attachment, bytes }: Draft): Promise<Attachment> {
    const path = pathOf(attachment.url.slice(UPLOADS_PATH.length));
    if (!bytes || existsSync(path)) return attachment;
    await mkdir(home.uploads, { recursive: true, mode: 0o700 });
    const partial = `${path}.${newId()}.tmp`;
    try {
      await writeFile(partial, bytes, { flush: true });
      await rename(partial, path);
    } finally {
      await rm(partial, { force: true });
    }
    return attachment;
  }

  return {
    pathOf,
    save,

    /** Checks attachments as clients send them. Nothing is stored until each is saved. */
    draftAll(given: unknown[]): Draft[] {
      if (given.length > LIMITS.attachmentsPerMessage) {
        throw new ParleyError(
          "TOO_LARGE",
          `A message is limited to ${LIMITS.attachmentsPerMessage} attachments. Split it.`,
        );
      }
      const drafts = given.map(draft);
      // Uploads arrive one by one, but a reply has to carry all of a message's at once.
      if (drafts.reduce((bytes, { attachment }) => bytes + (attachment.size ?? 0), 0) <= LIMITS.requestBytes)
        return drafts;
      throw tooLarge("The size of a message's attachments", LIMITS.requestBytes, "Split it.");
    },

    /** The images among some attachments, in base64. */
    async images(attachments: Attachment[] = []): Promise<Image[]> {
      const images: Image[] = [];
      for (const { url, mimeType } of attachments) {
        const file = storedFile(url);
        if (file && mimeType && existsSync(pathOf(file)))
          images.push({ mimeType, data: (await Bun.file(pathOf(file)).bytes()).toBase64() });
      }
      return images;
    },

    remove: (file: string): Promise<void> => rm(pathOf(file), { force: true }),
  };
}
