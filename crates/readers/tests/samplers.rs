//! What the readers of gprof, perf and CrayPat put into the model.

use offlens_model::{CpuFunction, HostWork, Profile, Section};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../fixtures/logs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read(text: &str) -> Profile {
    offlens_readers::read("log", text.as_bytes()).unwrap()
}

#[track_caller]
fn section(text: &str) -> Section {
    let [section] = read(text).sections.try_into().unwrap();
    section
}

fn notes(text: &str) -> String {
    let profile = read(text);
    let notes = profile.inputs[0].notes.iter().chain(profile.sections.iter().flat_map(|section| &section.notes));
    notes.map(|note| note.text.as_str()).collect()
}

/// Each routine with its percentage, rounded.
fn percentages(section: &Section) -> Vec<(&str, u32)> {
    section.host.functions.iter().map(|row| (&**row.shown_name(), (row.coverage * 100.0).round() as u32)).collect()
}

#[track_caller]
fn routine<'a>(section: &'a Section, name: &str) -> &'a CpuFunction {
    section.host.functions.iter().find(|row| &**row.shown_name() == name).unwrap()
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64) {
    assert!(found.is_some_and(|found| (found / expected - 1.0).abs() < 5e-3), "{found:?} for {expected}");
}

const FLAT: &str = "Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  us/call  us/call  name
 60.00      6.00     6.00   400000    15.00    20.00  relax(double*, int)
 20.00      8.00     2.00 9000000000   0.00     0.00  random
 20.00     10.00     2.00                             write
";
const GRAPH: &str = "granularity: each sample hit covers 2 byte(s) for 0.10% of 10.00 seconds

index % time    self  children    called     name
                                                 <spontaneous>
[1]     80.0    0.00    8.00                 main [1]
                6.00    2.00  400000/400000      relax(double*, int) [2]
-----------------------------------------------
[2]     80.0    6.00    2.00  400000         relax(double*, int) [2]
-----------------------------------------------
[3]     20.0    2.00    0.00 9000000000         random [3]
-----------------------------------------------
[4]     20.0    2.00    0.00                 write [4]
";

#[test]
fn gprof_counts_its_two_tables_once_in_either_order() {
    for text in [FLAT.to_owned(), format!("{FLAT}\n{GRAPH}"), format!("{GRAPH}\n{}", FLAT.split_once('\n').unwrap().1)]
    {
        let section = section(&text);
        assert_eq!(percentages(&section)[..3], [("relax", 60), ("random", 20), ("write", 20)]);
        assert_eq!((section.host.function_basis.samples, section.scope.incomplete), (Some(1000), false));
        assert_eq!(read(&text).inputs[0].lines_not_understood, 0);
    }
}

#[test]
fn a_call_graph_alone_gives_own_shares_and_those_with_callees() {
    for text in [GRAPH, &GRAPH[GRAPH.find("[1]").unwrap()..]] {
        let section = section(text);
        let relax = routine(&section, "relax");
        assert_eq!((relax.coverage, relax.coverage_with_callees, relax.calls), (0.6, Some(0.8), Some(400_000)));
        assert_eq!(section.process.rank, None);
    }
    let with_cycle = section(&fixture("gprof/call-graph-with-cycle.txt"));
    assert!(with_cycle.host.functions.iter().all(|row| !row.name.contains("cycle")));
    assert_eq!(routine(&with_cycle, "even").calls, Some(50_200));
}

#[test]
fn a_routine_with_counted_calls_is_not_the_c_librarys() {
    let section = section(FLAT);
    assert_eq!(routine(&section, "random").work, HostWork::Program);
    assert_eq!((routine(&section, "write").work, routine(&section, "write").calls), (HostWork::InputOutput, None));
}

#[test]
fn a_cut_flat_profile_keeps_its_shares_and_its_whole() {
    let section = section(&FLAT[..FLAT.find(" 20.00      8.00").unwrap()]);
    assert_eq!(percentages(&section), [("relax", 60)]);
    assert_eq!((section.host.function_basis.samples, section.scope.incomplete), (Some(1000), true));
}

#[test]
fn gprof_is_read_in_translation_and_with_decimal_commas() {
    let text = format!("{FLAT}\n{GRAPH}")
        .replace("cumulative   self", "kumulativ   Selbst")
        .replace("time   seconds   seconds    calls", "Zeit   Sekunden   Sekunden  Aufrufe")
        .replace("index % time    self  children    called", "Index % Zeit    Selb. Kinder      aufgerufen")
        .replace('.', ",");
    let section = section(&text);
    assert_eq!(percentages(&section), [("relax", 60), ("random", 20), ("write", 20)]);
    assert_eq!(routine(&section, "relax").coverage_with_callees, Some(0.8));
    assert!(!section.scope.incomplete);
}

