//! Advice on kernels keeps the results: it has the conditions that it needs, and a check that can be run.

use offlens_model::{Vendor, commands};

use crate::{
    kernel_faults::log_of,
    logs::{even, nvprof},
    support::{assert_says, finding, fixture, on_device, report, report_with, text},
};

/// A stencil cannot be fused with the loop that copies its result back, although no iteration needs another's result.
const NO_CONFLICT: &str = "may read or write what another iteration writes";

fn many_launches_of(kernel: &str) -> String {
    nvprof(1, &[even(kernel, 50_000, 2e-6)], &[even("cudaLaunchKernel", 50_000, 6e-6)])
}

#[test]
fn fusing_is_ruled_out_also_where_an_iteration_overwrites_what_another_reads() {
    assert_says(finding(&report(many_launches_of("tiny(int)")), "small-kernels"), &[NO_CONFLICT]);
    let of_kokkos = report(fixture("examples/plasma-apex.txt"));
    assert_says(finding(&of_kokkos, "small-kernels"), &[NO_CONFLICT, "`MDRangePolicy`"]);
    let at_memory_limit = report(log_of("scale-after"));
    assert_says(finding(&at_memory_limit, "hot-kernel"), &["reads or writes what another iteration writes"]);
}

#[test]
fn queued_kernels_keep_their_order_and_end_before_their_data_is_copied() {
    let in_openacc = report(many_launches_of("sweep_41_gpu"));
    assert_says(finding(&in_openacc, "small-kernels"), &["the same `async`", "`wait` before the program copies"]);
    let pages = offlens_analysis::rule_pages();
    for example in pages.iter().flat_map(|page| &page.examples).filter(|example| example.after.contains(" async(")) {
        assert!(example.after.contains("!$acc wait"), "{}", example.after);
    }
}

#[test]
fn no_reduction_replaces_an_atomic_whose_value_is_used() {
    for log in [log_of("energy-before").into_bytes(), fixture("faults/six-faults.txt.gz")] {
        let report = report(log);
        assert_says(finding(&report, "atomic-contention"), &["No thread may use the value that an atomic returns"]);
    }
}

#[test]
fn a_new_layout_or_grid_comes_with_what_depends_on_the_old_one() {
    let report = report(fixture("faults/six-faults.txt.gz"));
    assert_says(finding(&report, "bank-conflicts"), &["No code may depend on the array's old shape"]);
    assert_says(finding(&report, "uncoalesced-access"), &["iterations are independent", "depends on the layout"]);
    assert_says(finding(&report, "underfilled-gpu"), &["work only within one block"]);
}

#[test]
fn a_scalar_that_may_be_wrong_now_is_checked_against_the_cpu() {
    let report = report(
        "scan:\n     24, Scalar last value needed after loop for last at line 41\n         \
         Generating NVIDIA GPU code\n         24, !$acc loop gang, vector(128) ! blockidx%x threadidx%x\n",
    );
    let found = finding(&report, "carried-dependence");
    assert_says(found, &["runs on the CPU", "the same in both builds"]);
    assert!(!text(found).contains("the same as before"));
}

#[test]
fn the_check_uses_the_profiler_of_the_gpus_vendor() {
    let log = log_of("scale-before");
    let check = |report: offlens_model::Report| finding(&report, "underfilled-gpu").check.clone().unwrap();
    assert!(check(report(&log)).contains("`nsys profile -f true -o run ./app`"));
    let on_amd = check(report_with(&log, &on_device("mi300x")));
    assert!(on_amd.contains(commands::gpu_trace(Vendor::Amd)) && on_amd.contains("must fall"), "{on_amd}");
}
