// Finds the sweeps among the sources that the user gives. A sweep is not part of a run: it calibrates.
//
// The reader of sweeps is in a module that most visits never load, so this repeats its test of the header
// (crates/roofline/src/sweep.rs).

import type { Source } from './source.ts';

const COLUMNS = ['bytes', 'direction', 'host_memory', 'seconds'];
/** Judged: the output of a job may come before the header, but not more of it than this. */
const START_BYTES = 64 << 10;
/** Judged: among more files than this, only those named `.csv` are opened, so that a large job is not read twice. */
const FEW_FILES = 16;

export function isSweepText(text: string) {
  const lines = text.slice(0, START_BYTES).toLowerCase().split('\n');
  return lines.some((line) => {
    const cells = line.includes('host_memory') ? line.replaceAll('"', '').split(/[,;\s]+/) : [];
    return COLUMNS.every((column) => cells.includes(column));
  });
}

/** A file that cannot be read is no sweep. The worker reports it. */
export const isSweep = ({ blob }: Source) =>
  blob
    .slice(0, START_BYTES)
    .text()
    .then(isSweepText, () => false);

export async function sweepsAmong(sources: Source[]) {
  const candidates = sources.length <= FEW_FILES ? sources : sources.filter(({ name }) => /\.csv$/i.test(name));
  const sweeps: Source[] = [];
  for (const source of candidates) if (await isSweep(source)) sweeps.push(source);
  return sweeps;
}
