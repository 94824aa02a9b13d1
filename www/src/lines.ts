// Reads a few lines from anywhere in a Blob, for the log view.

import { is_zstd } from '#bindings/offlens';
import { streamOnDemand } from './bytes.ts';
import type { ProfilesModule } from './profiles-module.ts';
import { isGzip } from './source.ts';

export interface LineRange {
  /** The byte at which a line is known to start, counted after decompression. */
  offset: number;
  /** Lines to pass over from there. */
  skip: number;
  count: number;
}

const SHOWN_BYTES = 2000;
const SIGNATURE_BYTES = 4;
const NEWLINE = 10;

async function* piecesOf(stream: ReadableStream<Uint8Array>) {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** A packed file can only be read from its start. */
async function* withoutFirst(bytes: number, pieces: AsyncIterable<Uint8Array>) {
  for await (const piece of pieces) {
    yield piece.subarray(bytes);
    bytes = Math.max(0, bytes - piece.length);
  }
}

async function chunksFrom(blob: Blob, offset: number, profilesModule: ProfilesModule) {
  const start = new Uint8Array(await blob.slice(0, SIGNATURE_BYTES).arrayBuffer());
  if (isGzip(start))
    return withoutFirst(offset, piecesOf(streamOnDemand(blob).pipeThrough(new DecompressionStream('gzip'))));
  if (is_zstd(start)) return withoutFirst(offset, profilesModule.unpackZstd(blob));
  return piecesOf(streamOnDemand(blob.slice(offset)));
}

export async function readLines(blob: Blob, { offset, skip, count }: LineRange, profilesModule: ProfilesModule) {
  const lines: string[] = [];
  const line = new Uint8Array(SHOWN_BYTES);
  const decoder = new TextDecoder();
  let length = 0;
  const endLine = () => {
    if (skip-- <= 0) lines.push(decoder.decode(line.subarray(0, length)).trimEnd());
    length = 0;
  };
  for await (const chunk of await chunksFrom(blob, offset, profilesModule)) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, from);
      const piece = chunk.subarray(from, end < 0 ? chunk.length : end).subarray(0, SHOWN_BYTES - length);
      line.set(piece, length);
      length += piece.length;
      if (end < 0) break;
      endLine();
      if (lines.length >= count) return lines;
      from = end + 1;
    }
  }
  if (length > 0) endLine();
  return lines;
}
