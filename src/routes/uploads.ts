import * as v from "valibot";
import { draftOf, imageTypeOf, storedFile, UPLOADS_PATH } from "../bus/attachments.ts";
import { ParleyError } from "../errors.ts";
import type { Services } from "../services.ts";
import { type Call, chat, NoInput, type Route } from "./route.ts";

export function uploadRoutes({ bus: { attachments } }: Services): Route[] {
  async function upload(_: unknown, { http }: Call) {
    const form = await http.req.raw.formData().catch(() => undefined);
    const file = form?.get("file");
    if (!(file instanceof Blob))
      throw new ParleyError("INVALID_ARGUMENT", 'Send a multipart form with the image in its field "file".', {
        field: "file",
      });
    return attachments.save(draftOf(await file.bytes(), file.name?.slice(0, 255), true));
  }

  async function download({ file }: { file: string }): Promise<Response> {
    const stored = storedFile(UPLOADS_PATH + file) && Bun.file(attachments.pathOf(file));
    if (!stored || !(await stored.exists())) throw new ParleyError("NOT_FOUND", "No upload has that name.");
    const type = imageTypeOf(file);
    const headers = {
      "content-type": type ?? "application/octet-stream",
      "content-disposition": type ? "inline" : "attachment",
      "cache-control": "private, max-age=31536000, immutable",
      "x-content-type-options": "nosniff",
    };
    return new Response(stored, { headers });
  }

  return [
    chat(
      "POST /api/upload/image",
      "Store a PNG, JPEG, GIF or WebP image from a multipart form, to attach by its `url`.",
      NoInput,
      upload,
      { rawBody: true },
    ),
    chat(`GET ${UPLOADS_PATH}:file`, "Get a stored attachment.", v.object({ file: v.string() }), download),
  ];
}
