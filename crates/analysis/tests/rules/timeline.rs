//! The rules that rest on the split of a timeline's steps.

use offlens_model::{Content, Direction, HostMemory, Input, Outcome, Position, Profile, Report, SectionKind, Severity};
use offlens_profiles::trace::{
    CopyDetails, DeviceEvent, DeviceWork, HostEvent, HostRole, Interval, KernelLaunch, ProcessKey, Trace,
};

use crate::support::{assert_saves, assert_says, finding, on_device, rules, verdict_with_notes, warnings};

/// A program with one thread and one stream. Times are in microseconds.
struct Program {
    trace: Trace,
    process: ProcessKey,
    cpu_time: i64,
    gpu_time: i64,
    events: u64,
    device: u32,
}

impl Program {
    fn new() -> Self {
        let mut trace = Trace::new(SectionKind::new("test", Content::Trace), "test", None);
        let process = trace.process(None, Position::default()).unwrap();
        trace.report(process).set_covers_device(true);
        Self { trace, process, cpu_time: 0, gpu_time: 0, events: 0, device: 0 }
    }

    fn with_steps(steps: usize, step: impl Fn(&mut Self)) -> Self {
        let mut program = Self::new();
        (0..steps).for_each(|_| program.within("step", HostRole::Range, &step));
        program
    }

    fn within(&mut self, name: &str, role: HostRole, body: impl FnOnce(&mut Self)) {
        let start = self.cpu_time * 1000;
        body(self);
        self.events += 1;
        let at = Position { number: self.events, ..Position::default() };
        let (interval, name) = (Interval { start, end: self.cpu_time * 1000 }, self.trace.name(name));
        self.trace.add_host_event(self.process, HostEvent { at, interval, thread: 0, name, role }).unwrap();
    }

    fn spend(&mut self, name: &str, role: HostRole, time: i64) {
        self.within(name, role, |program| program.cpu_time += time);
    }

    fn queue(&mut self, call: &str, work: DeviceWork, time: i64) {
        let correlation = Some(self.events + 1);
        self.spend(call, HostRole::Call { correlation, copy: None }, 5);
        let start = self.gpu_time.max(self.cpu_time);
        self.gpu_time = start + time;
        let at = Position { number: self.events, ..Position::default() };
        let interval = Interval { start: start * 1000, end: self.gpu_time * 1000 };
        let event = DeviceEvent { at, interval, device: self.device, stream: 0, correlation, work };
        self.trace.add_device_event(self.process, event).unwrap();
    }

    fn launch_by(&mut self, call: &str, kernel: &str, time: i64) {
        let name = self.trace.name(kernel);
        let kernel = KernelLaunch { name, shape: None, registers: None, shared_bytes: None, scratch_bytes: None };
        self.queue(call, DeviceWork::Kernel(kernel), time);
    }

    fn launch(&mut self, time: i64) {
        self.launch_by("cudaLaunchKernel", "solve", time);
    }

    /// At the 55 GB/s of an H100's link.
    fn copy(&mut self, direction: Direction, time: i64) {
        let (memory, bytes) = (Some(HostMemory::Pinned), Some(55_000 * time as u64));
        self.queue(
            "cudaMemcpyAsync",
            DeviceWork::Copy(CopyDetails { direction: Some(direction), memory, bytes }),
            time,
        );
    }

    fn wait(&mut self) {
        let time = (self.gpu_time - self.cpu_time).max(0) + 5;
        self.spend("cudaDeviceSynchronize", HostRole::Call { correlation: None, copy: None }, time);
    }

    fn profile(self) -> Profile {
        self.trace.into_replay(Input::default()).finish()
    }

    fn report_of_run(mut self, wall_seconds: f64) -> Report {
        self.trace.report(self.process).section().wall_seconds = Some(wall_seconds);
        offlens_analysis::analyze(&self.profile(), &on_device("h100-sxm")).unwrap()
    }

