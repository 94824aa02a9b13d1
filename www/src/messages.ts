// What the page and the worker say to each other.

import type { Job } from './engine.ts';
import type { LineRange } from './lines.ts';

export type Work = Job | { kind: 'lines'; blob: Blob; range: LineRange };

export type ToWorker =
  | { kind: 'start'; module: WebAssembly.Module }
  | { kind: 'work'; ticket: number; work: Work }
  | { kind: 'cancel'; ticket: number };

export type FromWorker =
  | { kind: 'alive' }
  | { kind: 'progress'; ticket: number; done: number; total: number }
  | { kind: 'done'; ticket: number; value: unknown }
  | { kind: 'failed'; ticket: number; error: string }
  | { kind: 'crashed'; error: string };
