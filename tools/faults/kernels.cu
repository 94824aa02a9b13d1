// Kernels with one fault each, their fixed twins, and healthy kernels that look faulty.
// Usage: kernels list                          prints each case and the rule that it breaks
//        kernels time before|after CASE...     prints each case's best time of seven, in seconds
//        kernels once before|after CASE...     launches each case once, for `ncu --profile-from-start off`
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_radix_sort.cuh>
#include <cublas_v2.h>
#include <cuda_profiler_api.h>
#include <functional>
#include <string>
#include <vector>

constexpr long Ki = 1 << 10, Mi = 1 << 20, Gi = 1 << 30;
constexpr int BLOCK = 256;
constexpr int FULL_GRID = 2112;  // Sixteen blocks for each multiprocessor of an H100.

__device__ long thread_index() { return blockIdx.x * (long)blockDim.x + threadIdx.x; }
__device__ long thread_count() { return gridDim.x * (long)blockDim.x; }
#define GRID_STRIDE(i, n) for (long i = thread_index(); i < (n); i += thread_count())

template <class T> __device__ T warp_sum(T value) {
  for (int distance = 16; distance; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
  return value;
}

// ---- Uncoalesced access. The fix changes the layout of the data, or the order of the indices.

template <int LOAD_STRIDE, int STORE_STRIDE, class T> __device__ void strided(const T *in, T *out) {
  long i = thread_index();
  out[i * STORE_STRIDE] = 2 * in[i * LOAD_STRIDE];
}
template <bool FIXED> __global__ void real_parts(const float *in, float *out) { strided<FIXED ? 1 : 2, 1>(in, out); }
template <bool FIXED> __global__ void even_modes(const double *in, double *out) { strided<FIXED ? 1 : 2, FIXED ? 1 : 2>(in, out); }
template <bool FIXED> __global__ void red_channel(const float *in, float *out) { strided<FIXED ? 1 : 4, FIXED ? 1 : 4>(in, out); }
template <bool FIXED> __global__ void sample_probes(const double *in, double *out) { strided<FIXED ? 1 : 32, 1>(in, out); }
template <bool FIXED> __global__ void pack_density(const double *in, double *out) { strided<1, FIXED ? 1 : 4>(in, out); }
template <bool FIXED> __global__ void stamp_marks(float *out) { out[thread_index() * (FIXED ? 1 : 32)] = threadIdx.x; }

template <bool FIXED, class T> __device__ void walk_columns(const T *a, const T *b, T *out, int side) {
  long fast = thread_index(), slow = blockIdx.y, cell = FIXED ? slow * side + fast : fast * side + slow;
  out[cell] = a[cell] + b[cell];
}
template <bool FIXED> __global__ void add_matrices(const float *a, const float *b, float *out, int side) { walk_columns<FIXED>(a, b, out, side); }
// Small enough for L2.
template <bool FIXED> __global__ void add_patches(const double *a, const double *b, double *out, int side) { walk_columns<FIXED>(a, b, out, side); }

template <bool FIXED> __global__ void row_totals(const double *in, double *out, int columns) {
  long row = thread_index();
  double sum = 0;
  for (int column = 0; column < columns; column++) sum += in[FIXED ? column * thread_count() + row : row * columns + column];
  out[row] = sum;
}

// Field `field` of this thread's structure: in an array of structures, or in a structure of arrays once fixed.
template <bool FIXED, int FIELDS> __device__ long field_index(int field) {
  return FIXED ? field * thread_count() + thread_index() : thread_index() * FIELDS + field;
}
template <bool FIXED> __global__ void kinetic_energy(const float *particles, float *out) {
  float sum = 0;
  for (int field = 3; field < 6; field++) {
    float speed = particles[field_index<FIXED, 12>(field)];
    sum += speed * speed;
  }
  out[thread_index()] = .5f * sum;
}
// Every field is used, so the caches hide much of the fault.
template <bool FIXED> __global__ void scale_states(const double *in, double *out) {
  for (int field = 0; field < 5; field++) out[field_index<FIXED, 5>(field)] = 2 * in[field_index<FIXED, 5>(field)];
}

// Many sweeps over a table that stays in L2.
template <bool FIXED> __global__ void sweep_table(const float *table, float *out) {
  float sum = 0;
  for (int sweep = 0; sweep < 128; sweep++) sum += table[(thread_index() + sweep * 4128) % (512 * Ki) * (FIXED ? 1 : 8)];
  out[thread_index()] = sum;
}

template <int PAD, class T> __device__ void transpose_by_tiles(const T *in, T *out, long side) {
  __shared__ T tile[32][32 + PAD];
  int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int r = 0; r < 32; r += 8) tile[threadIdx.y + r][threadIdx.x] = in[(y + threadIdx.y + r) * side + x + threadIdx.x];
  __syncthreads();
  for (int r = 0; r < 32; r += 8) out[(x + threadIdx.y + r) * side + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y + r];
}
template <bool FIXED> __global__ void swap_axes(const float *in, float *out, long side) {
  if (FIXED) return transpose_by_tiles<1>(in, out, side);
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int r = 0; r < 32; r += 8) out[x * side + y + r] = in[(y + r) * side + x];
}

