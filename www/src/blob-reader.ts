// Lets an importer read any range of a source without waiting. `crates/wasm-import/src/blob.rs` is the other half.

import { slice } from './bytes.ts';
import { ReadAhead } from './read-ahead.ts';
import type { Source } from './source.ts';

export class BlobReader {
  #source: Source;
  /** The first bytes of the source, or all of them. Reads within these do not touch the Blob. */
  #loaded: Uint8Array;
  #readAhead: ReadAhead;

  /** `start` must be long enough to choose the importer by, which is 64 KiB, or be the whole source. */
  constructor(source: Source, start: Uint8Array) {
    this.#source = source;
    this.#loaded = start;
    this.#readAhead = new ReadAhead(source);
  }

  get size() {
    return this.#source.blob.size;
  }

  /** Only a browser's worker can read a Blob without waiting. Anywhere else, as in Node, it is loaded whole. */
  async prepareRandomAccess() {
    if ('FileReaderSync' in globalThis || this.#loaded.length === this.size) return;
    this.#loaded = await slice(this.#source, 0, this.size);
  }

  /** Call it between two steps of an import. */
  async readAhead() {
    if (this.#loaded.length < this.size) await this.#readAhead.fetch();
  }

  readAt(offset: number, buffer: Uint8Array) {
    const end = offset + buffer.length;
    if (end <= this.#loaded.length) return buffer.set(this.#loaded.subarray(offset, end));
    const filled = this.#readAhead.read(offset, buffer);
    if (filled === buffer.length) return;
    const rest = new FileReaderSync().readAsArrayBuffer(this.#source.blob.slice(offset + filled, end));
    buffer.set(new Uint8Array(rest), filled);
  }
}
