//! The split of the steps, on traces whose every moment is known.

use offlens_model::{
    Cause, Content, Direction, Input, Location, Position, Section, SectionKind, Shape, TimePart, TimeSplit,
    record::Site,
};
use offlens_profiles::trace::{
    Construct, CopyDetails, DeviceEvent, DeviceWork, HostEvent, HostRole, Interval, KernelLaunch, ProcessKey, Trace,
};
use proptest::prelude::*;

/// Times are in microseconds.
struct Script {
    trace: Trace,
    process: ProcessKey,
    thread: u64,
    requests: u64,
}

fn interval([start, end]: [i64; 2]) -> Interval {
    Interval { start: start * 1000, end: end * 1000 }
}

impl Script {
    fn new() -> Self {
        let mut trace = Trace::new(SectionKind::new("test", Content::Trace), "test", None);
        let process = trace.process(None, Position::default()).unwrap();
        Self { trace, process, thread: 1, requests: 0 }
    }

    fn host(&mut self, name: &str, role: HostRole, time: [i64; 2]) {
        let name = self.trace.name(name);
        let event = HostEvent { at: Position::default(), interval: interval(time), thread: self.thread, name, role };
        self.trace.add_host_event(self.process, event).unwrap();
    }

    fn call(&mut self, name: &str, time: [i64; 2]) {
        self.requests += 1;
        self.host(name, HostRole::Call { correlation: Some(self.requests), copy: None }, time);
    }

    /// The work that the latest call asked for.
    fn work(&mut self, work: DeviceWork, time: [i64; 2]) {
        let (at, correlation) = (Position::default(), Some(self.requests));
        let event = DeviceEvent { at, interval: interval(time), device: 0, stream: 0, correlation, work };
        self.trace.add_device_event(self.process, event).unwrap();
    }

    fn kernel(&mut self, launch: [i64; 2], time: [i64; 2]) {
        self.call("cudaLaunchKernel", launch);
        let name = self.trace.name("solve");
        let kernel = KernelLaunch { name, shape: None, registers: None, shared_bytes: None, scratch_bytes: None };
        self.work(DeviceWork::Kernel(kernel), time);
    }

    fn upload(&mut self, call: [i64; 2], time: [i64; 2]) {
        self.call("cudaMemcpyAsync", call);
        let copy = CopyDetails { direction: Some(Direction::ToDevice), memory: None, bytes: Some(8_000_000) };
        self.work(DeviceWork::Copy(copy), time);
    }

    fn section(self) -> Section {
        self.trace.into_replay(Input::default()).finish().sections.remove(0)
    }

    fn split(self) -> TimeSplit {
        *self.section().time_split.unwrap()
    }
}

fn microseconds(seconds: f64) -> i64 {
    (seconds * 1e6).round() as i64
}

fn parts(split: &TimeSplit) -> Vec<(TimePart, i64)> {
    let all = TimePart::ALL.map(|part| (part, microseconds(split.parts()[part])));
    all.into_iter().filter(|&(_, time)| time > 0).collect()
}

/// Ten steps of a millisecond, after a set-up of a second.
fn steps(write_step: impl Fn(&mut Script, i64)) -> Script {
    let mut script = Script::new();
    script.upload([0, 5], [10, 110]);
    for start in (0..10).map(|step| 1_000_000 + 1000 * step) {
        script.host("step", HostRole::Range, [start, start + 1000]);
        write_step(&mut script, start);
    }
    script
}

fn output_then_kernel(script: &mut Script, start: i64) {
    script.host("output", HostRole::Range, [start, start + 400]);
    script.host("fwrite", HostRole::SystemCall, [start + 100, start + 400]);
    script.kernel([start + 400, start + 410], [start + 420, start + 990]);
    script.call("cudaDeviceSynchronize", [start + 410, start + 1000]);
}

#[test]
fn idle_time_goes_to_the_innermost_range_and_its_call() {
    let split = steps(output_then_kernel).split();
    assert_eq!(parts(&split), [(TimePart::Kernels, 5700), (TimePart::Overhead, 300), (TimePart::Cpu, 4000)]);
    assert_eq!((split.step_range.as_deref(), microseconds(split.outside[TimePart::Uploads])), (Some("step"), 100));
    let writing = split.places.iter().find(|place| place.call.as_deref() == Some("fwrite")).unwrap();
    assert_eq!(writing.range.as_deref(), Some("output"));
    assert_eq!((writing.repeated_waits.count, microseconds(writing.repeated_waits.seconds)), (10, 3000));
}

#[test]
fn a_thread_that_only_waits_explains_no_gap() {
    let mut script = steps(output_then_kernel);
    script.thread = 2;
    script.call("cudaEventSynchronize", [0, 2_000_000]);
    assert_eq!(parts(&script.split()), parts(&steps(output_then_kernel).split()));
}

