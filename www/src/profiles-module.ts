// The wasm module that opens the profilers' own files and zstd. Each use has an instance of its own, so that its memory
// goes when the file is read, and a trap harms nothing else.

import newBindings from '#bindings/offlens-profiles';
import { BlobSpool } from './blob-spool.ts';
import { isCrash } from './crash.ts';
import { FEED_BYTES, type SourceImport } from './importing.ts';
import { once } from './once.ts';
import { messageOf } from './source.ts';
import type { GetModule } from './wasm.ts';

export class ProfilesModule {
  #compile: () => Promise<WebAssembly.Module>;

  constructor(getModule: GetModule) {
    this.#compile = once(() => getModule('offlens-profiles'));
  }

  /** Gives the packed profile. */
  async read(sourceImport: SourceImport) {
    const { source, reader } = sourceImport;
    const module = await this.#compile().catch((error) => {
      throw new Error(`\`${source.name}\` was not opened. ${messageOf(error)}`);
    });
    try {
      const instance = instantiate(module);
      const spool = new BlobSpool(source);
      const file = instance.begin_import(source.name, reader, spool);
      await sourceImport.run(file, spool);
      return instance.packed_profile(file);
    } catch (error) {
      if (!isCrash(error)) throw error;
      throw new Error(
        `\`${source.name}\` was not opened, because offlens failed on it or ran out of memory (${messageOf(error)}). ` +
          'Try the command line.',
        { cause: error },
      );
    }
  }

  /** The content of a Blob that is packed with zstd, in pieces. */
  async *unpackZstd(blob: Blob) {
    const zstd = instantiate(await this.#compile()).begin_zstd();
    for (let from = 0; from < blob.size; from += FEED_BYTES) {
      const to = from + FEED_BYTES;
      zstd.give(new Uint8Array(await blob.slice(from, to).arrayBuffer()), to >= blob.size);
      for (let piece = zstd.next_piece(); piece; piece = zstd.next_piece()) yield piece;
    }
  }
}

function instantiate(module: WebAssembly.Module) {
  const instance = newBindings();
  instance.initSync({ module });
  return instance;
}
