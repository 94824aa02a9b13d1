// Faults that only a timeline shows, each with its fix, and healthy programs that look faulty.
// Usage: timeline PROGRAM before|after [OPTION=NUMBER]...   Prints the wall seconds of the steps.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <functional>
#include <map>
#include <nvtx3/nvToolsExt.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;

std::map<std::string, long> options = {
    {"cells", 32768},  // floats in the field
    {"rounds", 0},     // of arithmetic on each cell: the length of a kernel
    {"steps", 20},
    {"kernels", 1},    // in each step
    {"sync", 0},       // 1 waits after each kernel
    {"up", 0},         // 1 uploads the field in each step
    {"down", 0},       // 1 downloads it
    {"host_us", 0},    // work on the host
    {"host_cells", 0}, // floats that the host writes to a file, or touches in managed memory
    {"nvtx", 1},       // 0 leaves out all ranges
};
bool fixed;
long cells, bytes, rounds, steps, kernels;
float *field;
cudaStream_t streams[4];

void check(cudaError_t status) {
  if (status) fprintf(stderr, "%s\n", cudaGetErrorString(status)), exit(1);
}

struct Range {
  bool on = options["nvtx"];
  explicit Range(const char *name) { if (on) nvtxRangePushA(name); }
  ~Range() { if (on) nvtxRangePop(); }
};

__global__ void evolve(const float *in, float *out, long n, int rounds) {
  long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (i >= n) return;
  float y = in[i];
#pragma unroll 16
  for (int k = 0; k < rounds; k++) y = y * y * .1f + .3f;
  out[i] = y;
}
void launch(const float *in, float *out, long n, cudaStream_t stream) { evolve<<<(n + 255) / 256, 256, 0, stream>>>(in, out, n, rounds); }
void launch() { launch(field, field, cells, streams[0]); }
void finish() { check(cudaStreamSynchronize(streams[0])); }

float *host_field(bool pinned) {
  float *host;
  if (pinned) check(cudaMallocHost(&host, bytes));
  else host = new float[cells];
  for (long i = 0; i < cells; i++) host[i] = i % 1000 * 1e-3f;
  return host;
}

void time_steps(const std::function<void(long step)> &body) {
  check(cudaDeviceSynchronize());
  auto start = Clock::now();
  for (long step = 0; step < steps; step++) {
    Range range("step");
    body(step);
  }
  check(cudaDeviceSynchronize());
  printf("wall %.6f\n", std::chrono::duration<double>(Clock::now() - start).count());
}

// ---- Faults.

