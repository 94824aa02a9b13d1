//! The faults that hardware counters name, against fixes that were timed on an H100. `--nocapture` prints the errors.
//!
//! `fixtures/faults/counters.csv` holds the needed columns of Nsight Compute's raw page. `cases.csv` says which of its
//! launches make a case, and what the fix saved.

use offlens_model::{Options, Outcome, Profile, Report, Severity};

use crate::{
    logs::{even, nvprof},
    support::{assert_says, finding, fixture, on_device, report, report_with, rules, text, warnings},
};

const FAULT_RULES: [&str; 6] = [
    "uncoalesced-access",
    "bank-conflicts",
    "atomic-contention",
    "branch-divergence",
    "underfilled-gpu",
    "register-spills",
];

struct Case {
    set: String,
    name: String,
    log: String,
    /// The rule and the measured saving in seconds. `None` for a healthy kernel.
    fault: Option<(String, f64)>,
}

fn cases() -> Vec<Case> {
    let [counters, cases] =
        ["counters", "cases"].map(|name| String::from_utf8(fixture(&format!("faults/{name}.csv"))).unwrap());
    let lines: Vec<&str> = counters.split_inclusive('\n').collect();
    let (header, launches) = lines.split_at(2);
    let case = |row: &str| {
        let [set, name, first, count, rule, saved] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let own_launches = &launches[first.parse().unwrap()..][..count.parse().unwrap()];
        let fault = saved.parse().ok().map(|microseconds: f64| (rule.into(), microseconds * 1e-6));
        Case { set: set.into(), name: name.into(), log: header.concat() + &own_launches.concat(), fault }
    };
    cases.lines().skip(1).map(case).collect()
}

pub fn log_of(name: &str) -> String {
    cases().into_iter().find(|case| case.name == name).unwrap().log
}

/// The launches of the second log, without its header.
fn followed_by(log: &str, more: &str) -> String {
    log.to_owned() + &more.split_inclusive('\n').skip(2).collect::<String>()
}

fn report_of_both(logs: [&str; 2], options: &Options) -> Report {
    let profiles = logs.map(|log| offlens_readers::read("log", log.as_bytes()).unwrap());
    offlens_analysis::analyze(&profiles.into_iter().reduce(Profile::merge).unwrap(), options).unwrap()
}

fn saved_seconds(report: &Report, rule: &str) -> f64 {
    finding(report, rule).saving.as_ref().unwrap().seconds.estimate
}

#[test]
fn each_measured_fault_gets_its_own_rule_and_about_its_saving() {
    let mut errors = Vec::new();
    for Case { set, name, log, fault } in cases() {
        let Some((rule, measured)) = fault else { continue };
        let report = report(log);
        assert!(warnings(&report).iter().all(|warning| *warning == rule), "{name}: {:?}", warnings(&report));
        let range = finding(&report, &rule).saving.as_ref().unwrap().seconds;
        let error = range.estimate / measured - 1.0;
        println!("{set} {name} {rule} {error:+.3} in range: {}", (range.low..=range.high).contains(&measured));
        errors.push(error.abs());
    }
    errors.sort_by(f64::total_cmp);
    assert!(errors[errors.len() / 2] < 0.06 && errors[errors.len() * 9 / 10] < 0.2, "{errors:?}");
}

/// `look_up` reads a table at random. Its accesses are uncoalesced, and counters cannot show that no fix exists.
#[test]
fn fixed_and_healthy_kernels_get_no_warning() {
    let warned = cases().into_iter().filter(|case| case.fault.is_none() && !warnings(&report(&case.log)).is_empty());
    assert_eq!(warned.map(|case| case.name).collect::<Vec<_>>(), ["look_up-healthy"]);
}

#[test]
fn divergence_in_a_kernel_that_memory_limits_is_not_reported() {
    let report = report(log_of("two_limiters-before"));
    assert_eq!((rules(&report), report.outcome), (vec!["hot-kernel"], Outcome::Healthy));
}

