// Decodes the data blocks that document.py writes.

const ARRAY_TYPES = { int8: Int8Array, uint32: Uint32Array, float32: Float32Array, float64: Float64Array };

function decodeBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

async function inflateBlock(block) {
  const compressed = new Response(decodeBase64(block.textContent)).body;
  block.remove();
  return new Uint8Array(await new Response(compressed.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

/** Returns an array of `Type` from `planes`, which has every value's lowest byte, then the next, and so on. */
function decodeBytePlanes(planes, Type) {
  const size = Type.BYTES_PER_ELEMENT;
  if (size === 1) return new Type(planes.buffer);
  const count = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let i = 0; i < count; i++) bytes[i * size + plane] = planes[plane * count + i];
  }
  return new Type(bytes.buffer);
}

/** Replaces `deltas` by their cumulative sums, in place. */
function decodeDeltas(deltas) {
  for (let i = 1; i < deltas.length; i++) deltas[i] += deltas[i - 1];
  return deltas;
}

async function readContents() {
  const blocks = await Promise.all(
    [...document.querySelectorAll('[type="application/octet-stream"]')].map(inflateBlock),
  );
  const contents = JSON.parse(new TextDecoder().decode(blocks.pop()));
  for (const container of contents.sets.flatMap((set) => [set, ...set.parts])) {
    for (const [name, value] of Object.entries(container)) {
      if (value?.$block !== undefined)
        container[name] = decodeBytePlanes(blocks[value.$block], ARRAY_TYPES[value.type]);
    }
  }
  return contents;
}
