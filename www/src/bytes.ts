// Reads a source's bytes, a range or all of them in turn.

import type { Source } from './source.ts';

const PIECE_BYTES = 4 << 20;
/**
 * WebKit's `Blob.stream()` has no back-pressure: it loads the whole Blob, however slowly the stream is read. So no stream
 * covers more than this. Judged: small beside a tab's memory, and large enough that opening a stream costs little.
 */
const STREAM_BYTES = 32 << 20;
/** Judged: a packed piece can expand a hundredfold, and a few lines need only one piece. */
const SMALL_PIECE_BYTES = 256 << 10;
/** Safari before 26.4 has no byte streams, and Node reads slices faster. */
const USES_STREAMS = 'ReadableStreamBYOBReader' in globalThis && !globalThis.process;

const gone = (source: Source) =>
  new Error(`Cannot read ${source.name}: it has changed or moved since it was chosen. Choose it again.`);

export async function slice(source: Source, from: number, to: number) {
  try {
    return new Uint8Array(await source.blob.slice(from, to).arrayBuffer());
  } catch {
    throw gone(source);
  }
}

/** Each piece is valid until the next, since in Chromium a fresh buffer costs more than filling it. */
async function* stream(range: Blob) {
  const reader = range.stream().getReader({ mode: 'byob' });
  try {
    let next = await reader.read(new Uint8Array(PIECE_BYTES));
    for (; !next.done; next = await reader.read(new Uint8Array(next.value.buffer))) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** Reads as much as `buffer` holds, or up to the end. The buffer is used up, and the result has taken its place. */
export async function refill(buffer: ArrayBuffer, source: Source, from: number) {
  const to = Math.min(from + buffer.byteLength, source.blob.size);
  if (!USES_STREAMS) return slice(source, from, to);
  const reader = source.blob.slice(from, to).stream().getReader({ mode: 'byob' });
  for (let filled = 0; filled < to - from;) {
    const next = await reader.read(new Uint8Array(buffer, filled)).catch(() => undefined);
    if (!next || next.done) throw gone(source);
    buffer = next.value.buffer;
    filled += next.value.length;
  }
  reader.cancel().catch(() => {});
  return new Uint8Array(buffer, 0, to - from);
}

/** `start` has been read already. */
export async function* chunks(source: Source, start: Uint8Array) {
  yield start;
  const rangeBytes = USES_STREAMS ? STREAM_BYTES : PIECE_BYTES;
  for (let at = start.length; at < source.blob.size; at += rangeBytes) {
    try {
      if (USES_STREAMS) yield* stream(source.blob.slice(at, at + rangeBytes));
      else yield await slice(source, at, at + rangeBytes);
    } catch {
      throw gone(source);
    }
  }
}

/** Like `blob.stream()`, but in every browser it loads only what is asked for. */
export function streamOnDemand(blob: Blob) {
  let at = 0;
  return new ReadableStream<Uint8Array<ArrayBuffer>>({
    async pull(controller) {
      if (at >= blob.size) return controller.close();
      const piece = blob.slice(at, at + SMALL_PIECE_BYTES);
      at += piece.size;
      controller.enqueue(new Uint8Array(await piece.arrayBuffer()));
    },
  });
}