#[test]
fn the_details_page_gives_the_same_causes_and_savings() {
    let details = report(fixture("faults/six-faults.txt.gz"));
    for Case { name, fault, .. } in cases().into_iter().filter(|case| case.set == "first") {
        let Some((rule, measured)) = fault else { continue };
        let kernel = format!("`{}`", name.trim_end_matches("-before"));
        let mut about_kernel = details.findings.iter().filter(|finding| finding.title.starts_with(&kernel));
        let found = about_kernel.next().unwrap();
        assert_eq!((found.rule.as_str(), about_kernel.count()), (&*rule, 0));
        assert!((found.saving.as_ref().unwrap().seconds.estimate / measured - 1.0).abs() < 0.15, "{name}");
    }
    assert_says(finding(&details, "atomic-contention"), &["probably", "does not count atomics", "last digits"]);
    let spills = report(fixture("faults/spills.txt.gz"));
    assert!((saved_seconds(&spills, "register-spills") / 625e-6 - 1.0).abs() < 0.15);
}

#[test]
fn a_page_that_lacks_a_counter_gives_the_command_for_it() {
    let report = report(fixture("faults/branches-detailed.txt.gz"));
    let hint = finding(&report, "branch-divergence");
    assert_eq!((hint.severity, &hint.saving, report.outcome), (Severity::Note, &None, Outcome::Inconclusive));
    assert_says(hint, &["At 50% of the kernel's branches", "--page raw"]);
}

#[test]
fn launches_of_different_shapes_are_judged_apart() {
    let (narrow, wide) = (log_of("scale-before"), log_of("scale-after"));
    let both = report(followed_by(&narrow, &wide));
    assert_eq!((both.totals.kernel_launches, both.totals.distinct_kernels), (Some(2), Some(1)));
    assert_eq!(warnings(&both), ["underfilled-gpu"]);
    assert_says(&both.findings[0], &["launches with about 24 blocks of 256 threads"]);
    let alone = saved_seconds(&report(&narrow), "underfilled-gpu");
    assert!((saved_seconds(&both, "underfilled-gpu") / alone - 1.0).abs() < 1e-6);
    assert_eq!(both.views.tables.iter().find(|table| table.id == "roofline").unwrap().rows.len(), 2);

    assert_eq!(report(log_of("damp_field-healthy")).outcome, Outcome::Healthy);
}

#[test]
fn counters_price_the_launches_of_the_real_run() {
    let profile = nvprof(7, &[even("drift(Particle*, double*, double const *, bool)", 1000, 350e-6)], &[]);
    let report = report_of_both([&profile, &log_of("drift-before")], &Options::default());
    assert_eq!(warnings(&report), ["uncoalesced-access"]);
    assert!((saved_seconds(&report, "uncoalesced-access") / 0.28 - 1.0).abs() < 0.05);
}

#[test]
fn a_library_gets_no_advice_on_its_loops() {
    for kernel in ["smooth", "flip", "energy", "scale", "react"] {
        let log = log_of(&format!("{kernel}-before")).replace(kernel, "cusparse::sweep");
        let report = report(log);
        assert_eq!(rules(&report), ["hot-kernel"], "{kernel}");
        let advice = &report.findings[0].advice;
        assert!(advice.starts_with("Call the library less often"), "{}", text(&report.findings[0]));
        assert!(advice.ends_with("`sweep` comes from a library, so you can change only your calls."), "{advice}");
    }
}

#[test]
fn the_advice_suits_the_programming_model() {
    let in_cuda = report(log_of("energy-before"));
    assert_says(finding(&in_cuda, "atomic-contention"), &["one atomic for each block", "last digits"]);
    let name = "__omp_offloading_30_7b_main_l20";
    let in_openmp = report(log_of("energy-before").replace("energy(const double *, double *, long, bool)", name));
    assert_says(finding(&in_openmp, "atomic-contention"), &["#pragma omp", "reduction(+:", "last digits"]);
}