// ---- Bank conflicts. The fix pads each thread's row of shared memory by one element.

// Each thread reads ELEMENTS values from global memory, and READS values from a row of shared memory for each.
template <int PITCH, int ELEMENTS, int READS, class T> __device__ void read_rows(const T *in, T *out) {
  constexpr int SIZE = 32 * PITCH + READS;
  __shared__ T weights[SIZE];
  T values[ELEMENTS];
  for (int e = 0; e < ELEMENTS; e++) values[e] = in[thread_index() + e * thread_count()];
  for (int k = threadIdx.x; k < SIZE; k += BLOCK) weights[k] = k * T(1e-4);
  __syncthreads();
  const volatile T *row = weights + threadIdx.x % 32 * PITCH;
  for (int e = 0; e < ELEMENTS; e++) {
    T sum = 0;
#pragma unroll 16
    for (int k = 0; k < READS; k++) sum += values[e] * row[k];
    out[thread_index() + e * thread_count()] = sum;
  }
}
// Bound by shared memory.
template <bool FIXED> __global__ void filter_pairs(const float *in, float *out) { read_rows<2 + FIXED, 1, 256>(in, out); }
template <bool FIXED> __global__ void filter_quads(const float *in, float *out) { read_rows<4 + FIXED, 2, 128>(in, out); }
template <bool FIXED> __global__ void filter_octets(const double *in, double *out) { read_rows<8 + FIXED, 1, 192>(in, out); }
template <bool FIXED> __global__ void filter_lines(const float *in, float *out) { read_rows<32 + FIXED, 1, 96>(in, out); }
// Bound by device memory once fixed.
template <bool FIXED> __global__ void weigh_pairs(const float *in, float *out) { read_rows<2 + FIXED, 4, 2>(in, out); }
template <bool FIXED> __global__ void weigh_quads(const double *in, double *out) { read_rows<4 + FIXED, 4, 10>(in, out); }
template <bool FIXED> __global__ void weigh_octets(const float *in, float *out) { read_rows<8 + FIXED, 4, 6>(in, out); }
template <bool FIXED> __global__ void weigh_lines(const float *in, float *out) { read_rows<32 + FIXED, 8, 3>(in, out); }
template <bool FIXED> __global__ void turn_plane(const double *in, double *out, long side) { transpose_by_tiles<FIXED>(in, out, side); }

// Conflicts of stores as well as loads: each thread keeps sixteen sums in shared memory.
template <bool FIXED> __global__ void running_moments(const float *in, float *out) {
  __shared__ float moments[BLOCK * (16 + FIXED)];
  volatile float *mine = moments + threadIdx.x * (16 + FIXED);
  float value = in[thread_index()];
  for (int k = 0; k < 16; k++) mine[k] = k;
  for (int round = 0; round < 8; round++)
    for (int k = 0; k < 16; k++) mine[k] = mine[k] * value + 1;
  out[thread_index()] = mine[0] + mine[15];
}

// ---- Atomic contention. The fix sums within a thread, a warp or a block first.

template <bool FIXED> __global__ void total_mass(const float *in, float *total, long n) {
  float sum = 0;
  GRID_STRIDE(i, n) {
    if (FIXED) sum += in[i];
    else atomicAdd(total, in[i]);
  }
  if (!FIXED) return;
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}
// Milder: one atomic for each warp and pass.
template <bool FIXED> __global__ void inner_product(const double *a, const double *b, double *total, long n) {
  double sum = 0;
  GRID_STRIDE(i, n) {
    sum += a[i] * b[i];
    if (FIXED && i + thread_count() < n) continue;
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
    sum = 0;
  }
}

