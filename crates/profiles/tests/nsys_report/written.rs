//! Reports that are written here, for events and faults that the measured ones lack.

use offlens_model::{Cause, Layer, Profile};

use crate::{
    nsight::Fields,
    writer::{PID, Report, global_id},
};

fn read(report: &Report) -> Profile {
    offlens_profiles::read("run.nsys-rep", &report.bytes()).unwrap()
}

fn one_launch() -> Report {
    let mut report = Report::default();
    report.launch(PID, 100);
    report
}

/// An `update device(u)` on line 37.
pub fn openacc_report() -> Report {
    let mut report = one_launch();
    let [name, file, array] = ["Enqueue Upload", "/src/solver.f90", "u(:,:)"].map(|text| report.string(text));
    let data = Fields::numbers(&[(1, 4096), (2, 0x7000), (4, array)]);
    let details = Fields::numbers(&[(1, 5), (2, 13), (11, 37), (20, file)]).with(102, data);
    let event = Fields::numbers(&[(1, 290), (2, 320), (6, 48), (7, name), (13, global_id(PID))]);
    report.event(108, event.with(25, details));
    report.call(PID, 300, "cuMemcpyHtoDAsync_v2");
    report.work(PID, 300, 102, Fields::numbers(&[(1, 4096), (2, 1)]));
    report
}

#[test]
fn a_copy_takes_its_array_line_and_cause_from_openacc() {
    let section = &read(&openacc_report()).sections[0];
    let copy = &section.gpu.transfers[0];
    assert_eq!((copy.array.as_deref(), copy.cause, copy.bytes), (Some("u"), Cause::Update, Some(4096)));
    let location = copy.location.as_ref().unwrap();
    assert_eq!((location.file.as_deref(), location.line), (Some("/src/solver.f90"), 37));
    for name in ["Enqueue Upload@solver.f90:37", "cuMemcpyHtoDAsync_v2"] {
        assert!(section.host.calls.iter().any(|call| &*call.name == name), "{name}");
    }
}

#[test]
fn ranges_may_be_registered_or_be_calls_of_mpi_and_an_open_one_is_left_out() {
    let mut report = one_launch();
    let nvtx =
        |kind, more: &[_]| Fields::numbers(&[&[(1, kind), (2, 10), (9, global_id(PID)), (14, 1)], more].concat());
    let [halo, reduce] = ["halo", "MPI_Allreduce"].map(|text| report.string(text));
    report.event(102, nvtx(60, &[(10, 50), (12, halo)]));
    report.event(102, nvtx(59, &[(10, 40), (12, reduce)]));
    report.event(102, nvtx(59, &[]).with(7, "never closed"));
    report.event(102, nvtx(39, &[]).with(7, "MPI Rank 6"));
    report.environment(PID, "SLURM_PROCID=0");
    let section = &read(&report).sections[0];
    let calls: Vec<_> = section.host.calls.iter().map(|call| (&*call.name, call.layer)).collect();
    assert_eq!(calls, [("cuLaunchKernel", Layer::Api), ("halo", Layer::Range), ("MPI_Allreduce", Layer::System)]);
    assert_eq!(section.process.rank, Some(6));
}

#[test]
fn each_process_has_its_own_rank_unless_they_inherit_one() {
    let ranks = |environments: [&str; 2]| {
        let mut report = Report::default();
        for (pid, variables) in (PID..).zip(environments) {
            report.launch(pid, 100);
            report.environment(pid, variables);
        }
        read(&report).sections.iter().map(|section| section.process.rank).collect::<Vec<_>>()
    };
    assert_eq!(ranks(["SLURM_PROCID=0\0PMIX_RANK=4", "SLURM_PROCID=0\0PMIX_RANK=5"]), [Some(4), Some(5)]);
    assert_eq!(ranks(["SLURM_PROCID=2", "SLURM_PROCID=2"]), [None, None]);
}

#[test]
fn missing_work_makes_the_section_incomplete() {
    let mut dropped = one_launch();
    dropped.message("CUPTI dropped 12 records. Some CUPTI events might be missing.");
    let mut of_unknown_kind = one_launch();
    of_unknown_kind.work(PID, 300, 199, Fields::default());
    let [only_launch_call, only_copy_call] = ["cuLaunchKernel", "cudaMemcpy_v3020"].map(|name| {
        let mut report = Report::default();
        report.call(PID, 100, name);
        report
    });
    for (report, reason) in [
        (dropped, "dropped some"),
        (of_unknown_kind, "does not know"),
        (only_launch_call, "did not record"),
        (only_copy_call, "did not record"),
    ] {
        let section = &read(&report).sections[0];
        assert!(section.scope.incomplete && !section.scope.launches, "{reason}");
        assert!(section.notes[0].text.contains(reason), "{reason}");
    }
}

#[test]
fn a_new_driver_is_mentioned_only_where_events_are_missing() {
    let warning = "Installed CUDA driver version (13.1) is not supported by this build of Nsight Systems.";
    let mut sound = one_launch();
    sound.message(warning);
    assert!(read(&sound).sections[0].notes.is_empty());

    let mut empty = Report::default();
    empty.string("");
    empty.message(warning);
    let profile = read(&empty);
    let [what, why] = &profile.inputs[0].notes[..] else { panic!("two notes") };
    assert!(
        profile.sections.is_empty() && what.text.contains("no CUDA activity") && why.text.contains("driver is newer")
    );
}

#[test]
fn what_cannot_be_vouched_for_is_refused_with_the_command_that_exports() {
    let with_event = |field, numbers: &[_]| {
        let mut report = one_launch();
        report.event(field, Fields::numbers(numbers));
        report
    };
    let thread = global_id(PID);
    for (report, reason) in [
        (Report { missing_events: 1, ..one_launch() }, "as many events"),
        (Report { compression: "zstd", ..one_launch() }, "not packed with LZ4"),
        (Report { session: Report::default().session.with(3, ""), ..one_launch() }, "several machines"),
        (with_event(108, &[(1, 1), (2, 2), (6, 0), (7, 99), (13, thread)]), "a name that is not there"),
        (with_event(108, &[(1, 1), (6, 0), (7, 0), (13, thread)]), "lacks its time"),
        (with_event(102, &[(1, 59), (2, 1), (10, 2), (9, thread)]), "not timed in nanoseconds"),
    ] {
        let error = offlens_profiles::read("run.nsys-rep", &report.bytes()).unwrap_err().0;
        assert!(error.contains(reason) && error.contains("nsys export"), "{error}");
    }
}