#[test]
fn gprofs_lines_are_joined_and_the_hottest_places_the_routine() {
    let section = section(&fixture("gprof/lines.txt"));
    assert_eq!(percentages(&section)[..2], [("smooth", 88), ("forcing", 11)]);
    assert_eq!(routine(&section, "smooth").location.as_ref().unwrap().to_string(), "tide.f90:12");
}

#[test]
fn gprofs_own_faults_are_named() {
    assert!(notes(&fixture("gprof/openmp.txt")).contains("most often an OpenMP region"));
    let empty = "Flat profile:\n\nEach sample counts as 0.01 seconds.\n no time accumulated\n\n  \
        %   cumulative   self              self     total\n time   seconds   seconds    calls  Ts/call  Ts/call  name\n  \
        0.00      0.00     0.00        1     0.00     0.00  f\n";
    assert!(read(empty).sections.is_empty());
    assert!(notes(empty).contains("took no samples"));
}

#[test]
fn an_explanation_is_noise_and_hides_no_later_log() {
    let text = format!("{FLAT}\n % the percentage of the total running time of the\ntime whatever follows\nstep 12\n");
    assert_eq!(read(&text).inputs[0].lines_not_understood, 1);
}

fn perf_table(event: &str, count: u64, rows: &str) -> String {
    format!(
        "# Samples: 12K of event '{event}'\n# Event count (approx.): {count}\n#\n\
         # Overhead  Command  Shared Object  Symbol\n{rows}\n"
    )
}

#[test]
fn perf_joins_threads_and_the_addresses_of_a_library() {
    let section = section(&fixture("perf/threads.txt"));
    assert_eq!(percentages(&section)[..2], [("[unknown] in libgomp", 60), ("smooth", 25)]);
    assert_eq!(section.host.functions[0].work, HostWork::ThreadRuntime);
    assert_eq!(section.host.function_basis.samples, Some(11_000));
    assert_near(routine(&section, "smooth").seconds, 2.918 * 0.251);
}

#[test]
fn perfs_children_and_call_chains_are_not_counted_again() {
    let text = fixture("perf/children.txt");
    let section = section(&text);
    assert!(section.host.functions.iter().map(|row| row.coverage).sum::<f64>() <= 1.0);
    assert_eq!(percentages(&section)[0], ("smooth", 66));
    assert!(routine(&section, "main").coverage_with_callees > Some(0.66));
    assert_eq!(read(&text).inputs[0].lines_not_understood, 0);
}

#[test]
fn perf_prefers_time_and_weighs_the_kinds_of_core() {
    let misses = perf_table("cache-misses", 5000, "  100.00%  app  app  [.] gather");
    let small = perf_table("cpu_atom/cycles/P", 1000, "  100.00%  app  app  [.] gather");
    let large = perf_table("cpu_core/cycles/P", 3000, "  100.00%  app  app  [.] relax");
    let all = section(&format!("{misses}{small}{large}"));
    assert_eq!(percentages(&all), [("relax", 75), ("gather", 25)]);
    assert_eq!((all.host.function_basis.samples, all.host.function_basis.counts_other_event), (Some(24_000), false));
    assert!(section(&misses).host.function_basis.counts_other_event);
    assert_eq!(read(&format!("{large}{large}")).sections.len(), 2);
}

#[test]
fn a_group_of_events_gives_the_column_of_time() {
    let rows = "  10.00%  70.00%  app  app  [.] relax\n  90.00%  30.00%  app  app  [.] gather";
    let section = section(&perf_table("anon group { cache-misses, cycles }", 9, rows));
    assert_eq!(percentages(&section), [("relax", 70), ("gather", 30)]);
}

#[test]
fn perf_is_read_from_the_terminal_and_without_its_header() {
    let terminal = "Samples: 40K of event 'cycles:u', Event count (approx.): 9000\n  \
        Children      Self  Command  Shared Object  Symbol\n\
        -   99,00%    70,00%  my app   app            [.] relax      ◆\n   \
        + 29,00% relax\n\
        +   30,00%    30,00%  my app   libmpi.so.40   [.] progress   ▒\n";
    let bare = "70.00% app app [.] relax\n30.00% app libmpi.so.40 [.] progress\n";
    let reordered =
        "# Overhead  Symbol        Shared Object\n 70.00%  [.] relax  app\n 30.00%  [.] progress  libmpi.so.40\n";
    for text in [terminal, bare, reordered] {
        let section = section(text);
        assert_eq!(percentages(&section), [("relax", 70), ("progress", 30)], "{text}");
        assert_eq!(section.host.functions[1].work, HostWork::Communication, "{text}");
    }
}

