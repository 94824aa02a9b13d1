// Reads a source's bytes, a range or all of them in turn.

import type { Source } from './source.ts';

const PIECE_BYTES = 4 << 20;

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

/** `start` has been read already. Safari has no byte streams, and Node reads slices faster. */
export async function* chunks(source: Source, start: Uint8Array) {
  yield start;
  if (start.length === source.blob.size) return;
  if ('ReadableStreamBYOBReader' in globalThis && !globalThis.process) {
    try {
      return yield* stream(source.blob.slice(start.length));
    } catch {
      throw gone(source);
    }
  }
  for (let at = start.length; at < source.blob.size; at += PIECE_BYTES) yield await slice(source, at, at + PIECE_BYTES);
}