#[test]
fn a_gap_between_queued_kernels_is_not_the_cpus_fault() {
    let mut script = Script::new();
    for launch in 0..5 {
        script.kernel([launch, launch + 1], [100 + 50 * launch, 148 + 50 * launch]);
    }
    let split = script.split();
    assert_eq!(parts(&split), [(TimePart::Kernels, 240), (TimePart::Overhead, 8)]);
    assert_eq!((split.gaps_before_kernels.count, split.gaps_before_kernels.after_waits), (4, 0));
}

#[test]
fn only_the_exposed_part_of_a_copy_counts_and_staging_counts_with_it() {
    let split = steps(|script, start| {
        script.upload([start, start + 200], [start + 200, start + 700]);
        script.kernel([start + 200, start + 210], [start + 500, start + 1000]);
    })
    .split();
    assert_eq!(parts(&split), [(TimePart::Kernels, 5000), (TimePart::Uploads, 5000)]);
    assert_eq!((split.rounds.count, microseconds(split.rounds.kernel_seconds)), (10, 5000));
}

#[test]
fn a_burst_of_migrations_takes_its_time_from_the_kernel_but_a_prefetch_does_not() {
    let split_with = |is_prefetch| {
        let migration = DeviceWork::Migration { direction: Direction::ToDevice, bytes: 4096, is_prefetch };
        let script = steps(|script, start| {
            script.kernel([start, start + 1], [start, start + 1000]);
            [0, 150, 290].into_iter().for_each(|delay| script.work(migration, [start + delay, start + delay + 10]));
        });
        parts(&script.split())
    };
    assert_eq!(split_with(false), [(TimePart::PageFaults, 3000), (TimePart::Kernels, 7000)]);
    assert_eq!(split_with(true), [(TimePart::Kernels, 10_000)]);
}

#[test]
fn the_profilers_own_pause_is_no_wait_for_the_cpu() {
    let mut script = steps(output_then_kernel);
    script.host("flush", HostRole::Profiler, [1_000_000, 1_000_400]);
    assert!(parts(&script.split()).ends_with(&[
        (TimePart::Profiler, 400),
        (TimePart::Overhead, 300),
        (TimePart::Cpu, 3600)
    ]));
}

#[test]
fn one_long_pause_among_short_ones_does_not_repeat() {
    let mut script = Script::new();
    for start in [0, 1000, 2000, 3000, 500_000, 501_000] {
        script.kernel([start, start + 1], [start, start + 700]);
    }
    let place = script.split().places.remove(0);
    assert_eq!((place.repeated_waits.count, microseconds(place.repeated_waits.seconds)), (4, 1200));
    assert_eq!((place.single_waits.count, microseconds(place.single_waits.seconds)), (1, 496_300));
}

#[test]
fn a_copy_takes_its_array_and_line_from_the_construct_around_its_call() {
    let mut script = Script::new();
    let site = Some(Site { file: Some(script.trace.name("heat.f90")), line: 37 });
    let construct = Construct { site, array: Some(script.trace.name("u")), address: Some(64), cause: Cause::Mapping };
    script.host("Enqueue Upload@heat.f90:37", HostRole::Construct(construct), [0, 10]);
    script.upload([2, 8], [50, 90]);
    let row = script.section().gpu.transfers.remove(0);
    assert_eq!(row.array.as_deref(), Some("u"));
    assert_eq!(row.location, Some(Location { file: Some("heat.f90".into()), line: 37 }));
}

#[test]
fn the_cpus_time_after_a_pageable_download_belongs_to_the_copy_unless_it_is_a_stall() {
    let downloads_with = |call_time: i64| {
        let mut script = Script::new();
        let copy = CopyDetails { direction: Some(Direction::ToHost), memory: None, bytes: Some(200_000) };
        script.call("cudaMemcpy", [0, call_time]);
        script.work(DeviceWork::Copy(copy), [0, 5]);
        script.kernel([call_time, call_time + 1], [call_time, call_time + 10]);
        microseconds(script.split().parts()[TimePart::Downloads])
    };
    assert_eq!([40, 50_000].map(downloads_with), [40, 5]);
}

#[test]
fn an_operator_that_calls_itself_takes_its_time_once() {
    let mut script = Script::new();
    script.host("aten::sum", HostRole::Operator, [0, 30]);
    script.host("aten::sum", HostRole::Operator, [5, 25]);
    script.kernel([10, 20], [20, 40]);
    assert_eq!(microseconds(script.section().host.calls[0].time.seconds), 30);
}