    /// Starting the GPU adds a second.
    fn report(self) -> Report {
        let wall_seconds = 1.0 + self.cpu_time as f64 / 1e6;
        self.report_of_run(wall_seconds)
    }
}

fn taking_turns(name: &'static str, role: HostRole, cpu_time: i64) -> Program {
    Program::with_steps(20, |program| {
        program.spend(name, role, cpu_time);
        program.launch(10_000);
        program.wait();
    })
}

#[test]
fn work_on_the_cpu_between_kernels_is_named_and_priced() {
    let report = taking_turns("diagnostics", HostRole::Range, 5000).report();
    assert_eq!(warnings(&report), ["host-bound"]);
    assert_says(finding(&report, "host-bound"), &["waits 100 ms for the CPU in `diagnostics`", "20 times"]);
    assert_saves(finding(&report, "host-bound"), 0.1);
    let bar = report.breakdown.unwrap();
    let labels: Vec<&str> = bar.parts.iter().map(|part| part.label.as_str()).collect();
    assert_eq!(labels, ["Kernels", "Launches and synchronisation", "Waiting for the CPU"]);
    assert!((bar.total - 0.3002).abs() < 1e-9);
}

#[test]
fn the_same_work_behind_the_kernel_is_no_fault() {
    let program = Program::with_steps(20, |program| {
        program.launch(10_000);
        program.spend("diagnostics", HostRole::Range, 5000);
        program.wait();
    });
    assert!(!rules(&program.report()).contains(&"host-bound"));
}

#[test]
fn the_advice_suits_what_the_cpu_does() {
    let call = HostRole::Call { correlation: None, copy: None };
    for (name, role, advice) in [
        ("MPI_Allreduce", HostRole::SystemCall, "`MPI_Irecv`"),
        ("fwrite", HostRole::SystemCall, "input or output"),
        ("cudaMallocHost", call, "Allocate the buffers once"),
        ("enumerate(DataLoader)#next", HostRole::Range, "`num_workers`"),
        ("aten::index", HostRole::Operator, "`torch.compile`"),
    ] {
        assert_says(finding(&taking_turns(name, role, 5000).report(), "host-bound"), &[name, advice]);
    }
}

#[test]
fn overlap_cannot_hide_more_than_the_gpu_works() {
    let report = taking_turns("physics", HostRole::Range, 15_000).report();
    assert_saves(finding(&report, "host-bound"), 0.2);
}

#[test]
fn one_long_pause_is_a_note_and_no_all_clear() {
    let mut program = Program::new();
    for launch in 0..20 {
        program.launch(10_000);
        program.wait();
        if launch == 0 {
            program.spend("read mesh", HostRole::Range, 500_000);
        }
    }
    let report = program.report();
    assert_eq!((finding(&report, "host-bound").severity, report.outcome), (Severity::Note, Outcome::Inconclusive));
    assert_says(finding(&report, "host-bound"), &["`read mesh`", "not in every step"]);
}

