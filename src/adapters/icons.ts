import type { ParleyError } from "../errors.ts";
import { downloadSmall } from "./download.ts";
import { invalid } from "./invalid.ts";

export interface Icon {
  /** A data URL. */
  url: string;
  /** An SVG in one neutral colour, which is drawn in the text's colour instead. */
  mono: boolean;
}

const ICON_BYTES = 256 * 1024;

const SIGNATURES: Record<string, RegExp> = {
  "image/png": /^\x89PNG/,
  "image/jpeg": /^\xff\xd8\xff/,
  "image/gif": /^GIF8/,
  "image/webp": /^RIFF.{4}WEBP/s,
  "image/avif": /^.{4}ftypavif/s,
  "image/x-icon": /^\0\0.\0/,
};

/** The console shows icons only as images, where nothing runs. This keeps one from being passed on with a script. */
const ACTIVE_SVG = /<([^\s<>]+:)?(script|foreignObject)\b|\son[a-z]+\s*=|javascript:|<!ENTITY[^<>]*&#/i;
const PAINT = /\b(?:fill|stroke|stop-color|color)\s*[=:]\s*["']?\s*([^"';}]{1,40})/gi;

function isMonochrome(svg: string): boolean {
  const paints = Array.from(svg.matchAll(PAINT), ([, paint = ""]) => paint.trim().toLowerCase());
  const colours = new Set(
    paints
      .filter((paint) => !/^(none|transparent|inherit|currentcolor)$/.test(paint))
      .map((paint) => Bun.color(paint, "[rgb]")?.join() ?? paint),
  );
  // A shape that names no paint and inherits none is black, beside whatever colour the others have.
  const isInherited = /<(svg|g)\b[^<>]*fill|<style/i.test(svg);
  const shapes = svg.match(/<(path|rect|circle|ellipse|polygon)\b[^<>]*/gi) ?? [];
  if (!isInherited && shapes.some((shape) => !/fill|stroke/i.test(shape))) colours.add("0,0,0");
  if (colours.size > 1 || /<image\b/i.test(svg)) return false;
  const channels = [...colours].flatMap((colour) => colour.split(",").map(Number));
  // A single colour of a brand stays as it is.
  return !channels.length || Math.max(...channels) - Math.min(...channels) < 32;
}

function iconOf(bytes: Buffer): Icon {
  if (bytes.length >= ICON_BYTES) throw invalid("icon", "the image must be under 256 KB");
  const dataUrl = (type: string): string => `data:${type};base64,${bytes.toString("base64")}`;
  const start = bytes.toString("latin1", 0, 16);
  const type = Object.keys(SIGNATURES).find((each) => SIGNATURES[each]?.test(start));
  if (type) return { url: dataUrl(type), mono: false };
  const text = new TextDecoder().decode(bytes);
  if (!/^\s*</.test(text) || !/<svg[\s>]/.test(text) || /<html[\s>]/i.test(text)) {
    throw invalid("icon", "this is not a PNG, JPEG, GIF, WebP, AVIF, ICO or SVG image");
  }
  if (ACTIVE_SVG.test(text)) throw invalid("icon", "this SVG holds a script or HTML. Export it as a plain image");
  return { url: dataUrl("image/svg+xml"), mono: isMonochrome(text) };
}

/** Reads an icon from a data URL, or downloads it, so that it can be stored with its agent. */
export async function loadIcon(given: string, closing: AbortSignal): Promise<Icon> {
  if (/^https?:/i.test(given)) {
    const bytes = await downloadSmall(given, ICON_BYTES, closing).catch((error: ParleyError) => {
      throw invalid("icon", error.message.replace(/\.$/, ""));
    });
    return iconOf(bytes);
  }
  const response = /^data:/i.test(given) && (await fetch(given).catch(() => undefined));
  if (!response) throw invalid("icon", "must be a data URL, or the http or https address of an image");
  return iconOf(Buffer.from(await response.arrayBuffer()));
}