#[test]
fn the_pieces_of_one_large_array_are_one_round() {
    let mut script = Script::new();
    let site = Some(Site { file: None, line: 37 });
    let construct = Construct { site, array: Some(script.trace.name("u")), address: None, cause: Cause::Mapping };
    for (start, bytes) in [(0, 16 << 20), (100, 16 << 20), (200, 5000)] {
        script.host("Enqueue Upload@heat.f90:37", HostRole::Construct(construct), [start, start + 10]);
        script.call("cuMemcpyHtoDAsync", [start + 2, start + 8]);
        let copy = CopyDetails { direction: Some(Direction::ToDevice), memory: None, bytes: Some(bytes) };
        script.work(DeviceWork::Copy(copy), [start + 10, start + 90]);
    }
    let section = script.section();
    let row = &section.gpu.transfers[0];
    assert_eq!((row.count, row.rounds(), microseconds(row.time.unwrap().seconds)), (3, 1, 240));
    assert!(section.order.successions.is_empty());
}

#[test]
fn the_time_between_full_pieces_is_staging_even_without_a_construct() {
    let cpu_time_between = |bytes| {
        let mut script = Script::new();
        for start in [0, 5000, 10_000] {
            script.call("cuMemcpyDtoHAsync", [start, start + 1]);
            let copy = CopyDetails { direction: Some(Direction::ToHost), memory: None, bytes: Some(bytes) };
            script.work(DeviceWork::Copy(copy), [start, start + 1000]);
        }
        microseconds(script.split().parts()[TimePart::Cpu])
    };
    assert_eq!([16 << 20, 20 << 20].map(cpu_time_between), [0, 8000]);
}

#[test]
fn pauses_with_no_kernel_between_them_are_one_wait() {
    let mut script = Script::new();
    (0..6).for_each(|copy| script.upload([1000 * copy, 1000 * copy + 1], [1000 * copy, 1000 * copy + 200]));
    let place = script.split().places.remove(0);
    assert_eq!((place.repeated_waits.count, place.single_waits.count), (0, 1));
}

#[test]
fn work_that_begins_long_after_its_launch_is_a_late_start() {
    let mut script = Script::new();
    (0..4).for_each(|launch| {
        script.kernel([5000 * launch, 5000 * launch + 10], [5000 * launch + 4010, 5000 * launch + 5000])
    });
    let late_starts = script.split().late_starts;
    assert_eq!((late_starts.count, microseconds(late_starts.seconds)), (3, 12_000));
}

#[test]
fn a_kernel_has_the_shape_that_takes_nearly_all_its_time() {
    let blocks_with = |narrow_time: i64| {
        let mut script = Script::new();
        let name = script.trace.name("solve");
        for (blocks, time) in [(4096, [0, 100]), (1, [100, 100 + narrow_time])] {
            let shape = Some(Shape { blocks, threads: 32 });
            let kernel = KernelLaunch { name, shape, registers: None, shared_bytes: None, scratch_bytes: None };
            script.work(DeviceWork::Kernel(kernel), time);
        }
        script.section().gpu.kernels[0].shape.unwrap().blocks
    };
    assert_eq!([10, 10_000].map(blocks_with), [4096, 1]);
}

#[test]
fn a_trace_without_calls_has_no_split() {
    let mut script = Script::new();
    script.work(DeviceWork::Fill, [0, 10]);
    assert_eq!(script.section().time_split, None);
}

#[test]
fn thousands_of_calls_in_one_gap_are_all_counted() {
    let mut script = Script::new();
    script.kernel([0, 1], [0, 10]);
    (0..5000).for_each(|poll| script.host("poll", HostRole::SystemCall, [10 + 10 * poll, 14 + 10 * poll]));
    script.kernel([50_010, 50_011], [50_010, 50_020]);
    let split = script.split();
    let polling = split.places.iter().find(|place| place.call.is_some()).unwrap();
    assert_eq!((microseconds(polling.parts.total()), microseconds(split.parts().total())), (20_000, 50_020));
}

proptest! {
    #[test]
    fn every_moment_has_one_part_whatever_overlaps(events in prop::collection::vec((0..6, 0..3u64, 0..3000i64, 0..600i64), 0..60)) {
        let mut script = Script::new();
        let mut kernels = vec![[0, 1]];
        script.kernel([0, 1], [0, 1]);
        for &(kind, thread, start, length) in &events {
            let time = [start, start + length];
            script.thread = thread;
            match kind {
                0 => {
                    script.kernel([start - 5, start], time);
                    kernels.push(time);
                }
                1 => script.upload([start - 200, start], time),
                2 => script.host("step", HostRole::Range, time),
                3 => script.host("aten::add", HostRole::Operator, time),
                4 => script.call("cudaStreamSynchronize", time),
                _ => script.host("flush", HostRole::Profiler, time),
            }
        }
        let split = script.split();
        prop_assert_eq!(microseconds(split.parts().total()), microseconds(split.seconds()));
        let in_kernels = (0..3600).filter(|moment| kernels.iter().any(|[start, end]| (start..end).contains(&moment))).count();
        prop_assert_eq!(microseconds(split.parts()[TimePart::Kernels] + split.outside[TimePart::Kernels]), in_kernels as i64);
    }
}