#[test]
fn a_gpu_that_is_busy_with_waiting_for_other_ranks_is_not_called_healthy() {
    let program = Program::with_steps(20, |program| {
        program.launch(7000);
        program.launch_by("cudaLaunchKernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 3000);
    });
    let report = program.report();
    assert!(verdict_with_notes(&report).contains("communicate take 30%"), "{}", report.verdict);
    assert!(report.next_step.unwrap().command.starts_with("srun nsys"));
}

#[test]
fn gpus_that_take_turns_are_not_called_busy() {
    let program = Program::with_steps(20, |program| {
        for device in 0..4 {
            program.device = device;
            program.launch(5000);
            program.wait();
        }
    });
    let verdict = verdict_with_notes(&program.report());
    assert!(verdict.contains("4 GPUs, and on average each works for only 25%"), "{verdict}");
}

#[test]
fn many_copies_before_and_after_the_kernels_are_not_priced_as_a_loops() {
    let mut program = Program::new();
    (0..30).for_each(|_| program.copy(Direction::ToDevice, 5000));
    (0..30).for_each(|_| program.launch(1000));
    (0..30).for_each(|_| program.copy(Direction::ToHost, 5000));
    assert_eq!(finding(&program.report(), "transfer-bound").saving, None);
}

#[test]
fn a_graph_that_does_the_same_work_confirms_the_fix() {
    let before = Program::with_steps(1000, |program| {
        program.launch(4);
        program.wait();
    })
    .profile();
    let compared_with_graphs = |graphs| {
        let after = Program::with_steps(graphs, |program| program.queue("cudaGraphLaunch", DeviceWork::Graph, 400));
        let options = on_device("h100-sxm");
        offlens_analysis::compare((&before, &options), (&after.profile(), &options)).unwrap()
    };
    assert!(compared_with_graphs(10).broken_by().is_none());
    assert!(compared_with_graphs(5).broken_by().is_some());
}

#[test]
fn a_run_that_is_mostly_set_up_is_judged_by_its_wall_time() {
    let report = taking_turns("diagnostics", HostRole::Range, 5000).report_of_run(30.0);
    assert!(warnings(&report).is_empty());
    assert_says(finding(&report, "untracked-time"), &["99% of the run passes before and after"]);
    assert!((report.breakdown.unwrap().total - 30.0).abs() < 1e-9);
}

#[test]
fn gaps_between_tiny_kernels_are_priced_without_the_profilers_cost() {
    let tiny_kernels = |call| {
        Program::with_steps(1000, |program| {
            program.launch_by(call, "solve", 2);
            program.wait();
        })
    };
    let report = tiny_kernels("cudaLaunchKernel").report();
    assert_says(finding(&report, "small-kernels"), &["1,000 short gaps", "waits for most of these kernels"]);
    let saved = finding(&report, "small-kernels").saving.as_ref().unwrap().seconds;
    assert!(saved.estimate > 0.005 && saved.high < 0.01, "{saved:?}");
    assert!(!rules(&tiny_kernels("cudaGraphLaunch").report()).contains(&"small-kernels"));
}

#[test]
fn a_librarys_tiny_kernels_get_no_advice_on_loops() {
    let program = Program::with_steps(1000, |program| {
        program.launch_by("cudaLaunchKernel", "void cublasLt::splitKreduce_kernel<32, 16>(int)", 2);
        program.wait();
    });
    let report = program.report();
    assert_says(finding(&report, "small-kernels"), &["batched routines"]);
    assert!(!finding(&report, "small-kernels").advice.contains("loop"));
}

#[test]
fn copies_and_kernels_in_turn_could_take_the_longest_stage_and_a_little() {
    let program = Program::with_steps(40, |program| {
        program.copy(Direction::ToDevice, 4000);
        program.launch(10_000);
        program.copy(Direction::ToHost, 2000);
        program.wait();
    });
    assert_saves(finding(&program.report(), "missed-overlap"), 40.0 * 0.006 * 11.0 / 12.0);
}

#[test]
fn a_first_upload_and_a_last_download_are_no_missed_overlap() {
    let mut program = Program::new();
    program.copy(Direction::ToDevice, 100_000);
    (0..20).for_each(|_| program.launch(10_000));
    program.copy(Direction::ToHost, 100_000);
    assert!(!rules(&program.report()).contains(&"missed-overlap"));
}

#[test]
fn a_fix_keeps_its_saving_alone_where_another_claims_the_same_copies() {
    let program = Program::with_steps(2000, |program| {
        program.copy(Direction::ToDevice, 1200);
        program.launch(600);
        program.wait();
    });
    let report = program.report();
    let [keep_data, overlap] =
        ["transfer-bound", "missed-overlap"].map(|rule| finding(&report, rule).saving.clone().unwrap());
    assert!((keep_data.seconds.estimate / keep_data.seconds_alone.estimate - 1.0).abs() < 0.01);
    assert!(overlap.seconds.estimate < 0.01 && (overlap.seconds_alone.estimate - 1.1).abs() < 0.02, "{overlap:?}");
    assert!(overlap.assumption.contains("Without the other fixes"));
}
