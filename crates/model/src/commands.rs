//! Every command that offlens tells its user to run. Readers, rules and documents all take them from here.
//!
//! Each one works when it is run again: it replaces what the last run wrote, and never adds to it. `./app` stands for
//! the user's program, and `FILE` for a file that was given to offlens.

use crate::{Kernel, Language, ProgrammingModel, Toolchain, Vendor};

/// Without `-f true` a second run writes its report elsewhere.
macro_rules! nsys {
    ($options:literal) => {
        concat!("nsys profile -f true ", $options, "-o run ./app   # writes run.nsys-rep")
    };
}

/// Each launch with its grid, each copy with its size and kind of host memory, and each API call.
pub const NSYS_GPU_TRACE: &str = nsys!("");
/// The same, with the kernels inside CUDA graphs.
pub const NSYS_GRAPH_NODES: &str = nsys!("--cuda-graph-trace=node ");
/// The same, for a run in which CUDA may not have been traced.
pub const NSYS_TRACE_WITH_CUDA: &str = nsys!("-t cuda,nvtx,openacc ");
/// Times by kernel, direction of copy and API call, as text that can be pasted.
pub const NSYS_SUMMARY_AS_TEXT: &str = "nsys profile -f true --stats=true -o run ./app > nsys.txt";
/// This and the next are for a file that offlens cannot vouch for.
pub const NSYS_EXPORT: &str = "nsys export -f true --type sqlite -o run.sqlite FILE";
pub const NSYS_REPORT_TO_TEXT: &str = "nsys stats --force-export=true -r cuda_api_sum,cuda_gpu_trace FILE > nsys.txt";

/// Hardware counters of the first launches. See [`kernel_counters`] for those of one kernel.
pub const NCU_COUNTERS: &str = "ncu --set detailed --launch-count 20 --page raw --csv ./app > ncu.csv";
pub const NCU_REPORT: &str = "ncu --set detailed --launch-count 20 -f -o run ./app";
pub const NCU_REPORT_TO_TEXT: &str = "ncu --import FILE --page raw --csv > ncu.csv";

pub const NVPROF_TRACE: &str = "nvprof --print-gpu-trace --print-summary ./app 2> nvprof.txt";
pub const NVPROF_PROFILE_TO_TEXT: &str = "nvprof --import-profile FILE --print-gpu-trace --log-file nvprof.txt";

/// Times of kernels, copies and API calls, summed and one by one with their grids. The folder is removed first, because
/// a run without copies writes no file of copies, and would leave that of the last run in place.
pub const ROCPROF_TRACE: &str =
    "rm -rf offlens-trace; rocprofv3 --runtime-trace --stats --output-format csv -d offlens-trace -o run -- ./app";
/// The same as one database, which is the default from ROCm 7 on.
pub const ROCPROF_DATABASE: &str = "rm -rf offlens-trace; rocprofv3 --runtime-trace -d offlens-trace -o run -- ./app";
/// For a schema that offlens cannot vouch for.
pub const ROCPD_DATABASE_TO_TEXT: &str = "rocpd convert -i FILE --output-format csv";

/// Times of kernels, copies and API calls on an Intel GPU, with each kernel's grid and each copy's size.
pub const UNITRACE_TIMING: &str = "unitrace -d -h -v ./app 2> unitrace.txt";
/// The same, with the start and the end of each kernel and copy.
pub const UNITRACE_TIMELINE: &str = "unitrace -d -h -v -t ./app 2> unitrace.txt";
/// Hardware counters of every launch.
pub const UNITRACE_COUNTERS: &str = "unitrace -q ./app 2> counters.txt";
pub const INTEL_PLUGIN_PROFILE: &str = "LIBOMPTARGET_PLUGIN_PROFILE=T,usec ./app 2> profile.txt";

/// Two lines of Python, in which `step` stands for the user's work.
pub const PYTORCH_TRACE: &str = "with torch.profiler.profile() as p: step()\np.export_chrome_trace('trace.json')";

/// The same for the table, with all its rows.
pub const PYTORCH_TABLE: &str =
    "with torch.profiler.profile() as p: step()\nprint(p.key_averages().table(row_limit=-1))";

