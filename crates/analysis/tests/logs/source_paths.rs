//! Source files of one name in different folders stay apart.

use offlens_analysis::{analyze, compare};
use offlens_model::{Options, Profile, Report};

const AIR: &str = "air/util.f90";
const SEA: &str = "sea/util.f90";

/// Every source has its directive on line 4, so the text cannot tell them apart. Only the comment there differs.
fn source_text(path: &str) -> String {
    format!(
        "subroutine step(u, n)\n  integer :: i, n\n  real :: u(n)\n  !$acc parallel loop ! {path}\n  do i = 1, n\n    \
         u(i) = 2 * u(i)\n  end do\nend subroutine step\n"
    )
}

/// A Cray trace that uploads `array` for each of 20 kernels on line 4 of `path`.
fn trace(path: &str, array: &str) -> String {
    let transfer = |what: &str, uploaded: u64| {
        format!(
            "ACC: Start transfer 1 items from {path}:4\nACC:       {what} '{array}' (67108864 bytes)\n\
             ACC: End transfer (to acc {uploaded} bytes, to host 0 bytes)\n"
        )
    };
    let kernel = format!("ACC: Execute kernel {array}_$ck_L4_1 blocks:65536 threads:128 async(auto) from {path}:4\n");
    [transfer("allocate, copy to acc", 67_108_864), kernel, transfer("free", 0)].concat().repeat(20)
}

fn profile(log: &str, sources: &[&str]) -> Profile {
    let mut profile = offlens_readers::read("job.out", log.as_bytes()).unwrap();
    for path in sources {
        profile = profile.merge(offlens_readers::read(path, source_text(path).as_bytes()).unwrap());
    }
    assert_eq!(profile.sources.len(), sources.len());
    profile
}

fn report(log: &str, sources: &[&str]) -> Report {
    analyze(&profile(log, sources), &Options::default()).unwrap()
}

/// For each listing that has kernels in its margin, its title and the arrays after which those kernels are named.
fn placed_kernels(report: &Report) -> Vec<(&str, Vec<&str>)> {
    let mut placed = Vec::new();
    for listing in &report.views.listings {
        let notes = || listing.lines.iter().flat_map(|line| &line.notes);
        let is_noted = |array: &&str| notes().any(|note| note.detail.contains(array));
        let arrays: Vec<&str> = ["wind", "salt"].into_iter().filter(is_noted).collect();
        if !arrays.is_empty() {
            placed.push((listing.title.as_str(), arrays));
        }
    }
    placed.sort();
    placed
}

fn quoted_inputs(report: &Report) -> Vec<&str> {
    let positions = report.findings.iter().filter_map(|finding| finding.statement_at);
    let mut names: Vec<&str> = positions.map(|at| &*report.inputs[at.input as usize].name).collect();
    names.sort();
    names.dedup();
    names
}

fn doubts(report: &Report) -> usize {
    report.caveats.iter().filter(|caveat| caveat.text.contains("has the same name as another file")).count()
}

#[test]
fn each_path_of_the_log_finds_its_own_source_in_any_order() {
    let log = trace("/build/air/util.f90", "wind") + &trace("../../sea/util.f90", "salt");
    for sources in [[AIR, SEA], [SEA, AIR]] {
        let report = report(&log, &sources);
        assert_eq!(placed_kernels(&report), [(AIR, vec!["wind"]), (SEA, vec!["salt"])]);
        assert_eq!(doubts(&report), 0);
    }
}

#[test]
fn a_finding_quotes_the_source_whose_folder_the_log_names() {
    let report = report(&trace("/build/sea/util.f90", "salt"), &[AIR, SEA]);
    assert_eq!(quoted_inputs(&report), [SEA]);
    assert!(report.findings.iter().filter_map(|finding| finding.statement.as_ref()).all(|text| text.ends_with(SEA)));
}

#[test]
fn a_bare_name_that_matches_two_sources_is_placed_on_neither() {
    let log = trace("util.f90", "salt");
    assert_eq!(quoted_inputs(&report(&log, &[SEA])), [SEA]);

    let report = report(&log, &[AIR, SEA]);
    assert!(quoted_inputs(&report).is_empty());
    assert_eq!(placed_kernels(&report), [("util.f90", vec!["salt"])]);
    assert_eq!(doubts(&report), 2);
}

#[test]
fn a_bare_name_stays_in_doubt_beside_a_full_path() {
    let report = report(&(trace("/build/air/util.f90", "wind") + &trace("util.f90", "salt")), &[AIR, SEA]);
    assert_eq!(placed_kernels(&report), [(AIR, vec!["wind"]), ("util.f90", vec!["salt"])]);
}

#[test]
fn a_missing_source_does_not_borrow_its_namesake() {
    let log = trace("/build/air/util.f90", "wind") + &trace("/build/sea/util.f90", "salt");
    let report = report(&log, &["/home/me/sea/util.f90"]);
    assert_eq!(placed_kernels(&report), [("/home/me/sea/util.f90", vec!["salt"]), (AIR, vec!["wind"])]);
}

#[test]
fn a_source_without_folders_is_given_to_neither_of_two_logged_files() {
    let log = trace("/build/air/util.f90", "wind") + &trace("/build/sea/util.f90", "salt");
    let report = report(&log, &["util.f90"]);
    assert_eq!(placed_kernels(&report), [(AIR, vec!["wind"]), (SEA, vec!["salt"])]);
    assert_eq!(doubts(&report), 1);
}

#[test]
fn a_file_built_under_one_path_and_run_under_another_is_one_file() {
    let mut profile = profile(&trace("/scratch/run/util.f90", "salt"), &["src/util.f90"]);
    let feedback = "step:\n      4, Generating implicit copy(wind(:)) [if not already present]\n";
    let mut compiled = offlens_readers::read("make.out", feedback.as_bytes()).unwrap();
    compiled.sections[0].compiler.remarks[0].location.file = Some("/home/build/util.f90".into());
    profile = profile.merge(compiled);
    let listings = analyze(&profile, &Options::default()).unwrap().views.listings;
    let [listing] = &listings[..] else { panic!("{listings:?}") };
    let notes = &listing.lines[3].notes;
    assert!(
        notes.iter().any(|note| note.label.contains("wind")) && notes.iter().any(|note| note.detail.contains("salt"))
    );
}

#[test]
fn a_comparison_keeps_namesakes_apart_across_build_folders() {
    let before = profile(&(trace("/v1/air/util.f90", "u") + &trace("/v1/sea/util.f90", "u")), &[]);
    let after = profile(&trace("/v2/sea/util.f90", "u"), &[]);
    let options = Options::default();
    let comparison = compare((&before, &options), (&after, &options)).unwrap();
    let sites = comparison.items.iter().filter(|item| item.list == "sites" && item.measure == "copies");
    let names: Vec<_> = sites.map(|item| item.names.each_ref().map(Option::as_deref)).collect();
    let sea = Some("u up, sea/util.f90:4");
    assert_eq!(names, [[Some("u up, air/util.f90:4"), None], [sea, sea]]);
}