#[test]
fn a_table_of_perf_that_cannot_be_used_says_why() {
    assert!(notes("# Overhead  Shared Object\n  100.00%  app\n").contains("no column `Symbol`"));
    assert!(notes(&"90.00% app app [.] relax\n".repeat(2)).contains("far more than 100%"));
    assert!(section("40.00% app app [.] relax\n").scope.incomplete);
}

#[test]
fn craypat_counts_its_tables_once_and_keeps_what_it_hides() {
    let text = fixture("craypat/sampled.txt");
    let section = section(&text);
    let expected = [("advect", 50), ("mix", 20), ("MPI_WAITALL", 12), ("__cray_dtrsm_", 6), ("rest of USER", 5)];
    assert_eq!(percentages(&section)[..5], expected);
    assert_eq!(routine(&section, "rest of USER").work, HostWork::Unnamed);
    assert_eq!(routine(&section, "rest of MPI").work, HostWork::Communication);
    assert_eq!(routine(&section, "__cray_dtrsm_").work, HostWork::NumericalLibrary);
    assert_eq!(routine(&section, "__exp_fma").work, HostWork::Intrinsic);
    assert_near(routine(&section, "MPI_WAITALL").slowest_rank_coverage, 0.15);
    assert_near(routine(&section, "advect").seconds, 20.0);
    assert_eq!(routine(&section, "advect").location.as_ref().unwrap().to_string(), "ocean.f90:93");
    assert_eq!((section.process.merged, section.wall_seconds), (Some(64), Some(40.25)));
    assert_eq!(section.host.function_basis.samples, Some(256_000));
    assert_eq!(read(&text).inputs[0].lines_not_understood, 0);
}

#[test]
fn a_traced_run_keeps_waits_and_gpu_calls_apart() {
    let text = fixture("craypat/traced-gpu.txt");
    let section = section(&text);
    let basis = section.host.function_basis;
    assert_eq!((basis.is_of_timers, basis.uses_gpu, basis.samples), (true, Some(true), None));
    assert_eq!(routine(&section, "advect$ocean_.ACC_COPY@li.86").work, HostWork::GpuRuntime);
    assert_eq!(routine(&section, "MPI_Allreduce(sync)").slowest_rank_coverage, None);
    assert_eq!(routine(&section, "MPI_Allreduce").calls, Some(2000));
    assert!(notes(&text).contains("33.6 GB to the GPU") && notes(&text).contains("`main` contains the time"));
}

#[test]
fn a_cut_report_of_craypat_is_incomplete_or_says_what_to_run() {
    let text = fixture("craypat/sampled.txt");
    assert!(section(&text[..text.find("|  15.0%").unwrap()]).scope.incomplete);
    let maxima = &text[text.find("Table 2").unwrap()..text.find("Table 3").unwrap()];
    assert!(read(maxima).sections.is_empty() && notes(maxima).contains("pat_report -O profile"));
    let by_line = section(&text[text.find("Table 3").unwrap()..]);
    assert_eq!(percentages(&by_line)[..2], [("advect", 40), ("mix", 20)]);
}

#[test]
fn a_jobs_own_output_is_not_taken_for_craypats() {
    let text = format!("CrayPat/X:  Version 23.12.0\n    step 1\n-------\n{}", fixture("craypat/sampled.txt"));
    assert_eq!((read(&text).sections.len(), read(&text).inputs[0].lines_not_understood), (1, 2));
}

#[test]
fn the_end_of_a_gprof_report_is_asked_for_its_start() {
    for end in [
        "[17]     0.0    0.00    0.00       1         tidy_up [17]\n",
        "  1.25      7.90     0.10       40     2.50     2.50  tidy_up\n",
        "  1.25      7.90     0.10                             tide (tide.f90:12 @ 1382)\n",
    ] {
        assert!(notes(end).contains("`Flat profile:`") && !notes(end).contains("no samples"), "{end}");
    }
    assert_eq!(notes("1.25 7.90 0.10 metres\n1.25 7.90 0.10 40 2.50 2.50 3.75\n"), "");
}
