//! A section knows its host where the log, or a launcher's label, names it.

fn hosts(text: &str) -> Vec<Option<String>> {
    let sections = offlens_readers::read("log", text.as_bytes()).unwrap().sections;
    sections.iter().map(|section| section.process.host.as_deref().map(String::from)).collect()
}

const LAUNCH: &str = "ACC: Execute kernel k from a.f90:1";

#[test]
fn a_label_gives_each_rank_its_host() {
    let text = format!("nid001 0: {LAUNCH}\nnid002 1: {LAUNCH}\n2: {LAUNCH}\n");
    assert_eq!(hosts(&text), [Some("nid001".into()), Some("nid002".into()), None]);
}

#[test]
fn a_rank_that_two_machines_wrote_under_has_no_host() {
    assert_eq!(hosts(&format!("nid001 0: {LAUNCH}\nnid002 0: {LAUNCH}\n")), [None]);
}

#[test]
fn nsight_compute_names_a_host_unless_it_is_the_loopback_address() {
    let launch = "  k(int) (4, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 8.0";
    assert_eq!(hosts(&format!("[11] app@gpu3\n{launch}\n[12] app@127.0.0.1\n{launch}\n")), [Some("gpu3".into()), None]);
    let csv = "ID,Process ID,Process Name,Host Name,Kernel Name\n0,11,app,gpu4,k(int)\n";
    assert_eq!(hosts(csv), [Some("gpu4".into())]);
}

#[test]
fn rocpd_names_the_host_of_each_process() {
    let text = "ProcessID  Hostname  Name  Calls  DURATION (nsec)  PERCENT (INC)\n\
                501  node07  advect  3  6000  100.0\n\
                502  node08  advect  3  6000  100.0\n";
    assert_eq!(hosts(text), [Some("node07".into()), Some("node08".into())]);
}
