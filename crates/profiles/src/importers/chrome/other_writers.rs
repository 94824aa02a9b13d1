//! Knows the traces of tools that offlens does not read, to say what they are and what to record instead.

use offlens_model::commands;

use super::event::{Event, TellingArguments};

pub struct OtherWriter {
    /// Completes "This is a trace of".
    what: &'static str,
    wrote: fn(&Signs) -> bool,
    advice: Advice,
}

enum Advice {
    /// A profile of NVIDIA's or AMD's.
    Profile,
    Command(&'static str),
    Sentence(&'static str),
}

/// What one event shows of its writer.
struct Signs<'a> {
    category: &'a str,
    name: &'a str,
    pid: &'a str,
    /// The name that the event gives to a lane.
    lane: &'a str,
    has_apex_task: bool,
}

static OTHER_WRITERS: &[OtherWriter] = &[
    OtherWriter {
        what: "offlens itself, for Perfetto",
        wrote: |signs| signs.lane.starts_with("offlens: "),
        advice: Advice::Sentence("Give offlens the log or the saved analysis that this trace was made from."),
    },
    OtherWriter {
        what: "`LIBOMPTARGET_PROFILE`. It has only the CPU's times, and leaves out short events",
        wrote: |signs| {
            matches!(signs.name, "HostToDev" | "DevToHost")
                || ["Runtime: ", "__tgt_", "targetData", "Kernel Target"]
                    .iter()
                    .any(|start| signs.name.starts_with(start))
        },
        advice: Advice::Command(commands::LLVM_TRACE),
    },
    OtherWriter {
        what: "clang's `-ftime-trace`. It times the compiler, and not the program",
        wrote: |signs| matches!(signs.name, "ExecuteCompiler" | "Total ExecuteCompiler" | "Total Frontend"),
        advice: Advice::Profile,
    },
    OtherWriter {
        what: "a web browser or of Node.js",
        wrote: |signs| signs.category == "__metadata" || signs.category.contains("devtools.timeline"),
        advice: Advice::Profile,
    },
    OtherWriter { what: "APEX", wrote: |signs| signs.has_apex_task, advice: Advice::Command(commands::APEX_TASK_TREE) },
    OtherWriter {
        what: "Kokkos Tools. It has only the CPU's times",
        wrote: |signs| matches!(signs.category, "[for]" | "[reduce]" | "[scan]" | "[region]" | "[copy]"),
        advice: Advice::Profile,
    },
    OtherWriter {
        what: "Intel's unitrace",
        wrote: |signs| {
            signs.category == "gpu_op" || signs.lane.starts_with("HOST<") || signs.lane.starts_with("DEVICE<")
        },
        advice: Advice::Command(commands::UNITRACE_TIMELINE),
    },
    OtherWriter {
        what: "JAX or TensorFlow",
        wrote: |signs| signs.lane.contains("/device:") || signs.lane.contains("/host:CPU"),
        advice: Advice::Profile,
    },
    OtherWriter {
        what: "PyTorch's old autograd profiler. It lists no kernels",
        wrote: |signs| matches!(signs.pid, "CPU functions" | "CUDA functions"),
        advice: Advice::Sentence("Record with `torch.profiler.profile` instead, and call its `export_chrome_trace`."),
    },
];

pub fn writer_of(event: &Event) -> Option<&'static OtherWriter> {
    let arguments: TellingArguments = event.arguments();
    let signs = Signs {
        category: event.category.word(),
        name: &event.name.text(),
        pid: &event.pid.text(),
        lane: &if event.phase.word() == "M" { arguments.name.text() } else { "".into() },
        has_apex_task: arguments.apex_task.is_present(),
    };
    OTHER_WRITERS.iter().find(|writer| (writer.wrote)(&signs))
}

pub fn note_on(writer: Option<&OtherWriter>) -> String {
    let what = match writer {
        Some(writer) => format!("This is a trace of {}.", writer.what),
        None => "This is a trace in Chrome's format, from a tool that offlens does not know.".into(),
    };
    let advice = match writer.map_or(&Advice::Profile, |writer| &writer.advice) {
        Advice::Profile => format!(
            "Record the run with `{}` on NVIDIA, or with `{}` on AMD.",
            commands::NSYS_GPU_TRACE,
            commands::ROCPROF_TRACE
        ),
        Advice::Command(command) => format!("Record the run with `{command}`."),
        Advice::Sentence(sentence) => (*sentence).into(),
    };
    format!("{what} In this format, offlens reads only the traces of the PyTorch profiler and of rocprof v1. {advice}")
}