template <bool FIXED, int BINS> __device__ void histogram(const unsigned *keys, unsigned *counts, long n) {
  if constexpr (FIXED) {
    __shared__ unsigned local[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK) local[bin] = 0;
    __syncthreads();
    GRID_STRIDE(i, n) atomicAdd(&local[keys[i] % BINS], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < BINS; bin += BLOCK) atomicAdd(&counts[bin], local[bin]);
  } else {
    GRID_STRIDE(i, n) atomicAdd(&counts[keys[i] % BINS], 1);
  }
}
template <bool FIXED> __global__ void count_species(const unsigned *keys, unsigned *counts, long n) { histogram<FIXED, 8>(keys, counts, n); }
template <bool FIXED> __global__ void count_shades(const unsigned *keys, unsigned *counts, long n) { histogram<FIXED, 256>(keys, counts, n); }

// Floating-point atomics on a few addresses of shared memory.
template <bool FIXED, int BINS, class T> __device__ void block_sums(const T *in, T *out, long n) {
  __shared__ T sums[BINS];
  if (threadIdx.x < BINS) sums[threadIdx.x] = 0;
  __syncthreads();
  T mine = 0;
  GRID_STRIDE(i, n) {
    if (FIXED) mine += in[i];
    else atomicAdd(&sums[threadIdx.x % BINS], in[i]);
  }
  if (FIXED) {
    for (int distance = 16; distance >= BINS; distance /= 2) mine += __shfl_down_sync(~0u, mine, distance);
    if (threadIdx.x % 32 < BINS) atomicAdd(&sums[threadIdx.x % BINS], mine);
  }
  __syncthreads();
  if (threadIdx.x < BINS) out[blockIdx.x * BINS + threadIdx.x] = sums[threadIdx.x];
}
template <bool FIXED> __global__ void block_charge(const float *in, float *out, long n) { block_sums<FIXED, 1>(in, out, n); }
template <bool FIXED> __global__ void block_spectrum(const double *in, double *out, long n) { block_sums<FIXED, 8>(in, out, n); }

// ---- Branch divergence. The fix sorts the items, so that the threads of a warp agree.

template <bool FIXED> __device__ int kind_of_item(int kinds) { return (FIXED ? blockIdx.x : threadIdx.x) % kinds; }

template <bool FIXED, int WAYS, int ROUNDS, class T> __device__ void branch(const T *in, T *out) {
  T y = in[thread_index()] / 2;
  switch (kind_of_item<FIXED>(WAYS)) {
    case 0: for (int k = 0; k < ROUNDS; k++) y = y * y * T(.2) + T(.1); break;
    case 1: for (int k = 0; k < ROUNDS; k++) y = (y - T(.3)) * y + T(.2); break;
    case 2: for (int k = 0; k < ROUNDS; k++) y = (T(.9) - y) * y + T(.05); break;
    case 3: for (int k = 0; k < ROUNDS; k++) y = (y * y - T(.5)) * y; break;
    case 4: for (int k = 0; k < ROUNDS; k++) y = (y * T(.4) + T(.1)) * y - T(.2); break;
    case 5: for (int k = 0; k < ROUNDS; k++) y = (y * y + T(.6)) * T(.3); break;
    case 6: for (int k = 0; k < ROUNDS; k++) y = T(.7) - (y + T(.1)) * y; break;
    default: for (int k = 0; k < ROUNDS; k++) y = (T(.8) - y * y) * y + T(.01);
  }
  out[thread_index()] = y;
}
template <bool FIXED> __global__ void two_phases(const float *in, float *out) { branch<FIXED, 2, 300>(in, out); }
template <bool FIXED> __global__ void four_materials(const double *in, double *out) { branch<FIXED, 4, 120>(in, out); }
template <bool FIXED> __global__ void eight_reactions(const float *in, float *out) { branch<FIXED, 8, 150>(in, out); }
// Bound by device memory once fixed.
template <bool FIXED> __global__ void eight_closures(const double *in, double *out) { branch<FIXED, 8, 16>(in, out); }
// Bound by device memory either way, so the fault should cost nothing.
template <bool FIXED> __global__ void two_limiters(const double *in, double *out) { branch<FIXED, 2, 8>(in, out); }

