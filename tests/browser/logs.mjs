// Logs that the tests write for themselves, with totals that are known by construction.

import { readFileSync, readdirSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { fixture, path } from './harness.mjs';

export const example = (name) => fixture(`examples/${name}.txt`);

/** Every log among the fixtures, by its path under fixtures/. */
export const FIXTURES = ['examples', 'logs'].flatMap((folder) =>
  readdirSync(path('fixtures', folder), { recursive: true })
    .filter((name) => /\.(txt|csv|md|log)$/.test(name))
    .map((name) => `${folder}/${name}`),
);

/** One of each kind of a profiler's own file. */
export const PROFILES = [
  'nsys/planted.nsys-rep',
  'nsys/planted.sqlite.gz',
  'ncu/planted.ncu-rep.gz',
  'chrome/pageable.json.gz',
];

/** A real job's reports of Nsight Systems, one for each rank. Each rank has 21 launches, and rank 2 is the slowest. */
export const REAL_JOB = [0, 1, 2, 3].map((rank) => path(`fixtures/measured/job/job_${rank}.nsys-rep`));

/** As its profiler wrote it. */
export function profile(name) {
  const stored = readFileSync(path('fixtures/profiles', name));
  return name.endsWith('.gz') ? gunzipSync(stored) : stored;
}

/** A frame of zstd whose blocks are stored as they are, since Node 20 has no packer. Its window is 128 KiB. */
export function zstd(content) {
  const BLOCK_BYTES = 128 << 10;
  const bytes = Buffer.from(content);
  const parts = [Buffer.from('28b52ffd0038', 'hex')];
  for (let from = 0; from < bytes.length; from += BLOCK_BYTES) {
    const [header, block] = [Buffer.alloc(3), bytes.subarray(from, from + BLOCK_BYTES)];
    const isLast = from + BLOCK_BYTES >= bytes.length;
    header.writeUIntLE((block.length << 3) | (isLast ? 1 : 0), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

/** A time step of a Cray trace: one launch, and with `copies` one array of 100 MB up and down. */
export function step({ array = 'field', kernel = 'sweep', file = 'solver.f90', copies = true } = {}) {
  const bytes = copies ? 100_000_000 : 0;
  return [
    `ACC: Start transfer 1 items from ${file}:40`,
    `ACC:       ${copies ? 'allocate, copy to acc' : 'present'} '${array}' (100000000 bytes)`,
    `ACC: End transfer (to acc ${bytes} bytes, to host 0 bytes)`,
    `ACC: Execute kernel ${kernel}_$ck_L40_1 blocks:4096 threads:128 async(auto) from ${file}:40`,
    `ACC: Wait async(auto) from ${file}:48`,
    `ACC: Start transfer 1 items from ${file}:48`,
    `ACC:       ${copies ? 'copy to host, free' : 'release present'} '${array}' (100000000 bytes)`,
    `ACC: End transfer (to acc 0 bytes, to host ${bytes} bytes)`,
    '',
  ].join('\n');
}

export const trace = (steps, names) => step(names).repeat(steps);

/** A log as a file for `choose`. */
export const file = (name, content) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(content) });
