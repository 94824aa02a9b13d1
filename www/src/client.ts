// The page's end of the worker. A worker that dies or falls silent is reported, and another takes the next job.
// All reports of a page share the worker, so a job fails only if the worker dies while it has no other job.

import type { FromWorker, ToWorker, Work } from './messages.ts';
import type { Control } from './progress.ts';
import { messageOf } from './source.ts';
import type { GetModule, ModuleName } from './wasm.ts';

/** A working worker speaks every second, unless one call into wasm takes longer. */
const SILENT_SECONDS = 30;

interface Pending extends Control {
  resolve(value: unknown): void;
  reject(error: Error): void;
}

export class WorkerDied extends Error {
  name = 'WorkerDied';
}

/** The worker died with several jobs, so any of them may be the cause. */
class Interrupted extends Error {}

export class Client {
  #worker?: Worker;
  #pending = new Map<number, Pending>();
  /** Resolves when all interrupted jobs have had their turn. */
  #repeats: Promise<unknown> = Promise.resolve();
  #tickets = 0;
  #silentSeconds = 0;
  #watch?: ReturnType<typeof setInterval>;
  #module: WebAssembly.Module;
  #getModule: GetModule;
  // A worker from a Blob inherits the page's Content-Security-Policy, and starts from any origin and from file://.
  #script = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: 'text/javascript' }));

  constructor(module: WebAssembly.Module, getModule: GetModule) {
    this.#module = module;
    this.#getModule = getModule;
    this.#started();
  }

  async run(work: Work, control: Control = {}): Promise<unknown> {
    let attempt = this.#attempt(work, control);
    for (;;) {
      try {
        return await attempt;
      } catch (error) {
        if (!(error instanceof Interrupted)) throw error;
      }
      // Interrupted jobs run again one at a time, which shows the one that stops the worker.
      attempt = this.#repeats.then(() => this.#attempt(work, control));
      this.#repeats = attempt.catch(() => {});
    }
  }

  async #attempt(work: Work, control: Control): Promise<unknown> {
    control.signal?.throwIfAborted();
    const ticket = this.#tickets++;
    return new Promise((resolve, reject) => {
      this.#pending.set(ticket, { ...control, resolve, reject });
      this.#send({ kind: 'work', ticket, work });
      // Counting ticks, not time, keeps a sleeping laptop from passing for a dead worker.
      this.#watch ??= setInterval(
        () => ++this.#silentSeconds > SILENT_SECONDS && this.#died('it did not answer'),
        1000,
      );
      control.signal?.addEventListener('abort', () => {
        if (!this.#pending.has(ticket)) return;
        this.#send({ kind: 'cancel', ticket });
        this.#settle(ticket)?.reject(control.signal?.reason);
      });
    });
  }

  #started() {
    if (this.#worker) return this.#worker;
    const worker = (this.#worker = new Worker(this.#script, { name: 'offlens' }));
    worker.onmessage = ({ data }) => this.#receive(data);
    worker.onerror = (event) => {
      event.preventDefault();
      this.#died(event.message || "it could not start: the page's policy must allow worker-src blob:");
    };
    this.#send({ kind: 'start', module: this.#module });
    return worker;
  }

  #send(message: ToWorker) {
    this.#started().postMessage(message);
  }

  #receive(message: FromWorker) {
    this.#silentSeconds = 0;
    switch (message.kind) {
      case 'busy':
        // The silence that it announces does not count.
        this.#silentSeconds = -message.seconds;
        return;
      case 'need-module':
        return void this.#sendModule(message.name);
      case 'progress':
        return this.#pending.get(message.ticket)?.progress?.(message.done, message.total);
      case 'done':
        return this.#settle(message.ticket)?.resolve(message.value);
      case 'failed':
        return this.#settle(message.ticket)?.reject(new Error(message.error));
      case 'crashed':
        return this.#died(message.error);
    }
  }

  async #sendModule(name: ModuleName) {
    try {
      this.#send({ kind: 'module', name, module: await this.#getModule(name) });
    } catch (error) {
      this.#send({ kind: 'module-failed', name, error: messageOf(error) });
    }
  }

  #settle(ticket: number) {
    const pending = this.#pending.get(ticket);
    this.#pending.delete(ticket);
    if (this.#pending.size === 0) {
      clearInterval(this.#watch);
      this.#watch = undefined;
      this.#silentSeconds = 0;
    }
    return pending;
  }

  #stop() {
    if (this.#worker) this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #died(cause: string) {
    this.#stop();
    const message = `The part of offlens that reads logs has stopped (${cause}). Your input is kept.`;
    const error = this.#pending.size > 1 ? new Interrupted() : new WorkerDied(message);
    for (const ticket of [...this.#pending.keys()]) this.#settle(ticket)?.reject(error);
  }
}
