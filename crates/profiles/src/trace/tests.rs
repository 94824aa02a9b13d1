//! What happens when the events outgrow their room.

use offlens_model::{Content, Direction, Profile, Section, TimePart};

use super::*;

const LAUNCHES: u64 = 60_000;

/// The kernels come first and then their calls, as in a database.
fn read_with_room(room_in_bytes: usize) -> Result<Profile, ReadError> {
    let mut trace = Trace { room_in_bytes, ..Trace::new(SectionKind::new("test", Content::Trace), "test", None) };
    let at = Position::default();
    let process = trace.process(None, at)?;
    let interval = |launch: u64, delay: i64| {
        let start = launch as i64 * 10_000 + delay;
        Interval { start, end: start + 3000 }
    };
    let name = trace.name("solve");
    let work = DeviceWork::Kernel(KernelLaunch {
        name,
        shape: None,
        registers: None,
        shared_bytes: None,
        scratch_bytes: None,
    });
    for launch in 1..=LAUNCHES {
        let (interval, correlation) = (interval(launch, 5000), Some(launch));
        trace.add_device_event(process, DeviceEvent { at, interval, device: 0, stream: 0, correlation, work })?;
    }
    for copy in 1..=LAUNCHES {
        let (direction, bytes) = (Some(Direction::ToHost), Some(copy));
        let work = DeviceWork::Copy(CopyDetails { direction, memory: None, bytes });
        let interval = interval(copy, 6000);
        trace.add_device_event(process, DeviceEvent { at, interval, device: 0, stream: 0, correlation: None, work })?;
    }
    let name = trace.name("cudaLaunchKernel");
    for launch in 1..=LAUNCHES {
        let role = HostRole::Call { correlation: Some(launch), copy: None };
        trace.add_host_event(process, HostEvent { at, interval: interval(launch, 0), thread: 0, name, role })?;
    }
    Ok(trace.into_replay(Input::default()).finish())
}

/// Times are in microseconds.
fn totals(section: &Section) -> Vec<u64> {
    let (kernel, row) = (&section.gpu.kernels[0], &section.gpu.transfers[0]);
    let in_split = section.time_split.as_ref().unwrap().parts_with_outside_work()[TimePart::Kernels];
    let times =
        [kernel.time.unwrap().seconds, row.time.unwrap().seconds, in_split].map(|time| (time * 1e6).round() as u64);
    let sizes = row.sizes.iter().flat_map(|bin| [bin.count, bin.bytes]);
    [kernel.launches, row.count, row.bytes.unwrap()].into_iter().chain(times).chain(sizes).collect()
}

#[test]
fn without_room_for_all_events_the_totals_stay_and_the_split_covers_the_start() {
    let [whole, cut] = [limits::TIMELINE_BYTES, 1_250_000].map(|room| read_with_room(room).unwrap());
    let [whole_section, cut_section] = [&whole, &cut].map(|profile| &profile.sections[0]);
    assert_eq!((totals(cut_section), &cut_section.host), (totals(whole_section), &whole_section.host));
    let [whole_split, cut_split] = [whole_section, cut_section].map(|section| section.time_split.as_ref().unwrap());
    assert!((0.1..0.9).contains(&(cut_split.seconds() / whole_split.seconds())));
    assert!(whole.inputs[0].notes.is_empty() && cut.inputs[0].notes[0].text.contains("only the first part"));
}

#[test]
fn without_room_for_one_batch_the_file_is_refused() {
    assert!(read_with_room(100_000).unwrap_err().0.contains("more than the limit"));
}
