//! Reports of real runs. The expected figures come from SQL queries of their exports.

use offlens_model::{Cause, Direction, HostCall, HostMemory, Layer, PositionKind, Section, Shape};
use proptest::prelude::*;

use crate::nsight::{PLANTED_SECRET, damaged, differences, fixture, holds, read_fixture};

fn section_of(file: &str) -> Section {
    let mut sections = read_fixture(&format!("nsys/{file}")).sections;
    assert_eq!(sections.len(), 1);
    sections.remove(0)
}

fn nanoseconds(seconds: f64) -> u64 {
    (seconds * 1e9).round() as u64
}

fn call<'a>(section: &'a Section, name: &str) -> &'a HostCall {
    section.host.calls.iter().find(|call| &*call.name == name).expect(name)
}

#[test]
fn a_report_gives_its_kernels_copies_calls_and_ranges() {
    let section = section_of("pageable.nsys-rep");
    let [kernel] = &section.gpu.kernels[..] else { panic!("one kernel") };
    assert_eq!(kernel.name.as_deref(), Some("relax(float *, long, int)"));
    assert_eq!((kernel.launches, nanoseconds(kernel.time.unwrap().seconds)), (21, 2_015_676));
    assert_eq!((kernel.shape, kernel.resources.registers), (Some(Shape { blocks: 65_536, threads: 256 }), Some(16)));
    assert_eq!(kernel.evidence.at.kind, PositionKind::Event);

    let [copies] = &section.gpu.transfers[..] else { panic!("one row of copies") };
    assert_eq!((copies.direction, copies.memory), (Direction::ToDevice, Some(HostMemory::Pageable)));
    assert_eq!((copies.count, copies.bytes), (20, Some(1_342_177_280)));
    assert_eq!(nanoseconds(copies.time.unwrap().seconds), 380_853_131);

    assert_eq!(call(&section, "cudaLaunchKernel").count, 21);
    assert_eq!((call(&section, "step").layer, call(&section, "step").count), (Layer::Range, 20));
    assert_eq!(section.wall_seconds.map(nanoseconds), Some(1_338_175_176));
    assert_eq!(section.platform.device.name.as_deref(), Some("NVIDIA H100 80GB HBM3"));
    assert_eq!(section.process.host.as_deref(), Some("vm"));
    assert!(section.scope.launches && section.scope.copies && !section.scope.incomplete);
}

#[test]
fn managed_memory_gives_migrations_and_faults() {
    let section = section_of("managed.nsys-rep");
    let moved = |direction| {
        let row = section.gpu.transfers.iter().find(|row| row.direction == direction).unwrap();
        (row.cause, row.count, row.bytes)
    };
    assert_eq!(moved(Direction::ToDevice), (Cause::Migration, 3542, Some(138_412_032)));
    assert_eq!(moved(Direction::ToHost), (Cause::Migration, 864, Some(150_994_944)));
    let paging = section.gpu.paging.as_ref().unwrap();
    assert_eq!((paging.gpu_fault_groups, paging.cpu_faults), (Some(445), Some(432)));
}

#[test]
fn graphs_and_calls_of_the_system_are_counted() {
    assert_eq!(section_of("graph.nsys-rep").host.graph_launches, 40);
    let section = section_of("input-wait.nsys-rep");
    assert_eq!((call(&section, "usleep").layer, call(&section, "usleep").count), (Layer::System, 16));
}

#[test]
fn a_report_and_its_export_agree_in_every_figure() {
    for run in ["graph", "input-wait", "managed", "pageable", "planted"] {
        let [report, export] = ["nsys-rep", "sqlite.gz"].map(|ending| section_of(&format!("{run}.{ending}")));
        let differs_only_by_rounding = |one: f64, other: f64| (one - other).abs() <= 1e-12 * one.abs();
        assert_eq!(differences(&report, &export, differs_only_by_rounding), [""; 0], "{run}");
    }
}

#[test]
fn the_rank_is_all_that_is_kept_of_the_environment() {
    assert!(holds(&fixture("nsys/planted.nsys-rep"), PLANTED_SECRET));
    let profile = read_fixture("nsys/planted.nsys-rep");
    assert_eq!(profile.sections[0].process.rank, Some(3));
    let everything = format!("{profile:?}");
    for private in [PLANTED_SECRET, "API_TOKEN", "/tmp/"] {
        assert!(!everything.contains(private), "{private}");
    }
}

#[test]
fn a_report_that_is_cut_anywhere_says_so() {
    let bytes = fixture("nsys/planted.nsys-rep");
    for length in (28..bytes.len()).step_by(97).chain(bytes.len() - 20..bytes.len()) {
        let error = offlens_profiles::read("cut.nsys-rep", &bytes[..length]).unwrap_err();
        assert!(error.0.contains("cut short"), "{length}: {error}");
    }
}

/// The file has no checksum, so a changed figure cannot always be noticed.
fn assert_read_or_explained(bytes: &[u8]) {
    if let Err(error) = offlens_profiles::read("damaged.nsys-rep", bytes) {
        assert!(error.0.contains("nsys export") || error.0.contains("cut short"), "{error}");
    }
}

proptest! {
    /// The frames lie in the first 14 kB of this file.
    #[test]
    fn damaged_events_are_read_or_explained(file in damaged(fixture("nsys/pageable.nsys-rep"), 14_000)) {
        assert_read_or_explained(&file.bytes);
    }

    /// Such a file is small, so the damage often hits a length or the table of contents.
    #[test]
    fn a_damaged_layout_is_read_or_explained(file in damaged(crate::written::openacc_report().bytes(), usize::MAX)) {
        assert_read_or_explained(&file.bytes);
    }
}
