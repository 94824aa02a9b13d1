//! The rules about copies on the variations that real programs show.

use crate::{
    logs::{DOWN, MAP_IN, MAP_OUT, MB, Trace, UP},
    support::{assert_says, finding, fixture, report, rules, text, warnings},
};

/// A Cray trace in which a kernel maps `x` both ways, once with each of these sizes.
fn mapped_with_sizes(sizes: impl Iterator<Item = u64>) -> String {
    let mut trace = Trace::new();
    for bytes in sizes {
        trace.moves(20, MAP_IN, "x", bytes).kernel(20).moves(20, MAP_OUT, "x", bytes);
    }
    trace.0
}

/// An LLVM trace in which a kernel maps 80 MB of `tmp` once at each of these addresses.
fn mapped_at_addresses(addresses: impl Iterator<Item = u64>, is_downloaded: bool) -> String {
    let mut log = String::new();
    for address in addresses {
        let array = "TgtPtr=0x7e00, Size=80000000, Name=tmp[:n]";
        let download = format!("Copying data from device to host, HstPtr={address:#x}, {array}");
        let lines = [
            "Entering OpenMP kernel at f.c:10:1 with 1 arguments:",
            "tofrom(tmp[:n])[80000000]",
            &format!("Creating new map entry with HstPtrBegin={address:#x}, {array}"),
            &format!("Copying data from host to device, HstPtr={address:#x}, {array}"),
            "Launching kernel __omp_offloading_31_7c2_u_l10 with 40000 blocks and 256 threads in SPMD mode",
            if is_downloaded { &download } else { "Waiting for the kernel" },
            &format!("Removing map entry with HstPtrBegin={address:#x}, {array}"),
        ];
        log.extend(lines.map(|line| format!("omptarget device 0 info: {line}\n")));
    }
    log
}

#[test]
fn an_array_that_grows_in_each_step_still_makes_round_trips_but_gets_no_region() {
    for growth in [8, 100_000] {
        let report = report(mapped_with_sizes((0..1000).map(|step| 80 * MB + growth * step)));
        assert_eq!(warnings(&report)[0], "round-trip");
        assert_says(&report.findings[0], &["back to the GPU 999 times", "adds or removes elements", "largest size"]);
        assert!(report.findings.iter().all(|found| found.snippet.is_none() && !found.title.contains("missing")));
    }
}

#[test]
fn one_name_for_arrays_of_several_sizes_is_no_array_that_grows() {
    let once_each = report(mapped_with_sizes([80 * MB, 40 * MB, 20 * MB].into_iter()));
    assert_eq!(rules(&once_each), [""; 0]);
    let staggered = report(mapped_with_sizes([80 * MB, 81 * MB, 82 * MB].into_iter().cycle().take(60)));
    assert_says(&staggered.findings[0], &["A data region is missing", "`x` refers to several arrays"]);
    assert_eq!(staggered.findings[0].snippet, None);
}

#[test]
fn a_temporary_at_new_addresses_is_allocated_and_copied_again() {
    let report = report(mapped_at_addresses((1..=1000).map(|step| step << 27), true));
    assert_eq!(warnings(&report), ["repeated-allocation"]);
    assert_says(&report.findings[0], &["and the copies of `tmp` 999 times", "160 GB in all", "Only kernels may use"]);
    assert_eq!(report.findings[0].snippet, None);
}

#[test]
fn the_copies_of_new_input_and_of_tiles_are_needed() {
    let inputs = report(mapped_at_addresses((1..=1000).map(|step| step << 27), false));
    assert!(!text(finding(&inputs, "repeated-allocation")).contains("copies"));
    let tiles = report(mapped_at_addresses((1..=1000).map(|tile| tile * 80 * MB), true));
    assert_eq!(rules(&tiles), [""; 0]);
}

#[test]
fn an_update_that_follows_another_is_still_a_repeat() {
    let log =
        Trace::resident(10, 80 * MB, |step| step.moves(12, UP, "kappa", MB).moves(12, UP, "rho", 134 * MB).kernel(20));
    assert_says(&report(log).findings[0], &["copies `rho` and `kappa` to the GPU 10 times"]);
}

#[test]
fn attaching_a_pointer_is_neither_a_trip_nor_an_implicit_copy() {
    let report = report(fixture("logs/omptarget/pointer-attachments.txt"));
    assert!(!rules(&report).contains(&"implicit-copy"));
    assert_says(
        &report.findings[0],
        &["copies `this->u` to the CPU and back to the GPU 9 times", "(8.39 MB)", "larger object"],
    );
    assert_eq!(report.findings[0].snippet, None);
}

#[test]
fn the_arrays_of_flang_are_told_by_address_and_stay_unnamed() {
    let report = report(fixture("logs/omptarget/flang-names.txt"));
    assert_says(
        finding(&report, "round-trip"),
        &["times in all", "(8.39 MB at a time)", "The log does not name the arrays"],
    );
    assert!(report.findings.iter().all(|found| !text(found).contains("`/src/") && found.snippet.is_none()));
}

