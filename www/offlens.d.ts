/** An estimate with the bounds it is expected to lie in. */
export interface Range {
  low: number;
  estimate: number;
  high: number;
}

/** Summed over ranks. `null` where the log does not say. */
export interface Totals {
  bytes_to_device: number | null;
  bytes_to_host: number | null;
  copies_to_device: number | null;
  copies_to_host: number | null;
  seconds_to_device: number | null;
  seconds_to_host: number | null;
  kernel_launches: number | null;
  distinct_kernels: number | null;
  kernel_seconds: number | null;
  wall_seconds: number | null;
  ranks: number | null;
  kernels_generated: number | null;
  tree_nodes: number | null;
  loops: number | null;
  loop_coverage_percent: number | null;
  speedup_fp_vectorized: number | null;
  speedup_fully_vectorized: number | null;
}

/** Replaces the bytes of `file` from `start` up to, but not including, `end` with `text`. */
export interface Edit {
  file: string;
  start: number;
  end: number;
  text: string;
}

/** What backs a finding: a line of a log, a row of a database, or an event of a trace or a profiler's report. */
export interface Evidence {
  /** Counts the inputs from 0. */
  input: number;
  /** Counts the lines from 1. It is `null` for a row or an event. */
  line: number | null;
  /** Only a row has these: the name of its table, and its id there. */
  table?: string;
  row?: number;
  /** Only an event has this. It counts the events of its file from 1. */
  event?: number;
  /** The line itself, or a description of the row or the event. */
  text: string;
}

/** Its texts are plain sentences in which backticks enclose code. They quote the log: never insert them as HTML. */
export interface Finding {
  rule: string;
  severity: 'error' | 'warning' | 'note';
  location: { file: string | null; line: number } | null;
  /** Wall time on the slowest rank, if the condition holds. */
  saving_seconds: Range | null;
  /** The saving if only this fix is made. `saving_seconds` is its share of all fixes together. */
  saving_alone_seconds: Range | null;
  title: string;
  detail: string;
  condition: string | null;
  fix: string;
  /** The fix as edits of the source, to be applied together. `null` without a fix, and for pasted source. */
  edits: Edit[] | null;
  /** `safe` edits are proved to keep the program's results. `conditional` ones do so only if `condition` holds. */
  applicability: 'safe' | 'conditional' | null;
  /** The fix as a unified diff. Bytes that are not UTF-8 are replaced in it: for such a file, use `edits`. */
  diff?: string;
  evidence: Evidence[];
}

/** The same as the JSON of `offlens analyze --format json`. Later versions may add keys. */
export interface Report {
  schema: 1;
  /** `inconclusive`: the log cannot show why the time goes where it does. `healthy`: it could, and shows no fault. */
  outcome: 'failed' | 'fixable' | 'inconclusive' | 'healthy';
  verdict: string;
  /** The one command that would settle an inconclusive outcome. */
  next_step: { gives: string; command: string } | null;
  totals: Totals;
  findings: Finding[];
  /** Of all findings together. */
  saving_seconds: Range | null;
  forecast: { of: string; before_seconds: Range; after_seconds: Range } | null;
  hardware: { device: string | null; link: string | null } | null;
  caveats: string[];
}

export interface Options {
  /** The id of a device or machine, as `offlens devices` lists them. */
  device?: string;
  /** The id of the link between host and device. */
  link?: string;
  /** The wall time of the run with logging off. */
  wallSeconds?: number;
  /** The macros that the source is compiled with, as `-D` gives them: `{ N: 512, REAL: 'double' }`. */
  defines?: Record<string, string | number>;
  /** Whole numbers for the variables on which the sizes of the source's copies depend: `{ n: 4096 }`. */
  sizes?: Record<string, number>;
}

/**
 * Analyses the logs of one run, its source, or both, in a worker where there is one. A Blob may be a profiler's own file
 * (`.nsys-rep`, `.sqlite`, `.ncu-rep`, rocprofv3's `.db`, a Chrome trace), packed with gzip or zstd, or a saved analysis.
 * Give each source file as a File whose name is its path: only then does a finding have `edits`.
 * Rejects with an Error that says why, when the input holds no known log and no source, or an option is wrong.
 * Where source that comes with a log cannot be read, the report is that of the log, and its first caveat says so.
 */
export function analyze(input: string | Blob | readonly (string | Blob)[], options?: Options): Promise<Report>;