template <class T> __device__ T iterate(T y, int rounds) {
#pragma unroll 8
  for (int k = 0; k < rounds; k++) y = y * y * T(.1) + T(.3);
  return y;
}
// Uneven trip counts: an even spread, and one slow item in sixteen.
template <bool FIXED> __global__ void settle_cells(const float *in, float *out) {
  out[thread_index()] = iterate(in[thread_index()], 24 * (1 + kind_of_item<FIXED>(32)));
}
template <bool FIXED> __global__ void stiff_cells(const double *in, double *out) {
  int kind = FIXED ? blockIdx.x * 16 / gridDim.x : threadIdx.x % 16;
  out[thread_index()] = iterate(in[thread_index()], kind == 0 ? 800 : 40);
}

// ---- Too few blocks, or tiny ones. The fix changes only the shape of the launch.

template <class T> __device__ void stream(const T *in, T *out, long n) { GRID_STRIDE(i, n) out[i] = 2 * in[i] + 1; }
__global__ void shift_levels(const float *in, float *out, long n) { stream(in, out, n); }
__global__ void shift_pressure(const double *in, double *out, long n) { stream(in, out, n); }
__global__ void shift_heights(const double *in, double *out, long n) { stream(in, out, n); }
__global__ void shift_pixels(const float *in, float *out, long n) { stream(in, out, n); }
__global__ void shift_phases(const double *in, double *out, long n) { stream(in, out, n); }

template <class T> __device__ void crunch(const T *in, T *out, long n) { GRID_STRIDE(i, n) out[i] = iterate(in[i], 512); }
__global__ void orbit_stars(const float *in, float *out, long n) { crunch(in, out, n); }
__global__ void orbit_moons(const double *in, double *out, long n) { crunch(in, out, n); }
__global__ void orbit_comets(const float *in, float *out, long n) { crunch(in, out, n); }
__global__ void orbit_rings(const double *in, double *out, long n) { crunch(in, out, n); }

// ---- Register spills. The fix lifts the limit on registers.

template <int STATE, class T> __device__ __forceinline__ void mix(const T *in, T *out, int rounds) {
  T state[STATE];
#pragma unroll
  for (int s = 0; s < STATE; s++) state[s] = in[thread_index() + s * thread_count()];
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int s = 0; s < STATE; s++) state[s] = state[s] * T(.5) + state[(s + 7) % STATE];
  }
#pragma unroll
  for (int s = 0; s < STATE; s++) out[thread_index() + s * thread_count()] = state[s];
}
template <bool FIXED> __global__ void __launch_bounds__(BLOCK, FIXED ? 1 : 8) mix_tracers(const float *in, float *out, int rounds) { mix<48>(in, out, rounds); }
template <bool FIXED> __global__ void __launch_bounds__(BLOCK, FIXED ? 1 : 4) mix_isotopes(const double *in, double *out, int rounds) { mix<40>(in, out, rounds); }
template <bool FIXED> __global__ void __launch_bounds__(BLOCK, FIXED ? 1 : 4) mix_aerosols(const float *in, float *out, int rounds) { mix<64>(in, out, rounds); }
template <bool FIXED> __global__ void __launch_bounds__(BLOCK, FIXED ? 1 : 6) mix_salts(const double *in, double *out, int rounds) { mix<32>(in, out, rounds); }
template <bool FIXED> __global__ void __launch_bounds__(BLOCK, FIXED ? 1 : 5) mix_dyes(const float *in, float *out, int rounds) { mix<80>(in, out, rounds); }

// ---- Healthy kernels.

