//! The names of directives and clauses, through OpenMP 6.0 and OpenACC 3.3.

use offlens_model::ProgrammingModel;

/// OpenMP's constructs that can be combined with those in [`OPENMP_INNER_WORDS`].
#[rustfmt::skip]
const OPENMP_OUTER_WORDS: &[&str] = &[
    "target", "teams", "distribute", "parallel", "for", "do", "masked", "master", "single", "task", "taskloop",
];

#[rustfmt::skip]
const OPENMP_INNER_WORDS: &[&str] = &[
    "teams", "distribute", "parallel", "for", "do", "simd", "loop", "masked", "master", "single", "task", "taskloop",
    "sections", "workshare", "workdistribute",
];

#[rustfmt::skip]
const OPENMP_NAMES: &[&str] = &[
    "allocate", "allocators", "assume", "assumes", "atomic", "barrier", "begin assumes", "begin declare target",
    "begin declare variant", "begin metadirective", "cancel", "cancellation point", "critical", "declare induction",
    "declare mapper", "declare reduction", "declare simd", "declare target", "declare variant", "depobj", "dispatch",
    "distribute", "do", "error", "flush", "for", "fuse", "groupprivate", "interchange", "interop", "loop", "masked",
    "master", "metadirective", "nothing", "ordered", "parallel", "requires", "reverse", "scan", "scope", "section",
    "sections", "simd", "single", "split", "stripe", "target", "target data", "target enter data", "target exit data",
    "target update", "task", "task iteration", "taskgraph", "taskgroup", "taskloop", "taskwait", "taskyield", "teams",
    "threadprivate", "tile", "unroll", "workdistribute", "workshare",
];

#[rustfmt::skip]
const OPENACC_NAMES: &[&str] = &[
    "atomic", "cache", "data", "declare", "enter data", "exit data", "host_data", "init", "kernels", "kernels loop",
    "loop", "parallel", "parallel loop", "routine", "serial", "serial loop", "set", "shutdown", "update", "wait",
];

#[rustfmt::skip]
const OPENMP_CLAUSES: &[&str] = &[
    "absent", "acq_rel", "acquire", "adjust_args", "affinity", "align", "aligned", "allocate", "allocator",
    "append_args", "apply", "at", "atomic_default_mem_order", "bind", "capture", "collapse", "collector", "combiner",
    "compare", "contains", "copyin", "copyprivate", "counts", "default", "defaultmap", "depend", "destroy", "detach",
    "device", "device_safesync", "device_type", "dist_schedule", "do", "doacross", "dynamic_allocators", "enter",
    "exclusive", "fail", "filter", "final", "firstprivate", "for", "from", "full", "grainsize", "graph_id",
    "graph_reset", "has_device_addr", "hint", "holds", "if", "in_reduction", "inbranch", "inclusive", "indirect",
    "induction", "inductor", "init", "init_complete", "initializer", "interop", "is_device_ptr", "lastprivate",
    "linear", "link", "local", "looprange", "map", "match", "memscope", "mergeable", "message", "no_openmp",
    "no_openmp_constructs", "no_openmp_routines", "no_parallelism", "nocontext", "nogroup", "nontemporal",
    "notinbranch", "novariants", "nowait", "num_tasks", "num_teams", "num_threads", "order", "ordered", "parallel",
    "partial", "permutation", "priority", "private", "proc_bind", "read", "reduction", "relaxed", "release",
    "replayable", "reverse_offload", "safelen", "safesync", "schedule", "sections", "self_maps", "seq_cst", "severity",
    "shared", "simd", "simdlen", "sizes", "task_reduction", "taskgroup", "thread_limit", "threads", "threadset", "to",
    "transparent", "unified_address", "unified_shared_memory", "uniform", "untied", "update", "use", "use_device_addr",
    "use_device_ptr", "uses_allocators", "weak", "write",
];

#[rustfmt::skip]
const OPENACC_CLAUSES: &[&str] = &[
    "async", "attach", "auto", "bind", "capture", "collapse", "copy", "copyin", "copyout", "create", "default",
    "default_async", "delete", "detach", "device", "device_num", "device_resident", "device_type", "deviceptr", "dtype",
    "finalize", "firstprivate", "gang", "host", "if", "if_present", "independent", "link", "no_create", "nohost",
    "num_gangs", "num_workers", "pcopy", "pcopyin", "pcopyout", "pcreate", "present", "present_or_copy",
    "present_or_copyin", "present_or_copyout", "present_or_create", "private", "read", "reduction", "self", "seq",
    "tile", "update", "use_device", "vector", "vector_length", "wait", "worker", "write",
];

/// The start of the name of a vendor's own clause.
pub(super) const EXTENSION_PREFIX: &str = "ompx_";

pub(super) fn directive_names(model: ProgrammingModel) -> &'static [&'static str] {
    if model == ProgrammingModel::OpenMp { OPENMP_NAMES } else { OPENACC_NAMES }
}

pub(super) fn clause_names(model: ProgrammingModel) -> &'static [&'static str] {
    if model == ProgrammingModel::OpenMp { OPENMP_CLAUSES } else { OPENACC_CLAUSES }
}

/// The words that can follow `name` in a combined construct.
pub(super) fn words_after(name: &str, model: ProgrammingModel) -> &'static [&'static str] {
    if model == ProgrammingModel::OpenMp && OPENMP_OUTER_WORDS.contains(&name) { OPENMP_INNER_WORDS } else { &[] }
}

/// Whether brackets can follow a directive that ends in this word, as in `critical(name)`.
#[rustfmt::skip]
pub(super) fn takes_brackets(word: &str) -> bool {
    matches!(
        word,
        "allocate" | "cache" | "critical" | "depobj" | "flush" | "groupprivate" | "induction" | "mapper" | "reduction"
            | "routine" | "simd" | "target" | "threadprivate" | "variant" | "wait"
    )
}

/// Whether a clause means nothing without arguments.
#[rustfmt::skip]
pub(super) fn needs_arguments(clause: &str) -> bool {
    clause.contains("copy") || clause.contains("create") || clause.contains("private") || matches!(
        clause,
        "default" | "defaultmap" | "delete" | "device" | "from" | "host" | "if" | "map" | "present" | "reduction" | "to"
    )
}

/// What a colon in a clause's brackets parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Colon {
    /// `map(always, to: a, b)`.
    AfterModifiers,
    /// `linear(i, j: 2)`.
    BeforeModifiers,
    /// `gang(num: 8, static: 2)` and `num_teams(4: 8)`.
    BetweenArguments,
}

pub(super) fn colon_of(clause: &str) -> Colon {
    match clause {
        "linear" | "aligned" => Colon::BeforeModifiers,
        "gang" | "worker" | "vector" | "wait" | "num_teams" => Colon::BetweenArguments,
        _ => Colon::AfterModifiers,
    }
}