pub const PRINT_PYTORCH_TABLE: &str = "print(p.key_averages().table(row_limit=-1))";

pub const CRAY_TRACE: &str = "CRAY_ACC_DEBUG=2 srun --label ./app 2> trace.txt";
pub const NVHPC_TRACE: &str = "NV_ACC_NOTIFY=3 ./app 2> trace.txt";
pub const NVHPC_TIMING: &str = "NV_ACC_TIME=1 ./app 2> timing.txt";
pub const LLVM_TRACE: &str = "LIBOMPTARGET_INFO=57 ./app 2> trace.txt   # built with -gline-tables-only";
pub const RUNTIME_ERRORS: &str = "./app 2> errors.txt";
pub const BUILD_ERRORS: &str = "make > build.txt 2>&1";
/// The first access of a kernel that is out of bounds or misaligned, on an NVIDIA GPU.
pub const CHECK_GPU_MEMORY: &str = "compute-sanitizer ./app";
pub const BACKTRACE: &str = "gdb -batch -ex run -ex backtrace ./app";
pub const LIST_LIBRARIES: &str = "ldd ./app";

pub const CRAY_FEEDBACK: &str = "ftn -hacc -hmsgs -hlist=m app.f90 2> messages.txt";
pub const PTXAS_FEEDBACK: &str = "nvcc -Xptxas -v app.cu 2> ptxas.txt";
pub const NVHPC_FEEDBACK: &str = "nvfortran -acc -Minfo=all app.f90 2> minfo.txt";
pub const AMD_RESOURCES: &str = "hipcc -Rpass-analysis=kernel-resource-usage -c app.cpp 2> resources.txt";
pub const CLANG_REMARKS: &str = "clang++ -O2 -fopenmp --offload-arch=native -Rpass=openmp-opt -Rpass-missed=openmp-opt \
     -Rpass-analysis=openmp-opt app.cpp 2> remarks.txt";
pub const GCC_FEEDBACK: &str = "gfortran -O2 -fopenacc -fopt-info-omp app.f90 2> feedback.txt";

pub const APEX_TASK_TREE: &str =
    "apex_exec --apex:tasktree --apex:kokkos --apex:hip ./app   # or --apex:cuda; writes apex_tasktree.csv";
/// Releases before 2026 write a file, and later ones print the table themselves.
pub const KOKKOS_KERNEL_TIMER: &str = "KOKKOS_TOOLS_LIBS=libkp_kernel_timer.so ./app > kernels.txt   \
     # if it writes a .dat file: kp_reader FILE > kernels.txt";
pub const KOKKOS_TIMER_TO_TEXT: &str = "kp_reader FILE > kernels.txt";
/// Prints the back ends that Kokkos was built with.
pub const KOKKOS_CONFIGURATION: &str = "./app --kokkos-print-configuration";
pub const KOKKOS_SPACE_TIME_STACK: &str = "KOKKOS_TOOLS_LIBS=libkp_space_time_stack.so ./app > stack.txt";
pub const AMREX_TINY_PROFILE: &str = "./app inputs > run.txt   # built with TINY_PROFILE=TRUE";
pub const CALIPER_DATA_TO_TEXT: &str = "cali-query --tree FILE > caliper.txt";
pub const CALIPER_REPORT: &str = "CALI_CONFIG=runtime-report ./app 2> caliper.txt";
/// It reads the files `profile.*` of the current folder.
pub const TAU_PROFILE_TO_TEXT: &str = "pprof > tau.txt";
pub const TAU_PROFILE: &str = "rm -f profile.*.*.*; tau_exec ./app && pprof > tau.txt";

/// The time of each routine on the CPU. The event `cpu-clock` counts nanoseconds, so the report also gives the seconds,
/// and it needs no hardware counters.
pub const PERF_REPORT: &str =
    "perf record -e cpu-clock -o perf.data ./app && perf report -i perf.data --stdio --no-children > perf.txt";
