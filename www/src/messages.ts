// What the page and the worker say to each other.

import type { Job } from './engine.ts';
import type { LineRange } from './lines.ts';
import type { ModuleName } from './wasm.ts';

export type Work = Job | { kind: 'lines'; blob: Blob; range: LineRange };

export type ToWorker =
  | { kind: 'start'; module: WebAssembly.Module }
  | { kind: 'module'; name: ModuleName; module: WebAssembly.Module }
  | { kind: 'module-failed'; name: ModuleName; error: string }
  | { kind: 'work'; ticket: number; work: Work }
  | { kind: 'cancel'; ticket: number };

export type FromWorker =
  | { kind: 'alive' }
  | { kind: 'busy'; seconds: number }
  | { kind: 'need-module'; name: ModuleName }
  | { kind: 'progress'; ticket: number; done: number; total: number }
  | { kind: 'done'; ticket: number; value: unknown }
  | { kind: 'failed'; ticket: number; error: string }
  | { kind: 'crashed'; error: string };