// Rows of an odd length, so that few warps start on a sector.
__global__ void heat_plate(const float *u, float *v, int side) {
  long x = thread_index() + 1, cell = (blockIdx.y + 1L) * side + x;
  if (x < side - 1) v[cell] = .25f * (u[cell - 1] + u[cell + 1] + u[cell - side] + u[cell + side]);
}
__global__ void heat_cube(const double *u, double *v, long side) {
  long x = thread_index() + 1, plane = side * side, cell = (blockIdx.z + 1) * plane + (blockIdx.y + 1) * side + x;
  if (x < side - 1) v[cell] = (u[cell - 1] + u[cell + 1] + u[cell - side] + u[cell + side] + u[cell - plane] + u[cell + plane]) * .125;
}
__global__ void moving_mean(const double *in, double *out) {
  double sum = 0;
  for (int k = 0; k < 9; k++) sum += in[thread_index() + k];
  out[thread_index()] = sum * .125;
}
// All threads load the same coefficients, which uses 8 bytes of each sector.
__global__ void apply_series(const double *in, const double *coefficients, double *out) {
  double x = in[thread_index()], y = 0;
  for (int k = 0; k < 12; k++) y = y * x + coefficients[k];
  out[thread_index()] = y;
}
__global__ void deposit_forces(const double *in, double *out) { atomicAdd(&out[thread_index()], in[thread_index()]); }
// Random addresses, as in `look_up`: no order of the loops coalesces them.
__global__ void count_words(const unsigned *keys, unsigned *counts) { atomicAdd(&counts[keys[thread_index()] % Mi], 1); }
__global__ void look_up(const unsigned *keys, const float *table, float *out) {
  out[thread_index()] = table[keys[thread_index()] % (128 * Mi)];
}
__global__ void tree_total(const double *in, double *out, long n) {
  __shared__ double sums[BLOCK];
  double mine = 0;
  GRID_STRIDE(i, n) mine += in[i];
  sums[threadIdx.x] = mine;
  for (int half = BLOCK / 2; half; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(out, sums[0]);
}
__global__ void tiled_product(const float *a, const float *b, float *c, int side) {
  __shared__ float left[32][32], right[32][32];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
  float sum = 0;
  for (int tile = 0; tile < side; tile += 32) {
    left[y][x] = a[row * side + tile + x], right[y][x] = b[(tile + y) * side + column];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}
__global__ void reflect_walls(const double *u, double *v, int width) {
  long i = thread_index();
  int x = (int)i % width;
  if (x == 0) v[i] = iterate(u[i + 1], 4);
  else if (x == width - 1) v[i] = -u[i - 1];
  else v[i] = .5 * (u[i - 1] + u[i + 1]);
}
__global__ void copy_vectors(const float4 *in, float4 *out) { out[thread_index()] = in[thread_index()]; }
// Launched on a halo and on the whole field.
__global__ void damp_field(const double *in, double *out, long n) { stream(in, out, n); }

// ---- The cases.

__global__ void fill(float *floats, double *doubles, unsigned *keys) {
  GRID_STRIDE(i, Gi / 4) {
    unsigned long long hash = (i + 1) * 0x9e3779b97f4a7c15ull;
    hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9ull >> 32;
    floats[i] = hash / 4294967296., keys[i] = hash;
    if (i < Gi / 8) doubles[i] = hash / 4294967296.;
  }
}

void check(int status, const char *what) {
  if (status) fprintf(stderr, "%s failed with status %d\n", what, status), exit(1);
}
template <class T> T *allocate() {
  T *buffer;
  check(cudaMalloc(&buffer, Gi), "cudaMalloc"), check(cudaMemset(buffer, 0, Gi), "cudaMemset");
  return buffer;
}

// Inputs of random numbers, and one output buffer under three types. Each holds 1 GiB.
float *floats, *float_out;
double *doubles, *double_out;
unsigned *keys, *counts;
cublasHandle_t blas;

struct Case {
  std::string name, rule;
  std::function<void(bool fixed)> launch;
};
// A kernel whose template argument fixes it.
#define TWINS(rule, kernel, grid, block, ...) \
  {#kernel, rule, [](bool fixed) { (fixed ? kernel<true> : kernel<false>)<<<grid, block>>>(__VA_ARGS__); }}
// A kernel that is fixed by one thread for each of its n items, in blocks of BLOCK.
#define RESHAPED(kernel, grid, block, in, out, n) \
  {#kernel, "underfilled-gpu", [](bool fixed) { kernel<<<fixed ? (n) / BLOCK : grid, fixed ? BLOCK : block>>>(in, out, n); }}
#define HEALTHY(kernel, grid, block, ...) {#kernel, "healthy", [](bool) { kernel<<<grid, block>>>(__VA_ARGS__); }}

void launch_sgemm(bool) {
  float one = 1, zero = 0;
  int n = 3072;
  check(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, floats, n, floats + 16 * Mi, n, &zero, float_out, n), "sgemm");
}
void launch_dgemm(bool) {
  double one = 1, zero = 0;
  int n = 2048;
  check(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, n, n, n, &one, doubles, n, doubles + 16 * Mi, n, &zero, double_out, n), "dgemm");
}
void launch_gemv(bool) {
  double one = 1, zero = 0;
  int n = 8192;
  check(cublasDgemv(blas, CUBLAS_OP_N, n, n, &one, doubles, n, doubles + 64 * Mi, 1, &zero, double_out, 1), "gemv");
}
void launch_sort(bool) {
  size_t scratch_bytes = Gi / 2;
  check(cub::DeviceRadixSort::SortKeys(counts + 128 * Mi, scratch_bytes, keys, counts, int(32 * Mi)), "sort");
}
void launch_two_shapes(bool) {
  damp_field<<<4, BLOCK>>>(doubles, double_out, Ki);
  damp_field<<<48 * Mi / BLOCK, BLOCK>>>(doubles, double_out, 48 * Mi);
}

std::vector<Case> all_cases() {
  const char *access = "uncoalesced-access", *banks = "bank-conflicts", *atomics = "atomic-contention",
             *branches = "branch-divergence", *spills = "register-spills";
  return {
      TWINS(access, real_parts, 96 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(access, even_modes, 40 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(access, red_channel, 24 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(access, sample_probes, 4 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(access, pack_density, 20 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(access, stamp_marks, 8 * Mi / BLOCK, BLOCK, float_out),
      TWINS(access, add_matrices, dim3(6144 / BLOCK, 6144), BLOCK, floats, floats + 64 * Mi, float_out, 6144),
      TWINS(access, add_patches, dim3(1024 / BLOCK, 1024), BLOCK, doubles, doubles + Mi, double_out, 1024),
      TWINS(access, row_totals, 512 * Ki / BLOCK, BLOCK, doubles, double_out, 160),
      TWINS(access, kinetic_energy, 16 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(access, scale_states, 12 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(access, sweep_table, Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(access, swap_axes, dim3(160, 160), dim3(32, 8), floats, float_out, 5120),

      TWINS(banks, filter_pairs, 8 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(banks, filter_quads, 6 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(banks, filter_octets, 3 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(banks, filter_lines, 4 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(banks, weigh_pairs, 16 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(banks, weigh_quads, 8 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(banks, weigh_octets, 12 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(banks, weigh_lines, 4 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(banks, turn_plane, dim3(192, 192), dim3(32, 8), doubles, double_out, 6144),
      TWINS(banks, running_moments, 4 * Mi / BLOCK, BLOCK, floats, float_out),

      TWINS(atomics, total_mass, FULL_GRID / 2, BLOCK, floats, float_out, 3 * Mi),
      TWINS(atomics, inner_product, FULL_GRID, BLOCK, doubles, doubles + 64 * Mi, double_out, 32 * Mi),
      TWINS(atomics, count_species, FULL_GRID, BLOCK, keys, counts, 12 * Mi),
      TWINS(atomics, count_shades, FULL_GRID, BLOCK, keys, counts, 24 * Mi),
      TWINS(atomics, block_charge, FULL_GRID, BLOCK, floats, float_out, 8 * Mi),
      TWINS(atomics, block_spectrum, FULL_GRID, BLOCK, doubles, double_out, 16 * Mi),

      TWINS(branches, two_phases, 12 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(branches, four_materials, 10 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(branches, eight_reactions, 12 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(branches, eight_closures, 32 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(branches, two_limiters, 48 * Mi / BLOCK, BLOCK, doubles, double_out),
      TWINS(branches, settle_cells, 8 * Mi / BLOCK, BLOCK, floats, float_out),
      TWINS(branches, stiff_cells, 8 * Mi / BLOCK, BLOCK, doubles, double_out),

      RESHAPED(shift_levels, 8, 512, floats, float_out, 16 * Mi),
      RESHAPED(shift_pressure, 66, 1024, doubles, double_out, 48 * Mi),
      RESHAPED(shift_heights, 132, 128, doubles, double_out, 24 * Mi),
      RESHAPED(shift_pixels, 2 * Mi, 8, floats, float_out, 16 * Mi),
      RESHAPED(shift_phases, Mi, 32, doubles, double_out, 32 * Mi),
      RESHAPED(orbit_stars, 16, 256, floats, float_out, 2 * Mi),
      RESHAPED(orbit_moons, 80, 1024, doubles, double_out, 5 * Mi),
      RESHAPED(orbit_comets, 132, 64, floats, float_out, 4 * Mi),
      RESHAPED(orbit_rings, 256 * Ki, 8, doubles, double_out, 2 * Mi),

      TWINS(spills, mix_tracers, Mi / BLOCK, BLOCK, floats, float_out, 80),
      TWINS(spills, mix_isotopes, 512 * Ki / BLOCK, BLOCK, doubles, double_out, 100),
      TWINS(spills, mix_aerosols, 512 * Ki / BLOCK, BLOCK, floats, float_out, 200),
      TWINS(spills, mix_salts, Mi / BLOCK, BLOCK, doubles, double_out, 4),
      TWINS(spills, mix_dyes, 768 * Ki / BLOCK, BLOCK, floats, float_out, 12),

      HEALTHY(heat_plate, dim3(32, 8189), BLOCK, floats, float_out, 8191),
      HEALTHY(heat_cube, dim3(2, 384, 384), 192, doubles, double_out, 386),
      HEALTHY(moving_mean, 40 * Mi / BLOCK, BLOCK, doubles, double_out),
      HEALTHY(apply_series, 48 * Mi / BLOCK, BLOCK, doubles, doubles + 64 * Mi, double_out),
      HEALTHY(deposit_forces, 32 * Mi / BLOCK, BLOCK, doubles, double_out),
      HEALTHY(count_words, 24 * Mi / BLOCK, BLOCK, keys, counts),
      HEALTHY(look_up, 16 * Mi / BLOCK, BLOCK, keys, floats, float_out),
      HEALTHY(tree_total, FULL_GRID, BLOCK, doubles, double_out, 96 * Mi),
      HEALTHY(tiled_product, dim3(48, 48), dim3(32, 32), floats, floats + 16 * Mi, float_out, 1536),
      HEALTHY(reflect_walls, 40'000'000 / BLOCK, BLOCK, doubles, double_out, 100),
      HEALTHY(copy_vectors, 32 * Mi / BLOCK, BLOCK, (float4 *)floats, (float4 *)float_out),
      {"damp_field", "healthy", launch_two_shapes},
      {"cublas_sgemm", "healthy", launch_sgemm},
      {"cublas_dgemm", "healthy", launch_dgemm},
      {"cublas_gemv", "healthy", launch_gemv},
      {"cub_sort", "healthy", launch_sort},
  };
}

float best_seconds(const Case &chosen, bool fixed) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  float best = 1e9, milliseconds;
  for (int repeat = 0; repeat < 7; repeat++) {
    // A kernel in front keeps the GPU busy meanwhile, so that the time leaves out the launch's latency on the host.
    orbit_stars<<<1, 32>>>(floats, float_out, 512);
    cudaEventRecord(start), chosen.launch(fixed), cudaEventRecord(stop), cudaEventSynchronize(stop);
    cudaEventElapsedTime(&milliseconds, start, stop);
    best = std::min(best, milliseconds / 1000);
  }
  return best;
}

int main(int argc, char **argv) {
  std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 3) {
    for (const Case &each : all_cases()) printf("%s %s\n", each.name.c_str(), each.rule.c_str());
    return 0;
  }
  floats = allocate<float>(), doubles = allocate<double>(), keys = allocate<unsigned>();
  float_out = allocate<float>(), double_out = (double *)float_out, counts = (unsigned *)float_out;
  fill<<<FULL_GRID, BLOCK>>>(floats, doubles, keys);
  check(cublasCreate(&blas), "cublasCreate");
  cudaProfilerStart();
  bool fixed = words[1] == "after";
  for (const Case &each : all_cases()) {
    if (!std::count(words.begin() + 2, words.end(), each.name)) continue;
    if (words[0] == "time") printf("%s %.7f\n", each.name.c_str(), best_seconds(each, fixed));
    else each.launch(fixed);
    check(cudaGetLastError(), each.name.c_str()), check(cudaDeviceSynchronize(), each.name.c_str());
  }
  cudaProfilerStop();
}
