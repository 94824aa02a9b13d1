// Reads sources into the wasm module and answers jobs on them. It runs in the worker, and in Node without one.

import {
  CallOptions,
  Logs,
  is_saved,
  is_sweep,
  largest_whole_file,
  samples_of_logs,
  samples_of_sweep,
  write_document,
} from '#bindings/offlens';
import startSavedFormats, * as savedFormats from '#bindings/offlens-saved';
import type { Options } from '../offlens.d.ts';
import { BlobReader } from './blob-reader.ts';
import { chunks, slice } from './bytes.ts';
import { once } from './once.ts';
import { type ExpectSilence, SourceModule } from './source-module.ts';
import type { Source } from './source.ts';
import type { GetModule } from './wasm.ts';

/** `logs` names a profile that is kept between jobs; only the sources that it lacks are read. */
export interface Reading {
  logs: string;
  sources: Source[];
}

export type Job =
  | { kind: 'analyse'; main: Reading; request: Uint8Array }
  | { kind: 'summarise'; main: Reading; options: Options }
  | { kind: 'document'; main: Reading; other: Reading; request: Uint8Array }
  | { kind: 'calibrate'; main: Reading }
  | { kind: 'forget'; main: Reading };

export interface Control {
  signal?: AbortSignal;
  progress?: (done: number, total: number) => void;
}

/** Fed at a time, so that a chunk of gzip that expands a thousandfold still shows progress. */
const FEED_BYTES = 256 << 10;

/** Judged: an import in steps lets other messages in this often, so that Cancel feels immediate. */
const PAUSE_EVERY_MS = 200;

/** Counts more bytes as read. It throws if the job has been cancelled. */
type Advance = (bytes: number) => void;

async function readForward(logs: Logs, source: Source, start: Uint8Array, advance: Advance) {
  for await (const chunk of chunks(source, start)) {
    for (let from = 0; from < chunk.length; from += FEED_BYTES) {
      const piece = chunk.subarray(from, from + FEED_BYTES);
      logs.feed(piece);
      advance(piece.length);
    }
    if (!logs.wants_more()) break;
  }
  logs.end();
}

async function readInSteps(logs: Logs, reader: BlobReader, advance: Advance) {
  await reader.prepareRandomAccess();
  let counted = 0;
  let lastPause = performance.now();
  for (let done = logs.step(); done !== undefined; done = logs.step()) {
    if (performance.now() - lastPause >= PAUSE_EVERY_MS) {
      await new Promise((resume) => setTimeout(resume));
      lastPause = performance.now();
    }
    advance(done - counted);
    counted = done;
  }
  advance(reader.size - counted);
}

function callOptions({ device, link, wallSeconds, defines = {}, sizes = {} }: Options) {
  const options = new CallOptions(device, link, wallSeconds);
  for (const [name, value] of Object.entries(defines)) options.define(name, String(value));
  for (const [name, value] of Object.entries(sizes)) options.give_size(name, value);
  return options;
}

export class Engine {
  #held = new Map<string, { logs: Logs; ids: string[] }>();
  #queues = new Map<string, Promise<unknown>>();
  /** Stands in for a run that a document does not need. */
  #noLogs?: Logs;
  #loadSavedFormats: () => Promise<unknown>;
  #sourceModule: SourceModule;

  constructor(getModule: GetModule, expectSilence?: ExpectSilence) {
    this.#sourceModule = new SourceModule(getModule, expectSilence);
    this.#loadSavedFormats = once(async () => startSavedFormats({ module_or_path: await getModule('offlens-saved') }));
  }

  /** Jobs on one profile take turns; those on different ones interleave. */
  run(job: Job, control: Control = {}): Promise<unknown> {
    const key = job.main.logs;
    const result = (this.#queues.get(key) ?? Promise.resolve()).then(() => this.#answer(job, control));
    const turn: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#queues.get(key) === turn && this.#queues.delete(key));
    this.#queues.set(key, turn);
    return result;
  }

  async #answer(job: Job, control: Control) {
    switch (job.kind) {
      case 'analyse':
        return (await this.#readForReport(job.main, control)).analyse(job.request, this.#sourceModule);
      case 'summarise':
        return (await this.#readForReport(job.main, control)).summarise(callOptions(job.options), this.#sourceModule);
      case 'document': {
        await this.#loadSavedFormats();
        const [main, other] = [await this.#readIfAny(job.main, control), await this.#readIfAny(job.other, control)];
        return write_document(job.request, main, other, savedFormats, this.#sourceModule);
      }
      case 'calibrate':
        return this.#samples(job.main, control);
      case 'forget':
        this.#held.get(job.main.logs)?.logs.free();
        this.#held.delete(job.main.logs);
    }
  }

  async #readIfAny(reading: Reading, control: Control) {
    if (reading.sources.length === 0) return (this.#noLogs ??= new Logs());
    return this.#readForReport(reading, control);
  }

  async #readForReport(reading: Reading, control: Control) {
    const logs = await this.#read(reading, control);
    if (logs.has_program()) await this.#sourceModule.load();
    // Examining source takes long, and cannot be stopped once it has begun.
    control.signal?.throwIfAborted();
    return logs;
  }

  async #samples(reading: Reading, control: Control) {
    const [first] = reading.sources;
    if (is_sweep(await slice(first, 0, FEED_BYTES)))
      return samples_of_sweep(await slice(first, 0, largest_whole_file()));
    return samples_of_logs(await this.#read(reading, control));
  }

  async #read({ logs: key, sources }: Reading, { signal, progress }: Control) {
    const held = this.#held.get(key) ?? { logs: new Logs(), ids: [] };
    this.#held.set(key, held);
    signal?.throwIfAborted();
    let kept = 0;
    while (kept < held.ids.length && held.ids[kept] === sources[kept]?.id) kept++;
    held.ids.length = kept;
    held.logs.keep(kept);

    const unread = sources.slice(kept);
    const total = unread.reduce((sum, { blob }) => sum + blob.size, 0);
    let done = 0;
    for (const source of unread) {
      await this.#readSource(held.logs, source, (bytes) => {
        signal?.throwIfAborted();
        progress?.((done += bytes), total);
      });
      held.ids.push(source.id);
    }
    return held.logs;
  }

  async #readSource(logs: Logs, source: Source, advance: Advance) {
    const start = await slice(source, 0, FEED_BYTES);
    if (source.link || is_saved(start)) {
      await this.#loadSavedFormats();
      return logs.add_saved(savedFormats.open(await slice(source, 0, largest_whole_file() + 1), source.link ?? false));
    }
    const reader = new BlobReader(source, start);
    logs.begin(source.name, reader);
    if (logs.needs_random_access()) await readInSteps(logs, reader, advance);
    else await readForward(logs, source, start, advance);
  }
}
