// The wasm module that reads source, as crates/wasm/src/report.rs calls it. Whatever goes wrong with it becomes a thrown
// sentence, so that the log's own report can still be made.

import newBindings from '#bindings/offlens-source';
import { once } from './once.ts';
import { messageOf } from './source.ts';
import type { GetModule } from './wasm.ts';

type Bindings = ReturnType<typeof newBindings>;

/** Judged: a tenth of the speed of a slow machine. */
const SLOWEST_BYTES_PER_SECOND = 100_000;

/** Is told before a call that may keep the thread busy for so many seconds. */
export type ExpectSilence = (seconds: number) => void;

export class SourceModule {
  #compile: () => Promise<WebAssembly.Module>;
  #expectSilence?: ExpectSilence;
  #module?: WebAssembly.Module;
  #whyNotLoaded = '';
  #instance?: Bindings;

  constructor(getModule: GetModule, expectSilence?: ExpectSilence) {
    this.#expectSilence = expectSilence;
    this.#compile = once(() => getModule('offlens-source'));
  }

  /** It never rejects. After a failure, the next call tries again. */
  async load() {
    try {
      this.#module = await this.#compile();
    } catch (error) {
      this.#whyNotLoaded = messageOf(error).replace(/\.?$/, '.');
    }
  }

  examine(analysis: Uint8Array) {
    this.#expectSilence?.(analysis.length / SLOWEST_BYTES_PER_SECOND);
    return this.#call((instance) => instance.examine(analysis));
  }

  analyse(analysis: Uint8Array, facts: Uint8Array, isForText: boolean) {
    return this.#call((instance) => instance.analyse(analysis, facts, isForText));
  }

  #call(work: (instance: Bindings) => Uint8Array) {
    if (!this.#module) throw `The source was not read. ${this.#whyNotLoaded}`;
    try {
      if (!this.#instance) {
        this.#instance = newBindings();
        this.#instance.initSync({ module: this.#module });
      }
      return work(this.#instance);
    } catch (error) {
      // After a trap or a stack overflow, the instance's memory is not to be trusted.
      this.#instance = undefined;
      throw `The source was not read, because offlens failed on it (${messageOf(error)}). Give fewer files, or use the command line.`;
    }
  }
}
