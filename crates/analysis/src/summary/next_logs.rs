//! Which further log would sharpen the answer.

use offlens_model::*;

use crate::{Context, rules::Diagnosis};

const MOST: usize = 3;

pub fn next_logs(cx: &Context, found: &Diagnosis) -> Vec<NextLog> {
    let run = &cx.run;
    let amd = cx.amd();
    let by_vendor = |nvidia, other| if amd { other } else { nvidia };
    let directives = matches!(run.programming_model, Some(ProgrammingModel::OpenAcc | ProgrammingModel::OpenMp));
    let on_gpu = !run.kernels.is_empty() || !run.transfers.is_empty() || !run.compiled_kernels.is_empty();
    let timed = run.kernels.iter().any(|kernel| kernel.time.is_some()) && !found.process.scope.replayed;
    let named = run.transfers.iter().any(|row| row.array.is_some());
    let counted = run.kernels.iter().any(|kernel| kernel.counters != Counters::default());
    let fired = |rule: &str| found.findings.iter().any(|finding| finding.rule.as_str() == rule);
    let failed = fired("runtime-error");
    let calls_only = !on_gpu && run.calls.iter().any(|call| matches!(call.layer, Layer::Api | Layer::System));
    let trace = match (run.toolchain, run.programming_model) {
        (Some(Toolchain::Cray), _) => "CRAY_ACC_DEBUG=2 ./app",
        (Some(Toolchain::Nvhpc), _) => "NV_ACC_NOTIFY=3 ./app",
        (Some(Toolchain::Llvm), _) => "LIBOMPTARGET_INFO=57 ./app",
        (_, Some(ProgrammingModel::OpenAcc)) => "NV_ACC_NOTIFY=3 ./app   # Cray: CRAY_ACC_DEBUG=2",
        _ => "LIBOMPTARGET_INFO=57 ./app   # Cray: CRAY_ACC_DEBUG=2; NVHPC: NV_ACC_NOTIFY=3",
    };
    let feedback = match run.toolchain {
        Some(Toolchain::Cray) => Some("ftn -hmsgs ...").filter(|_| run.language == Some(Language::Fortran)),
        Some(Toolchain::Nvhpc) if run.language == Some(Language::Fortran) => Some("nvfortran -Minfo=accel,mp ..."),
        Some(Toolchain::Nvhpc) => Some("nvc++ -Minfo=accel,mp ..."),
        _ => None,
    };
    if run.is_failed_build() {
        return Vec::new();
    }
    let wanted = [
        (
            !named
                && ((failed && run.accounts().all(|process| process.allocations.is_empty()))
                    || (directives && on_gpu && (!timed || fired("transfer-bound") || fired("repeated-transfer")))),
            "Which arrays are mapped and copied, and on which lines.",
            trace,
        ),
        (
            (on_gpu || calls_only) && !timed && !failed,
            "Measured times for kernels and copies, over the whole run.",
            by_vendor(
                "nsys profile --stats=true ./app",
                "rocprofv3 --stats --kernel-trace --memory-copy-trace --output-format csv -- ./app",
            ),
        ),
        (
            timed && !amd && run.transfers.iter().any(|row| row.bytes.is_none()) && fired("transfer-bound") && !named,
            "The size and the host memory of each copy, to judge the link.",
            "nsys profile -o run ./app && nsys stats --report cuda_gpu_trace run.nsys-rep",
        ),
        (
            timed && !counted && (fired("hot-kernel") || fired("slow-twin")),
            "Why the longest kernels take their time, from hardware counters.",
            by_vendor(
                "ncu --set roofline --launch-count 20 --csv --page raw ./app",
                "rocprofv3 --pmc FETCH_SIZE --kernel-trace --output-format csv -- ./app",
            ),
        ),
        (
            feedback.is_some()
                && run.remarks.is_empty()
                && (fired("serial-kernel") || fired("underfilled-gpu") || fired("slow-twin")),
            "The compiler's reasons for each loop's schedule.",
            feedback.unwrap_or_default(),
        ),
        (
            on_gpu && found.saving.is_some() && found.costs.wall.is_none() && !found.process.scope.replayed,
            "The wall time with logging off, which bounds every saving. Enter it with the hardware, or as `--wall`.",
            "time ./app",
        ),
    ];
    let wanted = wanted.into_iter().filter(|log| log.0).take(MOST);
    wanted.map(|(_, gives, command)| NextLog { gives: gives.into(), command: command.into() }).collect()
}
