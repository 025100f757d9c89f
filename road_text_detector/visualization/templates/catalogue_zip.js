// A ZIP archive without compression. Browsers have no API that writes one.

const CRC_TABLE = Uint32Array.from({length: 256}, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});
const computeCrc32 = bytes => ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8), -1);

/** `files` holds pairs of an ASCII name and a Blob. */
async function createZip(files) {
  const split32 = value => [value & 0xffff, value >>> 16], parts = [], directory = [];
  let offset = 0;
  for (const [name, blob] of files) {
    const crc = computeCrc32(new Uint8Array(await blob.arrayBuffer())), size = split32(blob.size);
    // Version 2.0, no flags, no compression, 1 January 1980, and no extra field.
    const fields = [20, 0, 0, 0, 0x21, ...split32(crc), ...size, ...size, name.length, 0];
    const header = new Blob([Uint16Array.of(0x4b50, 0x0403, ...fields), name]);
    directory.push(Uint16Array.of(0x4b50, 0x0201, 20, ...fields, 0, 0, 0, 0, 0, ...split32(offset)), name);
    parts.push(header, blob);
    offset += header.size + blob.size;
  }
  if (files.length > 0xffff || offset > 0xffffffff) {
    throw new Error("a ZIP file holds at most 65,535 files and 4 GB; filter the list to fewer signs");
  }
  const index = new Blob(directory), count = files.length;
  const end = Uint16Array.of(0x4b50, 0x0605, 0, 0, count, count, ...split32(index.size), ...split32(offset), 0);
  return new Blob([...parts, index, end], {type: "application/zip"});
}
