//! The entries of the glossary.

use super::Term;

const fn term(name: &'static str, other_forms: &'static [&'static str], meaning: &'static str) -> Term {
    Term { name, other_forms, meaning }
}

/// In alphabetical order.
pub static TERMS: &[Term] = &[
    term(
        "allocation",
        &[],
        "Reserving memory on the GPU for an array. Each allocation takes time, even when nothing is copied.",
    ),
    term(
        "arithmetic intensity",
        &["intensity"],
        "The floating-point operations (FLOP) that a kernel does for each byte that it reads or writes. If it is \
         low, memory limits the kernel.",
    ),
    term(
        "atomic",
        &["atomic operation", "atomic update"],
        "An update of a value that no other thread can interrupt. Threads that update the same value must wait for \
         each other.",
    ),
    term("bandwidth", &[], "The bytes that a link or a memory moves in one second."),
    term(
        "bank conflict",
        &[],
        "Several threads of a warp use different addresses in the same part (bank) of shared memory. The GPU then \
         serves them one after another.",
    ),
    term("barrier", &[], "A point in the code where each thread or rank waits for all the others."),
    term(
        "block",
        &["thread block"],
        "A group of GPU threads that run on one SM and can share memory. OpenMP calls it a team, and OpenACC a \
         gang. A block of memory is something else: one piece of memory.",
    ),
    term("cache", &[], "A small, fast memory that keeps recently used data."),
    term(
        "calibration",
        &["calibrate", "calibrated"],
        "Fitting the model of offlens to copies that you measured on your own machine. It makes the estimates more \
         accurate.",
    ),
    term(
        "clause",
        &[],
        "A part of a directive, such as map(to: u) or copyin(u). A data clause says which arrays are copied, and in \
         which direction.",
    ),
    term(
        "coalesced",
        &["uncoalesced", "coalescing"],
        "Neighbouring threads use neighbouring addresses, so the GPU serves them with one memory access. \
         Uncoalesced access needs many accesses.",
    ),
    term("compiler feedback", &[], "The messages in which a compiler says what it did with each loop."),
    term(
        "conditional patch",
        &["conditional patches"],
        "A patch that keeps the program's results only if its condition is true. You must check the condition \
         before you apply it.",
    ),
    term(
        "copy",
        &["copies"],
        "Moving data between the CPU's memory and the GPU's memory. It is much slower than using data that is \
         already on the GPU.",
    ),
    term("CUDA graph", &["HIP graph"], "A recorded sequence of launches, which the CPU starts with one call."),
    term(
        "data region",
        &[],
        "A part of the program in which arrays stay on the GPU, so that its kernels need no copies. Its directive \
         is omp target data, or acc data.",
    ),
    term(
        "dependence",
        &[],
        "One iteration of a loop uses a value that another iteration writes. Such iterations cannot run at the same \
         time.",
    ),
    term(
        "directive",
        &[],
        "A line that tells the compiler what to run on the GPU, or what to copy. It begins with #pragma omp, \
         #pragma acc, !$omp or !$acc.",
    ),
    term(
        "divergence",
        &["diverge", "divergent"],
        "The threads of a warp take different branches of an if or a loop. The GPU then runs the branches one after \
         another.",
    ),
    term("download", &[], "A copy from the GPU back to the CPU. Profilers call it device to host, or DtoH."),
    term(
        "efficiency",
        &[],
        "The speedup that you got, divided by the ideal speedup. At 100%, twice the ranks solve the same problem in \
         half the time.",
    ),
    term(
        "FLOP",
        &[],
        "One floating-point operation, such as an addition or a multiplication. FLOP/s is their number in one \
         second.",
    ),
    term(
        "fuse",
        &["fused", "fusing"],
        "To join two kernels or loops into one, so that one launch does the work of both.",
    ),
    term("gang", &[], "OpenACC's name for a block of GPU threads."),
    term("GPU-aware MPI", &[], "An MPI library that can send and receive data directly from the GPU's memory."),
    term("grid", &[], "All the blocks of one launch. If the grid is small, a part of the GPU has no work."),
    term(
        "halo exchange",
        &["halo"],
        "Neighbouring ranks send each other the edge cells of their parts of an array, usually in every step.",
    ),
    term(
        "hardware counters",
        &["counters"],
        "Counts that the processor itself keeps, such as bytes read and operations done. On a GPU, Nsight Compute \
         and rocprof read them.",
    ),
    term("kernel", &[], "A loop or a function that runs on the GPU."),
    term("latency", &[], "The time that an operation takes even when it moves or computes almost nothing."),
    term(
        "launch",
        &["launches", "launched"],
        "The CPU asks the GPU to run a kernel once. Each launch takes a few microseconds, however small the kernel \
         is.",
    ),
    term(
        "link",
        &[],
        "The connection between the CPU and the GPU, such as PCIe or NVLink. Every upload and download uses it. \
         To link a program is something else: the last step of a build.",
    ),
    term(
        "load imbalance",
        &["imbalance"],
        "Some ranks or threads have more work than others. The others then wait for them.",
    ),
    term(
        "local memory",
        &["scratch memory"],
        "The part of the GPU's main memory that keeps a thread's private data when it is not in registers. It is \
         much slower than registers.",
    ),
    term("loop nest", &[], "A loop together with the loops inside it."),
    term(
        "managed memory",
        &["unified memory"],
        "Memory that both the CPU and the GPU can use. The driver moves each page to the processor that needs it.",
    ),
    term("migration", &[], "The driver moves a page of managed memory between the CPU and the GPU."),
    term("node", &[], "One computer of a cluster."),
    term(
        "NUMA node",
        &[],
        "A group of CPU cores with the memory that is nearest to them. Each GPU is connected to one such group.",
    ),
    term(
        "NVTX range",
        &[],
        "A part of your program that you name for the profiler. NVIDIA's library for this is NVTX, and AMD's is \
         ROCTx.",
    ),
    term(
        "occupancy",
        &[],
        "The warps that an SM runs at the same time, as a share of its maximum. With few warps, the SM has nothing \
         to do while they wait for memory.",
    ),
    term(
        "offload",
        &["offloaded", "offloading"],
        "To run a part of a program on the GPU, usually with OpenMP or OpenACC directives.",
    ),
    term("overlap", &[], "To do two things at the same time, such as a copy and a kernel."),
    term(
        "page fault",
        &[],
        "A processor uses managed memory that is not on its side yet. It must wait until the driver has moved that \
         page.",
    ),
    term(
        "pageable memory",
        &["pageable"],
        "Ordinary CPU memory, from malloc, new or allocate. The driver first copies it to a buffer of its own, so \
         copies are slower than from pinned memory.",
    ),
    term("patch", &["patches"], "A file that lists changes to your source. The command git apply makes these changes."),
    term(
        "pinned memory",
        &["pinned"],
        "CPU memory that the operating system may not move. The GPU can copy it directly, at the full speed of the \
         link.",
    ),
    term("port", &["porting"], "To change code so that it runs on the GPU."),
    term(
        "prefetch",
        &["prefetches"],
        "To move data before it is needed. For managed memory, one prefetch replaces many page faults.",
    ),
    term("profile", &[], "What a profiler measured in a run: how long each kernel, copy or routine took."),
    term(
        "race",
        &[],
        "Two threads use the same memory at the same time, and one of them writes. The result then depends on their \
         order.",
    ),
    term("rank", &[], "One process of an MPI job. Usually each rank uses one GPU."),
    term("reduction", &[], "Combining the values of all threads into one, such as a sum or a maximum."),
    term(
        "register",
        &[],
        "The fastest memory of a thread. If each thread needs many registers, fewer threads can run at the same \
         time.",
    ),
    term(
        "roofline",
        &[],
        "A chart of the highest speed that a kernel can reach at each arithmetic intensity. It shows whether memory \
         or arithmetic limits the kernel.",
    ),
    term(
        "runtime",
        &[],
        "The library that carries out a program's directives or GPU calls. It allocates GPU memory, copies data and \
         launches kernels.",
    ),
    term(
        "safe patch",
        &["safe patches"],
        "A patch for which offlens has proved, from your source, that the program's results stay the same.",
    ),
    term("sampled time", &[], "The time that a CPU profiler finds by looking at the program at regular moments."),
    term("scalar", &[], "A single value, not an array. A scalar CPU instruction works on one value at a time."),
    term("sector", &[], "The smallest piece of memory that a GPU's cache moves. On NVIDIA GPUs it has 32 bytes."),
    term("shared memory", &[], "A small, fast memory that the threads of one block share. AMD calls it LDS."),
    term(
        "SM",
        &["multiprocessor", "compute unit"],
        "A streaming multiprocessor: one of the many units of a GPU that run blocks. AMD calls it a compute unit.",
    ),
    term(
        "speedup",
        &[],
        "The time before a change, divided by the time after it. A speedup of 2x means half the time.",
    ),
    term("spill", &["spilled"], "A thread needs more registers than it has, so it keeps some values in slower memory."),
    term(
        "stream",
        &[],
        "A queue of work for the GPU. Work in one stream runs in order, and work in different streams can overlap.",
    ),
    term(
        "stride",
        &["strided"],
        "The distance in memory between the elements that neighbouring threads or iterations use. A stride of 1 is \
         fastest.",
    ),
    term("strong scaling", &[], "More ranks solve a problem of the same size. Ideally the time falls in proportion."),
    term(
        "sweep",
        &[],
        "A measurement that times copies of many sizes on your machine. offlens uses it for calibration.",
    ),
    term(
        "synchronisation",
        &["synchronise", "synchronising"],
        "Waiting until other work has finished. Usually the CPU waits for the GPU.",
    ),
    term("team", &[], "OpenMP's name for a block of GPU threads."),
    term(
        "thread",
        &[],
        "One sequence of instructions that runs beside others. A GPU needs tens of thousands of threads to be busy.",
    ),
    term("tile", &[], "A small part of an array that is kept in a fast memory while the threads work on it."),
    term(
        "timeline",
        &[],
        "A profile that has the start and the end of every kernel and copy. It also shows when the GPU is idle.",
    ),
    term(
        "trace",
        &[],
        "A log in which the OpenMP or OpenACC runtime prints every copy and launch. It has names and source lines, \
         but usually no times.",
    ),
    term(
        "unroll",
        &["unrolled", "unrolling"],
        "The compiler writes the body of a loop several times, so that the loop has fewer iterations.",
    ),
    term("upload", &[], "A copy from the CPU to the GPU. Profilers call it host to device, or HtoD."),
    term(
        "vectorisation",
        &["vectorise", "vectorised"],
        "The compiler makes one CPU instruction work on several elements of an array at the same time.",
    ),
    term("wall time", &[], "The real time from the start of a run to its end. The command time ./app measures it."),
    term(
        "warp",
        &["wavefront", "wave"],
        "A group of GPU threads that run each instruction together. It has 32 threads on NVIDIA GPUs. AMD calls it \
         a wavefront, which usually has 64.",
    ),
    term("weak scaling", &[], "The problem grows with the number of ranks. Ideally the time stays the same."),
];