// Many short kernels. Fixed: one graph for each step.
void launches() {
  cudaGraphExec_t replay;
  if (fixed) {
    cudaGraph_t graph;
    check(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    for (int k = 0; k < kernels; k++) launch();
    check(cudaStreamEndCapture(streams[0], &graph));
    check(cudaGraphInstantiate(&replay, graph, 0)), check(cudaGraphUpload(replay, streams[0]));
  }
  bool sync = options["sync"];
  time_steps([&](long) {
    if (fixed) return check(cudaGraphLaunch(replay, streams[0]));
    for (int k = 0; k < kernels; k++) {
      launch();
      if (sync) finish();
    }
  });
}

// A residual is read after each step. Fixed: after each hundredth.
void readback() {
  time_steps([](long step) {
    for (int k = 0; k < kernels; k++) launch();
    if (fixed && step % 100 != 99) return;
    float residual;
    check(cudaMemcpy(&residual, field, sizeof residual, cudaMemcpyDeviceToHost));
  });
}

void copy_and_compute(float *host, long first, long n, cudaStream_t stream) {
  static bool up = options["up"], down = options["down"];
  if (up) check(cudaMemcpyAsync(field + first, host + first, n * sizeof(float), cudaMemcpyHostToDevice, stream));
  launch(field + first, field + first, n, stream);
  if (down) check(cudaMemcpyAsync(host + first, field + first, n * sizeof(float), cudaMemcpyDeviceToHost, stream));
}

// Copies from or to pageable memory. Fixed: pinned.
void pageable() {
  float *host = host_field(fixed);
  time_steps([&](long) { copy_and_compute(host, 0, cells, streams[0]), finish(); });
}

// Pinned copies and a kernel take turns. Fixed: in pieces, on four streams.
void overlap() {
  float *host = host_field(true);
  long pieces = fixed ? 16 : 1, n = cells / pieces;
  time_steps([&](long) {
    for (long piece = 0; piece < pieces; piece++) copy_and_compute(host, piece * n, n, streams[piece % 4]);
    check(cudaDeviceSynchronize());
  });
}

// The GPU waits for work on the host. Fixed: the kernels are launched first, and run meanwhile.
void beside_host(const char *name, const std::function<void()> &work) {
  time_steps([&](long) {
    for (int k = 0; k < kernels; k++) launch();
    if (!fixed) finish();
    {
      Range range(name);
      work();
    }
    if (fixed) finish();
  });
}
void host_work() {
  beside_host("update_mesh", [] {
    for (auto end = Clock::now() + microseconds(options["host_us"]); Clock::now() < end;) {}
  });
}
void host_sleep() {
  beside_host("wait_for_input", [] { usleep(options["host_us"]); });
}
void host_write() {
  std::vector<float> snapshot(options["host_cells"], 1);
  ssize_t size = snapshot.size() * sizeof(float);
  int file = open("snapshot.bin", O_WRONLY | O_CREAT | O_TRUNC, 0644);
  unlink("snapshot.bin");
  beside_host("write_snapshot", [&] {
    if (write(file, snapshot.data(), size) != size) perror("snapshot.bin"), exit(1);
  });
  close(file);
}

// A scratch array is allocated and freed in each step. Fixed: once.
void scratch() {
  float *work;
  if (fixed) check(cudaMalloc(&work, bytes));
  time_steps([&](long) {
    if (!fixed) check(cudaMalloc(&work, bytes));
    launch(field, work, cells, streams[0]), launch(work, field, cells, streams[0]), finish();
    if (!fixed) check(cudaFree(work));
  });
}

// The host touches managed pages between the kernels. Fixed: it does not.
void managed() {
  check(cudaMallocManaged(&field, bytes));
  launch();
  long touched = options["host_cells"];
  time_steps([&](long) {
    launch(), finish();
    if (!fixed) for (long i = 0; i < touched; i += 1024) field[i] += 1e-3f;
  });
}

// ---- Healthy programs. The fixed `overlap` and `launches` serve as such too.

void steady() {
  time_steps([](long) {
    for (int k = 0; k < kernels; k++) launch();
    finish();
  });
}

// The GPU is idle for long, but only once, before the steps.
void late_start() {
  float *host = host_field(true);
  {
    Range range("read_input");
    usleep(options["host_us"]);
  }
  check(cudaMemcpy(field, host, bytes, cudaMemcpyHostToDevice));
  steady();
}

// A second thread spends the whole run waiting for events.
void watcher() {
  std::vector<cudaEvent_t> done(steps);
  for (auto &event : done) check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
  std::thread monitor;
  time_steps([&](long step) {
    launch(), check(cudaEventRecord(done[step], streams[0]));
    if (step < steps - 1) return;
    monitor = std::thread([&] {
      for (auto event : done) {
        Range range("wait_for_step");
        check(cudaEventSynchronize(event));
      }
    });
  });
  monitor.join();
}

// Only waits for an idle stream, to measure what a profiler adds to a call.
void idle_calls() {
  time_steps([](long) { finish(); });
}

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> programs = {
      {"launches", launches}, {"readback", readback}, {"pageable", pageable}, {"overlap", overlap},
      {"host-work", host_work}, {"host-sleep", host_sleep}, {"host-write", host_write}, {"scratch", scratch},
      {"managed", managed}, {"steady", steady}, {"late-start", late_start}, {"watcher", watcher}, {"idle-calls", idle_calls}};
  if (argc < 3 || !programs.count(argv[1])) return fputs("Usage: timeline PROGRAM before|after [OPTION=NUMBER]...\n", stderr), 2;
  fixed = argv[2] == std::string("after");
  for (std::string word : std::vector<std::string>(argv + 3, argv + argc)) {
    size_t equals = word.find('=');
    options.at(word.substr(0, equals)) = std::stol(word.substr(equals + 1));
  }
  cells = options["cells"], rounds = options["rounds"], steps = options["steps"], kernels = options["kernels"];
  bytes = cells * sizeof(float);
  check(cudaMalloc(&field, bytes)), check(cudaMemset(field, 0, bytes));
  for (auto &stream : streams) check(cudaStreamCreate(&stream));
  launch(), finish();
  programs.at(argv[1])();
  check(cudaGetLastError());
}
