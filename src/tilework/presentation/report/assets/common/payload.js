// Decodes the payloads that html.py puts in the page.

import { RaggedArray } from "common/arrays.js";

const [json, bytePlanes] = await Promise.all(["metadata", "arrays"].map(decodePayload));
const values = unshuffleBytes(bytePlanes);
let readOffset = 0;

export const metadata = JSON.parse(new TextDecoder().decode(json));

/** The next `length` int32 values. */
export function readArray(length) {
  readOffset += length;
  return values.subarray(readOffset - length, readOffset);
}

/** The next `count` lists, as `encode_lists` wrote them. */
export function readRaggedArray(count) {
  const lengths = readArray(count);
  const totalLength = lengths.reduce((sum, length) => sum + length, 0);
  return RaggedArray.fromDeltas(lengths, readArray(totalLength));
}

/** One of the labels from `encode_labels`. The short form keeps what tells labels apart. */
export function getLabel(labels, index, isShort = false) {
  const label = labels?.[index] ?? String(index);
  return Array.isArray(label) ? label[Number(isShort)] : label;
}

/** The bytes in the element `id`, which contains zlib data in base64. */
async function decodePayload(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Combine four byte planes, least significant first, into int32 values. */
function unshuffleBytes(bytePlanes) {
  const values = new Int32Array(bytePlanes.length / 4);
  for (let plane = 0, offset = 0; plane < 4; plane++) {
    for (let index = 0; index < values.length; index++) {
      values[index] |= bytePlanes[offset++] << (8 * plane);
    }
  }
  return values;
}
