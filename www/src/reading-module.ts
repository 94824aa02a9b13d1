// A wasm module that reads the files which the main one cannot. Each use has an instance of its own, so that its memory
// goes when the file is read, and a trap harms nothing else.

import { isCrash } from './crash.ts';
import { once } from './once.ts';
import { type Source, messageOf } from './source.ts';
import type { GetModule, ModuleName } from './wasm.ts';

interface Bindings {
  initSync(options: { module: WebAssembly.Module }): unknown;
}

export class ReadingModule<Instance extends Bindings> {
  #compile: () => Promise<WebAssembly.Module>;
  #newBindings: () => Instance;

  constructor(getModule: GetModule, name: ModuleName, newBindings: () => Instance) {
    this.#compile = once(() => getModule(name));
    this.#newBindings = newBindings;
  }

  async newInstance() {
    const module = await this.#compile();
    const instance = this.#newBindings();
    instance.initSync({ module });
    return instance;
  }

  /** Gives the packed profile that `work` makes of the source. A failure of the module becomes a sentence on the source. */
  async read(source: Source, work: (instance: Instance) => Promise<Uint8Array>) {
    await this.#compile().catch((error) => {
      throw new Error(`\`${source.name}\` was not opened. ${messageOf(error)}`);
    });
    try {
      return await work(await this.newInstance());
    } catch (error) {
      if (!isCrash(error)) throw error;
      throw new Error(
        `\`${source.name}\` was not opened, because offlens failed on it or ran out of memory (${messageOf(error)}). ` +
          'Try the command line: `offlens analyze FILE`.',
        { cause: error },
      );
    }
  }
}
