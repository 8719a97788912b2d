/** A PNG of one green pixel, in base64. */
export const PNG = (() => {
  const chunk = (type: string, data: Uint8Array) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    const numbers = Buffer.alloc(8);
    numbers.writeUInt32BE(data.length, 0);
    numbers.writeUInt32BE(Bun.hash.crc32(body), 4);
    return Buffer.concat([numbers.subarray(0, 4), body, numbers.subarray(4)]);
  };
  const header = chunk("IHDR", Uint8Array.fromHex("00000001000000010802000000"));
  const pixels = chunk("IDAT", Uint8Array.fromHex("7801010400fbff0000800001040081"));
  return Buffer.concat([
    Uint8Array.fromHex("89504e470d0a1a0a"),
    header,
    pixels,
    chunk("IEND", new Uint8Array()),
  ]).toBase64();
})();

/** Random-looking letters and digits, so that no file of the project holds anything shaped like a key. */
export function noise(length: number): string {
  let text = "";
  for (let round = 0; text.length < length; round++)
    text += Bun.SHA512.hash(`${length} ${round}`, "base64").replace(/[^A-Za-z0-9]/g, "");
  return text.slice(0, length);
}
