//! Nsight Compute's reports. The expected figures are those that `ncu --import` prints.

mod nsight;

use std::io::Read;

use offlens_model::{Profile, Shape};
use offlens_profiles::{IMPORTERS, read};
use offlens_readers::StreamImport;
use proptest::prelude::*;

use self::nsight::{Fields, PLANTED_SECRET, damaged, differences, fixture, holds, read_fixture};

/// Two launches, of a program whose command line holds the secret.
fn planted_report() -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&fixture("ncu/planted.ncu-rep.gz")[..]).read_to_end(&mut bytes).unwrap();
    bytes
}

fn with_length(message: Fields) -> Vec<u8> {
    [&(message.0.len() as u32).to_le_bytes()[..], &message.0].concat()
}

/// One block with a source, a launch that takes 1500 ns, and `ranges` results of ranges.
fn written_report(version: u64, ranges: u64) -> Vec<u8> {
    let shape = Fields::numbers(&[(1, 8), (2, 2), (3, 1)]);
    let duration = Fields::numbers(&[(1, 1)]).with(2, Fields::numbers(&[(5, 1500)]));
    let launch = Fields::default().with(6, "solve_37").with(10, &shape).with(11, &shape).with(13, duration);
    let mut payload = [with_length(Fields::default().with(4, "binary")), with_length(launch)].concat();
    payload.extend((0..ranges).flat_map(|_| with_length(Fields::numbers(&[(1, 1)]))));
    let header = Fields::numbers(&[(1, 1), (2, 1), (5, payload.len() as u64), (7, ranges)])
        .with(4, Fields::list(1, ["unused", "gpu__time_duration.sum"]));
    [b"NVR\0".to_vec(), with_length(Fields::numbers(&[(1, version)])), with_length(header), payload].concat()
}

fn launch_count(profile: &Profile) -> u64 {
    profile.sections.iter().flat_map(|section| &section.gpu.kernels).map(|kernel| kernel.launches).sum()
}

#[test]
fn a_packed_report_gives_each_launch_in_seconds_and_fractions() {
    let profile = read_fixture("ncu/detailed.ncu-repz");
    let [section] = &profile.sections[..] else { panic!("one section") };
    let times = section.gpu.kernels.iter().map(|kernel| (kernel.time.unwrap().seconds * 1e9).round() as u64);
    assert_eq!(times.collect::<Vec<_>>(), [2_017_824, 329_792, 343_168, 7_363_936, 4_352_640, 926_720]);
    let smooth = &section.gpu.kernels[0];
    assert_eq!(smooth.name.as_deref(), Some("smooth(const double *, double *, bool)"));
    assert_eq!((smooth.shape, smooth.resources.registers), (Some(Shape { blocks: 32 * 8192, threads: 256 }), Some(16)));
    assert!((smooth.counters.dram_share.unwrap() - 0.173_147_97).abs() < 1e-6);
    let device = &section.platform.device;
    assert_eq!((device.name.as_deref(), device.architecture.as_deref()), (Some("NVIDIA H100 80GB HBM3"), Some("9.0")));
}

#[test]
fn a_report_and_its_raw_page_agree_in_every_figure() {
    let [report, page] = ["ncu/detailed.ncu-repz", "ncu/detailed.csv.gz"].map(read_fixture);
    // The page prints six decimals.
    let differs_only_by_rounding = |one: f64, other: f64| (one - other).abs() <= 1e-3 * one.abs();
    // It also shortens names, and has only two decimals for waves.
    let waves = ".gpu.kernels[4].resources.waves: 0.022727272727272728 and 0.02";
    let name = r#".gpu.kernels[2].name: "void flip<(int)0>(const float *, float *)" and "void flip<0>(const float *, float *)""#;
    assert_eq!(differences(&report.sections[0], &page.sections[0], differs_only_by_rounding), [name, waves]);
}

#[test]
fn the_command_line_is_not_kept() {
    let bytes = planted_report();
    assert!(holds(&bytes, PLANTED_SECRET));
    let profile = read("planted.ncu-rep", &bytes).unwrap();
    assert_eq!(launch_count(&profile), 2);
    let everything = format!("{profile:?}");
    assert!(!everything.contains(PLANTED_SECRET) && !everything.contains("API_TOKEN"));
}

#[test]
fn chunks_may_be_cut_anywhere() {
    let bytes = planted_report();
    let mut import = StreamImport::with_importers(IMPORTERS, "run.ncu-rep");
    bytes.chunks(3).for_each(|chunk| import.feed(chunk).unwrap());
    assert_eq!(import.finish(), read("run.ncu-rep", &bytes));
}

#[test]
fn a_cut_report_keeps_its_whole_launches_and_says_that_it_is_cut() {
    let bytes = planted_report();
    let mut counts = Vec::new();
    for length in (5..bytes.len()).step_by(4999).chain([bytes.len() - 1]) {
        let profile = read("cut.ncu-rep", &bytes[..length]).unwrap();
        let notes = profile.sections.first().map_or(&profile.inputs[0].notes, |section| &section.notes);
        assert!(notes.iter().any(|note| note.text.contains("cut short")), "{length}");
        assert!(profile.sections.iter().all(|section| section.scope.incomplete));
        counts.push(launch_count(&profile));
    }
    counts.dedup();
    assert_eq!(counts, [0, 1]);
}

#[test]
fn results_of_ranges_are_left_out_with_a_note() {
    let profile = read("ranges.ncu-rep", &written_report(7, 2)).unwrap();
    let [kernel] = &profile.sections[0].gpu.kernels[..] else { panic!("one kernel") };
    assert_eq!((kernel.name.as_deref(), kernel.time.unwrap().seconds), (Some("solve_37"), 1.5e-6));
    assert!(!profile.sections[0].scope.incomplete);
    assert!(profile.inputs[0].notes[0].text.contains("whole ranges"));
}

#[test]
fn another_version_or_an_impossible_length_is_refused_with_the_command_that_makes_text() {
    let followed_by = |tail: &[u8]| [&written_report(7, 0), tail].concat();
    for (bytes, reason) in [
        (written_report(8, 0), "its format is 8"),
        (followed_by(&[0xff; 4]), "too large"),
        (followed_by(&[0; 64]), "empty"),
    ] {
        let error = read("run.ncu-rep", &bytes).unwrap_err().0;
        assert!(error.contains(reason) && error.contains("ncu --import"), "{error}");
    }
}

/// The file has no checksum, so a changed figure cannot always be noticed.
fn assert_read_or_explained(bytes: &[u8]) {
    if let Err(error) = read("damaged.ncu-rep", bytes) {
        assert!(error.0.contains("ncu --import"), "{error}");
    }
}

proptest! {
    #[test]
    fn a_damaged_report_is_read_or_explained(file in damaged(planted_report(), usize::MAX)) {
        assert_read_or_explained(&file.bytes);
    }

    /// Such a file is small, so the damage often hits a length or a count.
    #[test]
    fn a_damaged_layout_is_read_or_explained(file in damaged(written_report(7, 1), usize::MAX)) {
        assert_read_or_explained(&file.bytes);
    }
}
