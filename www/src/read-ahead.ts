// Fetches the blocks of a source that an importer is about to read, into buffers that are used again.
//
// Chromium's FileReaderSync is slow, and keeps a copy of all that it has read until the next garbage collection. Importers
// mostly read forward, so between two of their steps the next blocks can come from a stream instead.

import { refill } from './bytes.ts';
import type { Source } from './source.ts';

/** Judged: fetching so much takes longer than asking for it. */
const BLOCK_BYTES = 4 << 20;
/** Judged: one step of an import seldom reads more. */
const KEPT_BLOCKS = 5;

/** Judged: even a slow disk delivers a block in less. */
const STALL_MS = 3000;

/** A stream that never answers must not stop the import, which can also read without fetching ahead. */
function unlessStalled<Block>(fetching: Promise<Block>) {
  return new Promise<Block | undefined>((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), STALL_MS);
    fetching.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

const blockAt = (offset: number) => Math.floor(offset / BLOCK_BYTES);

export class ReadAhead {
  #source: Source;
  #blocks = new Map<number, Uint8Array<ArrayBuffer>>();
  #lastBlock = 0;
  /** Where the importer last read on from its previous read. A single look elsewhere does not move it. */
  #scannedBlock = 0;

  constructor(source: Source) {
    this.#source = source;
  }

  /** Fills as much of `buffer` as is at hand, from its start on. Returns how much that was. */
  read(offset: number, buffer: Uint8Array) {
    const readsOn = [this.#lastBlock, this.#lastBlock + 1].includes(blockAt(offset));
    this.#lastBlock = blockAt(offset + buffer.length);
    if (readsOn) this.#scannedBlock = this.#lastBlock;

    let filled = 0;
    while (filled < buffer.length) {
      const from = (offset + filled) % BLOCK_BYTES;
      const piece = this.#blocks.get(blockAt(offset + filled))?.subarray(from, from + buffer.length - filled);
      if (!piece?.length) break;
      buffer.set(piece, filled);
      filled += piece.length;
    }
    return filled;
  }

  async fetch() {
    // A database also looks a little ahead, at the inner pages of its table, and then comes back.
    const first = Math.max(0, this.#scannedBlock - 1);
    const end = Math.min(first + KEPT_BLOCKS, Math.ceil(this.#source.blob.size / BLOCK_BYTES));
    const spareBuffers = [];
    for (const [number, block] of this.#blocks) {
      if (number >= first && number < end) continue;
      this.#blocks.delete(number);
      spareBuffers.push(block.buffer);
    }
    for (let number = first; number < end; number++) {
      if (this.#blocks.has(number)) continue;
      const buffer = spareBuffers.pop() ?? new ArrayBuffer(BLOCK_BYTES);
      const block = await unlessStalled(refill(buffer, this.#source, number * BLOCK_BYTES));
      if (!block) return;
      this.#blocks.set(number, block);
    }
  }
}
