//! Every rank is examined, and a finding says on which ranks it holds.

use offlens_model::{Cell, Finding, Report, Subject};

use crate::{
    logs::{MB, SummaryRow, Trace, UP, even, nvprof},
    support::{assert_says, finding, report, rules, text},
};

fn job(ranks: u32, log_of: impl Fn(u32) -> String) -> Report {
    let labelled = |rank| log_of(rank).lines().map(|line| format!("{rank}: {line}\n")).collect::<String>();
    report((0..ranks).map(labelled).collect::<String>())
}

fn all_of<'r>(report: &'r Report, rule: &str) -> Vec<&'r Finding> {
    report.findings.iter().filter(|finding| finding.rule.as_str() == rule).collect()
}

/// An LLVM kernel trace of a loop at `line`, on one thread or on many.
pub fn launch(line: u32, is_serial: bool) -> String {
    let shape = if is_serial { "   1X   1" } else { " 400X 256" };
    format!(
        "DEVID:  0 SGN:2 ConstWGSize:256  args: 3 teamsXthrds:({shape}) reqd:(   0X   0) lds_usage:0B sgpr_count:10 \
         vgpr_count:54 sgpr_spill_count:0 vgpr_spill_count:0 tripcount:1024000 rpc:1 \
         n:__omp_offloading_54_3f_main_l{line}\n"
    )
}

/// Uploads each of the `arrays` in every step.
fn uploads(arrays: &[&str]) -> String {
    Trace::resident(10, 80 * MB, |step| {
        for array in arrays {
            step.moves(19, UP, array, 80 * MB);
        }
        step.kernel(20)
    })
}

#[test]
fn a_fault_of_any_one_rank_is_found() {
    for (ranks, faulty) in [(64, 17), (64, 63), (16_384, 9_000)] {
        let report = job(ranks, |rank| launch(36, rank == faulty));
        let [serial] = all_of(&report, "serial-kernel")[..] else { panic!("{:?}", rules(&report)) };
        assert_says(serial, &[&format!("happens on rank {faulty} (1 of")]);
        assert!(serial.subjects.contains(&Subject::Process(faulty)));
    }
    assert!(!rules(&job(64, |_| launch(36, false))).contains(&"serial-kernel"));
}

#[test]
fn ranks_that_behave_alike_share_one_finding() {
    let some = job(64, |rank| launch(36, (20..40).contains(&rank) || rank == 50));
    let [serial] = all_of(&some, "serial-kernel")[..] else { panic!("{:?}", rules(&some)) };
    assert_says(serial, &["on ranks 20 to 39 and 50 (21 of 64 ranks).", "figures in this finding are from rank 20"]);

    assert_says(finding(&job(64, |_| launch(36, true)), "serial-kernel"), &["happens on all 64 ranks"]);
    assert!(!text(finding(&job(1, |_| launch(36, true)), "serial-kernel")).contains("happens on"));
}

#[test]
fn another_kernel_of_another_rank_gets_its_own_finding() {
    let report = job(40, |rank| launch(36, rank == 0) + &launch(80, rank == 33));
    let [first, second] = all_of(&report, "serial-kernel")[..] else { panic!("{:?}", rules(&report)) };
    assert_says(first, &["main_l36", "on rank 0 ("]);
    assert_says(second, &["main_l80", "on rank 33 ("]);
}

#[test]
fn another_array_of_a_faster_rank_gets_its_own_finding_without_a_saving() {
    let report = job(4, |rank| uploads([&["a", "b"][..], &["a", "b"], &["a"], &["c"]][rank as usize]));
    let [slowest, faster] = all_of(&report, "repeated-transfer")[..] else { panic!("{:?}", rules(&report)) };
    assert_says(slowest, &["on ranks 0 and 1 (2 of 4 ranks).", "A part of this also happens on rank 2."]);
    assert_says(faster, &["`c`", "on rank 3 (1 of 4 ranks).", "not counted as a saving"]);
    assert!(slowest.saving.is_some() && faster.saving.is_none());
}

#[test]
fn findings_that_differ_on_every_rank_are_bounded_and_counted() {
    let report = job(64, |rank| launch(100 + rank, true));
    let serial = all_of(&report, "serial-kernel");
    assert_eq!(serial.len(), 9);
    assert_says(serial[8], &["leaves out 55 more findings of this kind, on ranks 9 to 63."]);
}

#[test]
fn a_stall_in_another_call_of_another_process_is_kept() {
    let stalling = |pid, call| {
        let stall = SummaryRow { name: call, calls: 100, mean: 0.0051, longest: 0.5 };
        nvprof(pid, &[even("step(double*)", 100, 0.01)], &[stall])
    };
    let report = report(stalling(1, "cudaMalloc") + &stalling(2, "cudaMalloc") + &stalling(3, "cudaStreamCreate"));
    let [first, second] = all_of(&report, "one-off-cost")[..] else { panic!("{:?}", rules(&report)) };
    assert_says(first, &["`cudaMalloc`", "on process 1 and process 2 (2 of 3 processes)."]);
    assert_says(second, &["`cudaStreamCreate`", "process 3"]);
}

#[test]
fn an_untimed_rank_has_no_figure_against_the_mean() {
    let report = job(2, |rank| if rank == 0 { uploads(&["a"]) } else { Trace::new().kernel(20).0.clone() });
    let table = report.views.tables.iter().find(|table| table.id == "ranks").unwrap();
    let against_mean = |rank: usize| table.rows[rank].cells.last().unwrap().clone();
    assert_eq!((against_mean(0), against_mean(1)), (Cell::Number(1.0), Cell::Unknown));
}

#[test]
fn the_guids_of_a_rocpd_table_tell_its_ranks_apart() {
    let table = |milliseconds: &[u64]| {
        let mut table = String::from("Guid,Kind,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n");
        for step in 0..50 {
            for (rank, length) in milliseconds.iter().enumerate() {
                let start = 1_000_000_000 + step * 7_000_000;
                let end = start + length * 1_000_000;
                table += &format!("0000aaa{rank}-1111,KERNEL_DISPATCH,1,{step},advect,{start},{end}\n");
            }
        }
        report(table)
    };
    let four = table(&[2, 2, 6, 2]);
    assert_eq!(four.totals.ranks, Some(4));
    assert_says(finding(&four, "rank-imbalance"), &["Rank 2", "2.00x the mean"]);
    assert!(four.caveats.iter().any(|caveat| caveat.text.contains("may differ from the MPI ranks")));
    assert_eq!(table(&[2]).caveats, []);
}