#[test]
fn calls_that_copy_get_no_data_region() {
    let report = report(fixture("logs/omptarget/omp-target-memcpy.txt"));
    let found = finding(&report, "round-trip");
    assert_says(found, &["`omp_target_memcpy`", "before the loop"]);
    assert_eq!((found.title.contains("missing"), &found.location), (false, &None));
}

#[test]
fn names_that_may_be_swapped_are_all_copied_back_where_the_log_has_no_addresses() {
    let mut trace = Trace::new();
    trace.repeat(10, |step| {
        step.moves(20, MAP_IN, "old", 80 * MB).moves(20, "allocate", "new", 80 * MB).kernel(20);
        step.moves(25, "free", "old", 80 * MB).moves(25, MAP_OUT, "new", 80 * MB)
    });
    assert_says(&report(&trace.0).findings[0], &["!$acc data copy(old, new)\n", "also copies `old` back"]);
}

#[test]
fn what_the_cpu_uses_stays_out_of_the_region() {
    let mut trace = Trace::new();
    trace.repeat(50, |step| {
        step.moves(20, MAP_IN, "u", 80 * MB).moves(20, MAP_IN, "halo", MB).moves(20, MAP_IN, "found", 1).kernel(20);
        step.moves(22, DOWN, "halo", 8000).moves(23, UP, "halo", 8000).kernel(24);
        step.moves(25, MAP_OUT, "u", 80 * MB).moves(25, MAP_OUT, "halo", MB).moves(25, MAP_OUT, "found", 1)
    });
    assert_says(&report(&trace.0).findings[0], &["!$acc data copy(u)\n", "Leave `halo` and `found` out"]);
}

#[test]
fn a_flag_that_is_mapped_in_every_step_gets_no_data_region() {
    let log =
        Trace::resident(5000, MB, |step| step.moves(20, MAP_IN, "more", 1).kernel(20).moves(20, MAP_OUT, "more", 1));
    assert!(!rules(&report(log)).contains(&"repeated-allocation"));
}

#[test]
fn the_condition_covers_every_array_of_the_snippet_and_the_check_compares_the_results() {
    let mut trace = Trace::new();
    trace.repeat(10, |step| {
        step.moves(20, MAP_IN, "u", 100 * MB).moves(20, MAP_IN, "mesh", 50 * MB).kernel(20);
        step.moves(25, MAP_OUT, "u", 100 * MB).moves(25, "free", "mesh", 50 * MB)
    });
    let lead = &report(&trace.0).findings[0];
    assert_says(lead, &["must not read, change or free `u` or `mesh`", "No kernel may write to `mesh`"]);
    assert!(lead.check.as_ref().unwrap().contains("The program's results must be the same."));
}

#[test]
fn the_condition_rules_out_dropped_writes_and_early_exits() {
    let lead = &report(mapped_with_sizes([100 * MB; 10].into_iter())).findings[0];
    assert_says(lead, &["must already copy back every array that its kernel writes to", "No `return` or `goto`"]);
}

#[test]
fn without_addresses_arrays_of_nearly_one_size_must_not_be_swapped() {
    let warns_of_bounds = |other_bytes: u64| {
        let mut trace = Trace::new();
        trace.repeat(10, |step| {
            step.moves(20, MAP_IN, "u", 100 * MB).moves(20, MAP_IN, "v", other_bytes).kernel(20);
            step.moves(25, MAP_OUT, "u", 100 * MB).moves(25, MAP_OUT, "v", other_bytes)
        });
        report(&trace.0).findings[0].condition.as_ref().unwrap().contains("must have the same bounds")
    };
    assert_eq!([100 * MB - 16, 100 * MB, 50 * MB].map(warns_of_bounds), [true, false, false]);
}

#[test]
fn a_region_around_two_kernels_in_a_row_opens_before_the_first() {
    let mut trace = Trace::new();
    for line in [20, 40] {
        trace.moves(line, MAP_IN, "u", 900 * MB).kernel(line).moves(line, MAP_OUT, "u", 900 * MB);
    }
    assert_says(&report(&trace.0).findings[0], &["the directives at lines 20 and 40"]);
}

#[test]
fn a_tiny_array_that_comes_down_beside_a_large_one_stays_out_of_the_region() {
    let is_in_snippet = |bytes: u64| {
        let mut trace = Trace::new();
        trace.repeat(10, |step| {
            step.moves(20, MAP_IN, "u", 100 * MB).moves(20, MAP_IN, "histogram", bytes).kernel(20);
            step.moves(25, MAP_OUT, "u", 100 * MB).moves(25, MAP_OUT, "histogram", bytes)
        });
        report(&trace.0).findings[0].snippet.as_ref().unwrap().contains("histogram")
    };
    assert_eq!([2048, MB].map(is_in_snippet), [false, true]);
}
