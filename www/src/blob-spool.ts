// Gathers the content of a packed file whose importer needs random access. The browser keeps a Blob outside the tab's
// memory. `crates/wasm-import/src/blob.rs` is the other half.

import { BlobReader } from './blob-reader.ts';
import { type Source, source } from './source.ts';

/** Judged: each Blob costs a round trip to the browser's main process, so small pieces are joined up to this size. */
const PART_BYTES = 4 << 20;

export class BlobSpool {
  size = 0;
  #name: string;
  #parts: Blob[] = [];
  #pieces: Uint8Array<ArrayBuffer>[] = [];
  #bytesInPieces = 0;
  #reader?: BlobReader;

  constructor(packed: Source) {
    this.#name = packed.name;
  }

  append(bytes: Uint8Array) {
    this.#pieces.push(bytes.slice());
    this.size += bytes.length;
    this.#bytesInPieces += bytes.length;
    if (this.#bytesInPieces < PART_BYTES) return;
    this.#parts.push(new Blob(this.#pieces));
    this.#pieces = [];
    this.#bytesInPieces = 0;
  }

  /** Call it after the last `append`. A Blob for which the browser had no room shows that only when it is read. */
  async prepareRandomAccess() {
    const blob = new Blob([...this.#parts, ...this.#pieces]);
    try {
      await blob.slice(-1).arrayBuffer();
      this.#reader = new BlobReader(source(this.#name, blob), new Uint8Array());
      await this.#reader.prepareRandomAccess();
    } catch {
      throw new Error(`The browser has no room to unpack ${this.#name}. Unpack it first, and open the unpacked file.`);
    }
  }

  async readAhead() {
    await this.#reader?.readAhead();
  }

  readAt(offset: number, buffer: Uint8Array) {
    if (!this.#reader) throw new Error('The spool is not complete yet.');
    this.#reader.readAt(offset, buffer);
  }
}
