//! Gives the next step its command, and says what that will show.

use offlens_model::{Counters, NextLog, Toolchain, code, commands};

use crate::{Context, summary::verdict::doubt::NextStep};

impl NextStep<'_> {
    pub fn describe(&self, analysis: &Context) -> NextLog {
        let mut gives = String::from(self.purpose());
        if self.is_profile() && may_be_amd(analysis) {
            gives += &format!(" On an AMD GPU, run `{}` instead.", commands::ROCPROF_TRACE);
        }
        NextLog { gives, command: self.command(analysis) }
    }

    fn is_profile(&self) -> bool {
        matches!(self, Self::Profile | Self::ProfileOfLongerRun | Self::WholeProfile | Self::GpuTrace | Self::Grid(_))
    }

    /// The verdict's second sentence, without its full stop.
    pub fn action(&self) -> String {
        let goal = match self {
            Self::ProfileOfLongerRun => return "Profile a run of your real size with the command below".into(),
            Self::LongerTrace => return "Trace a run of your real size with the command below".into(),
            Self::EachLogAlone => return "Analyse each log on its own with the command below".into(),
            Self::WholeFlatProfile => return "Give offlens the whole output of the profiler".into(),
            Self::NameOfGpu => return "Choose your GPU to learn whether memory or arithmetic limits the kernel".into(),
            Self::Profile => "measure the kernels and the copies",
            Self::GpuTrace => "measure each launch and each copy",
            Self::GraphNodes => "measure each kernel in the graphs",
            Self::AllRanks | Self::RecordAllRanks => "measure every rank",
            Self::Grid(kernel) => &format!("learn whether {} has too few threads", code(&kernel.label)),
            Self::Counters(Some(kernel)) if kernel.counters != Counters::default() => {
                &format!("learn whether {} does needless work", code(&kernel.label))
            }
            Self::Counters(Some(kernel)) => {
                &format!("learn whether memory or arithmetic limits {}", code(&kernel.label))
            }
            Self::Counters(None) | Self::WholeProfile | Self::WholeRuntimeTrace => "get a complete log",
            Self::RuntimeTrace => "learn which arrays the program copies",
            Self::LabelledTrace | Self::TraceOfOneThread => "get a trace whose lines are not mixed",
            Self::WholeFeedback => "get all the compiler's feedback",
            Self::CpuSamples => "learn where the CPU spends its time",
            Self::MoreCpuSamples => "profile a longer run",
            Self::CpuSamplesWithNames => "profile a new build that has optimisation and names",
            Self::CpuLoops => "learn what limits the longest loops",
            Self::AllLoopColumns => "get the whole table of loops",
            Self::WallTime => "learn how much this matters for the whole run",
            Self::PyTorchTrace => "measure each operator and its kernels",
            Self::KokkosTree => "measure the regions, the kernels and the copies",
            Self::KokkosBackEnd => "learn whether the kernels run on a GPU",
        };
        format!("Run the command below to {goal}")
    }

    /// What the command does, and what to do with its output.
    fn purpose(&self) -> &'static str {
        match self {
            Self::Profile => "This command times the kernels and the copies of the whole run. Give offlens both logs.",
            Self::ProfileOfLongerRun => {
                "Use your real problem size and number of steps. The start of the program then matters less."
            }
            Self::GpuTrace => "This command lists each launch with its grid, and each copy with its size and time.",
            Self::GraphNodes => "This command profiles the run again, and times each kernel of a graph.",
            Self::AllRanks => {
                "This command profiles every rank. Give offlens all the files to see which rank the others wait for."
            }
            Self::RecordAllRanks => "This command records every rank. Give offlens the whole folder.",
            Self::Grid(_) => "This command shows the grid of each launch: its number of blocks and threads.",
            Self::Counters(Some(kernel)) if kernel.counters != Counters::default() => {
                "This command records the counters for wasted memory traffic, bank conflicts, atomics and idle threads."
            }
            Self::Counters(_) => {
                "This command records the hardware counters, which show what limits a kernel. Give offlens both logs."
            }
            Self::WholeProfile => "This command profiles the run again. Give offlens the whole output.",
            Self::RuntimeTrace => "This command lists each copy with its array and its source line.",
            Self::WholeRuntimeTrace => "This command traces the run again. Give offlens the whole file.",
            Self::LabelledTrace => {
                "This command writes the rank before each line. With Open MPI, use `mpirun --tag-output`. If several \
                 threads of one rank use the GPU, also set `OMP_NUM_THREADS=1`."
            }
            Self::TraceOfOneThread => {
                "This command traces the run with one CPU thread for each rank. Also give each rank only one GPU."
            }
            Self::LongerTrace => "Use your real problem size and number of steps.",
            Self::WholeFeedback => "Compile the whole routine again, and give offlens all the feedback.",
            Self::CpuSamples => "This command lists the routines in which the CPU spends its time.",
            Self::MoreCpuSamples => "Choose an input for which the run lasts at least ten seconds.",
            Self::CpuSamplesWithNames => "First build the program with `-O2 -g`, and do not strip it.",
            Self::CpuLoops => "This command lists the loops that take the time, and what limits each loop.",
            Self::WholeFlatProfile => "Include the whole report, from its first line to its last.",
            Self::AllLoopColumns => "Give offlens the whole table of loops, together with the table of functions.",
            Self::WallTime => {
                "Time the run without any profiler. Enter the wall time under Hardware on the page, or with `--wall`."
            }
            Self::PyTorchTrace => "This code records every operator and kernel. Give offlens the file `trace.json`.",
            Self::KokkosTree => {
                "This command times the regions, kernels and copies as a tree. Give offlens the whole report."
            }
            Self::KokkosBackEnd => "This command shows whether Kokkos uses one core, many cores or a GPU.",
            Self::EachLogAlone => "The logs do not match, so run this command once for each file.",
            Self::NameOfGpu => {
                "This command lists the known GPUs. Choose yours under Hardware on the page, or with `--device`."
            }
        }
    }

    fn command(&self, analysis: &Context) -> String {
        let (run, vendor) = (&analysis.run, analysis.vendor());
        let runtime_trace = commands::runtime_trace(run.toolchain, run.programming_model);
        match *self {
            Self::Profile | Self::ProfileOfLongerRun | Self::WholeProfile | Self::GpuTrace | Self::Grid(_) => {
                commands::gpu_trace(vendor).into()
            }
            Self::AllRanks => commands::trace_of_each_rank(vendor).into(),
            Self::RecordAllRanks => "srun offlens record -o run -- ./app".into(),
            Self::GraphNodes => commands::NSYS_GRAPH_NODES.into(),
            Self::Counters(kernel) => commands::kernel_counters(vendor, kernel),
            Self::LabelledTrace if run.toolchain != Some(Toolchain::Cray) => {
                runtime_trace.replacen("./app", "srun --label ./app", 1)
            }
            Self::TraceOfOneThread => format!("OMP_NUM_THREADS=1 {runtime_trace}"),
            Self::RuntimeTrace | Self::WholeRuntimeTrace | Self::LongerTrace | Self::LabelledTrace => {
                runtime_trace.into()
            }
            Self::WholeFeedback => {
                let toolchain = run.toolchain.unwrap_or(Toolchain::Nvhpc);
                commands::compiler_feedback(toolchain, run.language, run.programming_model)
                    .unwrap_or_else(|| runtime_trace.into())
            }
            Self::CpuSamples | Self::MoreCpuSamples | Self::CpuSamplesWithNames => commands::PERF_REPORT.into(),
            Self::CpuLoops | Self::AllLoopColumns => commands::MAQAO_LOOPS.into(),
            Self::PyTorchTrace => commands::PYTORCH_TRACE.into(),
            Self::KokkosTree => commands::KOKKOS_SPACE_TIME_STACK.into(),
            Self::KokkosBackEnd => commands::KOKKOS_CONFIGURATION.into(),
            Self::WallTime => commands::WALL_TIME.into(),
            Self::EachLogAlone | Self::WholeFlatProfile => "offlens analyze FILE".into(),
            Self::NameOfGpu => "offlens devices".into(),
        }
    }
}

/// Cray's and LLVM's runtimes serve both makers, and do not always name the GPU.
fn may_be_amd(analysis: &Context) -> bool {
    let is_vendor_known = analysis.machine.device().is_some() || analysis.run.device.vendor.is_some();
    !is_vendor_known && matches!(analysis.run.toolchain, Some(Toolchain::Cray | Toolchain::Llvm))
}
