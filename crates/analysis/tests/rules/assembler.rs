//! What `ptxas -v` says, alone and beside a profile.

use offlens_model::{Outcome, Severity};

use crate::support::{assert_says, finding, fixture, report, rules};

fn entry(symbol: &str, architecture: u32, spills: u64) -> String {
    format!(
        "ptxas info    : Compiling entry function '{symbol}' for 'sm_{architecture}'\n\
         ptxas info    : Function properties for {symbol}\n    \
         {spills} bytes stack frame, {spills} bytes spill stores, {spills} bytes spill loads\n\
         ptxas info    : Used 64 registers, 380 bytes cmem[0]\n"
    )
}

/// The first kernel takes 99% of the time.
fn profile([long, short]: [&str; 2]) -> String {
    format!(
        "Time (%),Total Time (ns),Instances,Avg (ns),Name\n99.0,990000000,10,99000000.0,\"{long}\"\n\
         1.0,10000000,10,1000000.0,\"{short}\"\n"
    )
}

#[test]
fn spills_alone_are_a_note_and_no_spills_are_no_all_clear() {
    let spilling = report(fixture("logs/ptxas/three-kernels.txt"));
    let spills = finding(&spilling, "register-spills");
    assert_says(spills, &["`spill` spills", "32 registers", "1,872 bytes of stores and 2,384 bytes of loads"]);
    assert_eq!((spills.severity, spilling.totals.distinct_kernels), (Severity::Note, Some(3)));
    let clean = report(entry("_Z4stepPd", 90, 0));
    assert_eq!((clean.outcome, rules(&clean)), (Outcome::Inconclusive, vec![]));
}

#[test]
fn the_spills_of_a_called_function_are_not_the_kernels() {
    let helper = "ptxas info    : Function properties for helper\n    400 bytes stack frame, 400 bytes spill stores, 400 bytes spill loads\n";
    let kernel = entry("_Z4stepPd", 90, 0);
    let inside = kernel.replace("ptxas info    : Used", &format!("{helper}ptxas info    : Used"));
    for log in [format!("{helper}{kernel}{helper}"), inside] {
        let report = report(log);
        assert_eq!((rules(&report), report.totals.distinct_kernels), (vec![], Some(1)));
        assert!(report.caveats.iter().any(|caveat| caveat.text.contains("functions on the GPU spill")));
    }
}

#[test]
fn the_newest_architecture_stands_for_a_kernel() {
    let report = report(entry("_Z4stepPd", 90, 80) + &entry("_Z4stepPd", 70, 800));
    assert_says(finding(&report, "register-spills"), &["sm_90", "80 bytes of stores"]);
}

#[test]
fn only_a_kernel_that_takes_time_warns() {
    let build = entry("_Z4stepIfEvPKT_", 90, 800) + &entry("_Z4stepIdEvPKT_", 90, 0);
    let [spilling, other] = ["void step<float>(const float *)", "void step<double>(const double *)"];
    let hot = report(build.clone() + &profile([spilling, other]));
    assert_eq!(finding(&hot, "register-spills").severity, Severity::Warning);
    assert_says(finding(&hot, "register-spills"), &["99% of the kernel time"]);
    assert!(!rules(&report(build + &profile([other, spilling]))).contains(&"register-spills"));
}