pub const PERF_DATA_TO_TEXT: &str = "perf report -i FILE --stdio --no-children > perf.txt";
pub const GMON_TO_TEXT: &str = "gprof ./app FILE > gprof.txt";
pub const GPROF: &str = "./app && gprof ./app gmon.out > gprof.txt   # built with -pg";
pub const CRAYPAT_DATA_TO_TEXT: &str = "pat_report FILE > craypat.txt";
pub const CRAYPAT_LITE: &str = "srun ./app > craypat.txt   # built with the module perftools-lite loaded";

pub const MAQAO_LOOPS: &str = "maqao oneview -R1 -- ./app   # on the Loops page, tick all columns, select all and copy";
pub const WALL_TIME: &str = "time ./app";

/// A command and the shell comment at its end, which may be empty. A sentence quotes the command without its comment.
pub fn split_off_comment(command: &str) -> (&str, &str) {
    command.split_once("   # ").unwrap_or((command, ""))
}

/// The time and the grid of each launch, and the time of each copy.
pub fn gpu_trace(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => NSYS_GPU_TRACE,
        Vendor::Amd => ROCPROF_TRACE,
        Vendor::Intel => UNITRACE_TIMELINE,
    }
}

/// Writes one profile for each rank of a job.
pub fn trace_of_each_rank(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "srun nsys profile -f true -o 'run_%q{SLURM_PROCID}' ./app",
        Vendor::Amd => "rm -rf offlens-trace; srun rocprofv3 --runtime-trace -d offlens-trace -- ./app",
        Vendor::Intel => {
            "rm -rf offlens-trace; mkdir offlens-trace; mpiexec unitrace -d -h -v -o offlens-trace/run.txt ./app"
        }
    }
}

/// Hardware counters of one kernel, or without one of the first launches.
pub fn kernel_counters(vendor: Vendor, kernel: Option<&Kernel>) -> String {
    match (vendor, kernel.and_then(name_pattern)) {
        (Vendor::Nvidia, Some(pattern)) => format!(
            "ncu --set detailed --kernel-name-base demangled -k 'regex:{pattern}' --launch-count 5 --page raw --csv \
             ./app > ncu.csv"
        ),
        (Vendor::Nvidia, None) => NCU_COUNTERS.into(),
        // ROCm 7 reads `\b` as the letter b. It counts every launch, so a few more kernels do no harm.
        (Vendor::Amd, Some(pattern)) => {
            rocprof_counters(&format!("--kernel-include-regex '{}' ", pattern.replace(r"\b", "")))
        }
        (Vendor::Amd, None) => rocprof_counters(""),
        // Only the latest releases of unitrace can pick a kernel.
        (Vendor::Intel, _) => UNITRACE_COUNTERS.into(),
    }
}

/// The hardware cannot count bytes read and bytes written in one pass. Which other counters fit together depends on the
/// GPU, so each has a pass of its own.
fn rocprof_counters(filter: &str) -> String {
    format!(
        "rm -rf offlens-counters; for c in FETCH_SIZE WRITE_SIZE VALUBusy VALUUtilization LDSBankConflict; do \
         rocprofv3 --pmc $c {filter}--output-format csv -d offlens-counters -o $c -- ./app; done"
    )
}

/// The speed and the number of lanes of each GPU's PCIe link.
pub fn link_width(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => {
            "nvidia-smi --query-gpu=name,pcie.link.gen.current,pcie.link.gen.max,pcie.link.width.current,\
             pcie.link.width.max --format=csv"
        }
        Vendor::Amd => "amd-smi metric --pcie",
        Vendor::Intel => "xpu-smi discovery -d 0",
    }
}

/// The NUMA node of each GPU.
pub fn cores_near_gpu(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "nvidia-smi topo -m",
        Vendor::Amd => "amd-smi static --numa",
        Vendor::Intel => "xpu-smi topology -m",
    }
}

