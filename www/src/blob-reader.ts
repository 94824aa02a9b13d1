// Lets an importer read any range of a Blob without waiting. `crates/wasm-import/src/blob.rs` is the other half.

import { slice } from './bytes.ts';
import type { Source } from './source.ts';

/** Judged: a read costs a round trip to the browser's main process, and a database asks for 4 KiB at a time. */
const BLOCK_BYTES = 1 << 20;
/** Judged: enough for the places at which an importer reads by turns, such as an index and its table. */
const CACHED_BLOCKS = 16;

export class BlobReader {
  #source: Source;
  /** The first bytes of the source, or all of them. Reads within these do not touch the Blob. */
  #loaded: Uint8Array;
  /** By their numbers, and in the order of their last use. */
  #blocks = new Map<number, Uint8Array>();

  /** `start` must be long enough to choose the importer by, which is 64 KiB, or be the whole source. */
  constructor(source: Source, start: Uint8Array) {
    this.#source = source;
    this.#loaded = start;
  }

  get size() {
    return this.#source.blob.size;
  }

  /** Only a browser's worker can read a Blob without waiting. Anywhere else, as in Node, it is loaded whole. */
  async prepareRandomAccess() {
    if ('FileReaderSync' in globalThis || this.#loaded.length === this.size) return;
    this.#loaded = await slice(this.#source, 0, this.size);
  }

  /** The range must lie within the source. */
  readAt(offset: number, buffer: Uint8Array) {
    if (offset + buffer.length <= this.#loaded.length) {
      return buffer.set(this.#loaded.subarray(offset, offset + buffer.length));
    }
    for (let filled = 0; filled < buffer.length;) {
      const at = offset + filled;
      const from = at % BLOCK_BYTES;
      const piece = this.#block(Math.floor(at / BLOCK_BYTES)).subarray(from, from + buffer.length - filled);
      if (piece.length === 0) throw new Error('The file has become shorter.');
      buffer.set(piece, filled);
      filled += piece.length;
    }
  }

  #block(number: number) {
    let block = this.#blocks.get(number);
    if (!block) {
      const range = this.#source.blob.slice(number * BLOCK_BYTES, (number + 1) * BLOCK_BYTES);
      block = new Uint8Array(new FileReaderSync().readAsArrayBuffer(range));
    }
    this.#blocks.delete(number);
    this.#blocks.set(number, block);
    if (this.#blocks.size > CACHED_BLOCKS) this.#blocks.delete(this.#blocks.keys().next().value as number);
    return block;
  }
}