fn nvprof_metrics(metrics: &[(&str, &str)]) -> Report {
    let row = |(name, value): &(&str, &str)| {
        format!("\"Tesla P100 (0)\",\"push(float*)\",5,\"{name}\",\"\",{value},{value},{value}\n")
    };
    report(format!(
        "==7== Profiling result:\n==7== Metric result:\n\
         \"Device\",\"Kernel\",\"Invocations\",\"Metric Name\",\"Metric Description\",\"Min\",\"Max\",\"Avg\"\n{}",
        metrics.iter().map(row).collect::<String>()
    ))
}

#[test]
fn nvprof_efficiencies_name_a_fault_without_a_price() {
    let strided = nvprof_metrics(&[("gld_efficiency", "12.5%"), ("gst_efficiency", "25.0%")]);
    assert_eq!((warnings(&strided), &strided.saving), (vec!["uncoalesced-access"], &None));
    assert_says(&strided.findings[0], &["81%", "does not show what limits", "ncu --set detailed"]);
    assert_eq!(rules(&nvprof_metrics(&[("gld_efficiency", "100.0%"), ("gst_efficiency", "0.0%")])), [""; 0]);
    assert_eq!(warnings(&nvprof_metrics(&[("shared_efficiency", "6.1%")])), ["bank-conflicts"]);

    let divergent = |memory, arithmetic| {
        nvprof_metrics(&[
            ("warp_execution_efficiency", "25.0%"),
            ("dram_utilization", memory),
            ("single_precision_fu_utilization", arithmetic),
        ])
    };
    assert_eq!(warnings(&divergent("\"Low (1)\"", "\"High (9)\"")), ["branch-divergence"]);
    assert_eq!(rules(&divergent("\"High (9)\"", "\"Low (2)\"")), [""; 0]);
}

/// The files of one pass for each counter. The one launch takes 2 ms.
fn rocprof_passes(threads: u32, counters: &[(&str, f64)]) -> Report {
    let pass = |(pid, (name, value)): (usize, &(&str, f64))| {
        format!(
            "\"Dispatch_Id\",\"Process_Id\",\"Grid_Size\",\"Kernel_Name\",\"Workgroup_Size\",\"Counter_Name\",\
             \"Counter_Value\",\"Start_Timestamp\",\"End_Timestamp\"\n\
             1,{},4194304,\"advect(double*)\",{threads},\"{name}\",{value:.6},1000000,3000000\n",
            600 + pid
        )
    };
    report_with(counters.iter().enumerate().map(pass).collect::<String>(), &on_device("mi250x-gcd"))
}

#[test]
fn the_amd_passes_show_idle_lanes_and_bank_conflicts() {
    let faults = |threads, busy, active, conflicts| {
        let bytes = [("FETCH_SIZE", 262_144.0), ("WRITE_SIZE", 131_072.0)];
        let others = [("VALUBusy", busy), ("VALUUtilization", active), ("LDSBankConflict", conflicts)];
        let report = rocprof_passes(threads, &[&bytes[..], &others].concat());
        assert_eq!(report.totals.kernel_launches, Some(1));
        let priced = report.findings.iter().filter(|finding| finding.saving.is_some());
        priced.map(|finding| finding.rule.to_string()).filter(|rule| FAULT_RULES.contains(&&**rule)).collect::<Vec<_>>()
    };
    assert_eq!(faults(256, 90.0, 25.0, 0.0), ["branch-divergence"]);
    assert_eq!(faults(256, 10.0, 100.0, 80.0), ["bank-conflicts"]);
    assert_eq!(faults(16, 90.0, 25.0, 0.0), ["underfilled-gpu"]);
    assert_eq!(faults(256, 90.0, 100.0, 0.0), [""; 0]);
}