/// Which arrays are copied, and on which lines. Where the compiler is not known, a comment names the other ones.
pub fn runtime_trace(toolchain: Option<Toolchain>, model: Option<ProgrammingModel>) -> &'static str {
    match (toolchain, model) {
        (Some(Toolchain::Cray), _) => CRAY_TRACE,
        (Some(Toolchain::Nvhpc), _) => NVHPC_TRACE,
        (Some(Toolchain::Llvm), _) => LLVM_TRACE,
        // GCC's runtime names no arrays, so a profile tells the most.
        (Some(Toolchain::Gcc), _) => NSYS_GPU_TRACE,
        (None, Some(ProgrammingModel::OpenAcc)) => "NV_ACC_NOTIFY=3 ./app 2> trace.txt   # Cray: CRAY_ACC_DEBUG=2",
        (None, _) => "LIBOMPTARGET_INFO=57 ./app 2> trace.txt   # Cray: CRAY_ACC_DEBUG=2; NVHPC: NV_ACC_NOTIFY=3",
    }
}

/// All that the compiler says of each loop. `None` where offlens does not read that compiler's remarks.
pub fn compiler_feedback(
    toolchain: Toolchain,
    language: Option<Language>,
    model: Option<ProgrammingModel>,
) -> Option<String> {
    let is_fortran = language == Some(Language::Fortran);
    match toolchain {
        Toolchain::Cray if is_fortran => {
            let offload = if model == Some(ProgrammingModel::OpenMp) { "-homp" } else { "-hacc" };
            Some(format!("ftn {offload} -hmsgs -hlist=m app.f90 2> messages.txt"))
        }
        Toolchain::Cray | Toolchain::Llvm => None,
        Toolchain::Gcc => {
            let (compiler, source) = if is_fortran { ("gfortran", "app.f90") } else { ("g++", "app.cpp") };
            let offload = if model == Some(ProgrammingModel::OpenMp) { "-fopenmp" } else { "-fopenacc" };
            Some(format!("{compiler} -O2 {offload} -fopt-info-omp {source} 2> feedback.txt"))
        }
        Toolchain::Nvhpc => {
            let (compiler, source) = if is_fortran { ("nvfortran", "app.f90") } else { ("nvc++", "app.cpp") };
            let offload = match model {
                Some(ProgrammingModel::OpenMp) => "-mp=gpu",
                Some(ProgrammingModel::StdPar) => "-stdpar=gpu",
                _ => "-acc",
            };
            Some(format!("{compiler} {offload} -Minfo=all {source} 2> minfo.txt"))
        }
    }
}

/// A regular expression that finds the kernel's demangled name, however a tool spells the rest of it.
///
/// Of the log's text it holds only letters, digits and underscores, so it is safe between single quotes.
fn name_pattern(kernel: &Kernel) -> Option<String> {
    if let Some(name) = &kernel.name {
        return pattern_of_label(&kernel.label, name);
    }
    // Every compiler puts the routine into the name, and then the line behind `_`, `_l` or `L`.
    let routine = words(kernel.routine.as_deref()?).next()?;
    Some(format!("{routine}.*[_lL]{}", kernel.location.as_ref()?.line))
}

/// Those words of the label that the full name has in the same order. The label lacks the hashes that change with each
/// build, and has the words that tell this kernel from others.
fn pattern_of_label(label: &str, name: &str) -> Option<String> {
    let mut parts = Vec::new();
    let mut searched = 0;
    // NVIDIA's profilers drop the `_gpu` that ends the name of an OpenACC kernel.
    for word in words(label.strip_suffix("_gpu").unwrap_or(label)) {
        // In a generated name, mangling may stand between the routine and the line.
        let pieces: Vec<&str> = if name[searched..].contains(word) { vec![word] } else { word.split('_').collect() };
        for piece in pieces {
            let Some(offset) = name[searched..].find(piece).filter(|_| !piece.is_empty()) else { continue };
            let start = searched + offset;
            searched = start + piece.len();
            // A name may have been cut short anywhere, so only a bracket proves that the word ends.
            let is_function = !name[..start].ends_with(is_in_word) && name[searched..].starts_with(['(', '<']);
            parts.push(if is_function { format!(r"\b{piece}\b") } else { piece.to_owned() });
        }
    }
    if parts.is_empty() { None } else { Some(parts.join(".*")) }
}

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty())
}
