// Programs that the tests write for themselves, with patches that are known by construction.

import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scratch } from './harness.mjs';

/** Six lines: a time loop whose one kernel, at the third line, copies `array` both ways. */
export function timeLoop(array, { comment = 'relax', afterKernel = '' } = {}) {
  return `  for (int step = 0; step < steps; step++) {
    // ${comment}
    #pragma omp target teams distribute parallel for map(tofrom: ${array}[0:n])
    for (int i = 0; i < n; i++)
      ${array}[i] = 0.5 * ${array}[i] + 1;${afterKernel}
  }
`;
}

/** A C program that fills `arrays`, runs `body`, and prints them. With one array, `body` starts at line 7. */
export function program(body, arrays = ['u']) {
  const forEach = (write) => arrays.map(write).join('');
  return `#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = atoi(argv[1]), steps = atoi(argv[2]);
${forEach((array) => `  double *${array} = calloc(n, sizeof(double));\n`)}${body}${forEach((array) => `  printf("%g\\n", ${array}[0]);\n`)}  return 0;
}
`;
}

export const RELAX = program(timeLoop('u'));

/** A Cray trace of `RELAX`, saved as relax.c, with 100 MB in `u`. */
export function traceOfRelax(steps, { copies = true } = {}) {
  const bytes = copies ? 100_000_000 : 0;
  return [
    'ACC: Start transfer 1 items from relax.c:9',
    `ACC:       ${copies ? 'allocate, copy to acc' : 'present'} 'u' (100000000 bytes)`,
    `ACC: End transfer (to acc ${bytes} bytes, to host 0 bytes)`,
    'ACC: Execute kernel main_$ck_L9_1 blocks:4096 threads:128 async(auto) from relax.c:9',
    'ACC: Start transfer 1 items from relax.c:9',
    `ACC:       ${copies ? 'copy to host, free' : 'release present'} 'u' (100000000 bytes)`,
    `ACC: End transfer (to acc 0 bytes, to host ${bytes} bytes)`,
    '',
  ]
    .join('\n')
    .repeat(steps);
}

/** Writes `files`, by their paths, to a folder that lasts as long as the test. */
export function written(t, files) {
  const folder = scratch(t);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

/** The bytes of the file `name` after `git apply` has applied `patch` to `files`. */
export function applied(t, files, patch, name) {
  const folder = written(t, files);
  execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: folder, input: patch });
  return readFileSync(join(folder, name));
}
