// Opens the saved analyses among the sources of a run. They come before its logs, so that each log counts once.

import { type Logs, checksum_bytes, checksum_of_start, is_saved, largest_whole_file } from '#bindings/offlens';
import { SavedAnalyses } from '#bindings/offlens-saved';
import { slice } from './bytes.ts';
import type { Progress } from './progress.ts';
import { withStarts } from './read-early.ts';
import type { Source } from './source.ts';

/** Judged: a browser reads this many small files at once much faster than in turn, and has the handles for it. */
const FILES_AT_ONCE = 64;

/** What the first bytes of a source show. */
export interface Glance {
  source: Source;
  /** Its place among the sources of the run. */
  index: number;
  isSaved: boolean;
  checksum: number;
}

async function glanceAt(source: Source, index: number): Promise<Glance> {
  const start = await slice(source, 0, checksum_bytes());
  return { source, index, isSaved: source.link || is_saved(start), checksum: checksum_of_start(start) };
}

/** Looks at the sources from `first` on. */
export async function glanceAtSources(sources: Source[], first: number) {
  const glances: Glance[] = [];
  for (let from = first; from < sources.length; from += FILES_AT_ONCE) {
    const batch = sources.slice(from, from + FILES_AT_ONCE);
    glances.push(...(await Promise.all(batch.map((source, offset) => glanceAt(source, from + offset)))));
  }
  return glances;
}

/** Adds the saved analyses to `logs`, and gives the sources that remain to be read. The saved module must be loaded. */
export async function openSavedAnalyses(logs: Logs, glances: Glance[], progress: Progress) {
  const files = glances.filter(({ isSaved }) => !isSaved);
  const saved = glances.filter(({ isSaved }) => isSaved);
  const analyses = new SavedAnalyses(
    Uint32Array.from(files, ({ index }) => index),
    files.map(({ source }) => source.name),
    Float64Array.from(files, ({ source }) => source.blob.size),
    Uint32Array.from(files, ({ checksum }) => checksum),
    saved.length,
  );
  try {
    saved.sort((one, other) => other.source.blob.size - one.source.blob.size);
    for await (const { source, index, start } of withStarts(saved, largest_whole_file() + 1)) {
      logs.add_saved(analyses.open(source.name, start, source.link ?? false), index);
      await progress.advance(source.blob.size);
    }
    const heldBytes = files.reduce((sum, { source }, file) => sum + (analyses.holds(file) ? source.blob.size : 0), 0);
    await progress.advance(heldBytes);
    return files.filter((_, file) => !analyses.holds(file));
  } finally {
    analyses.free();
  }
}
