//! Databases that are cut, damaged, of another tool, or made to keep a reader busy.

use std::sync::LazyLock;

use proptest::{collection::vec, prelude::*, sample::Index};

use crate::{
    nsys::small_export,
    rocpd::{COPY_CALLS, COUNTERS, TIMED_COPIES, small_database},
    support::{changed, database, error, fixture, kernels, notes, only_section, read},
};

const ENDLESS_ROWS: &str =
    "WITH RECURSIVE endless(start) AS (SELECT 1 UNION ALL SELECT start FROM endless) SELECT * FROM endless";

static DATABASES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    // Small pages give the tables inner pages, and leave little room in which damage does nothing.
    [fixture("pageable-before"), small_database(&format!("{COPY_CALLS}{TIMED_COPIES}{COUNTERS}"))]
        .map(|bytes| changed(&bytes, "PRAGMA page_size = 512; VACUUM;"))
});

#[test]
fn other_databases_get_the_command_that_makes_text_of_them() {
    for (table, advice) in [
        ("StringTable (value)", "nvprof --import-profile"),
        ("A (KernelName)", "results.stats.csv"),
        ("shopping (item)", "cannot open this database"),
    ] {
        let profile = read(&database(&format!("CREATE TABLE {table};")));
        assert!(profile.sections.is_empty() && notes(&profile).contains(advice), "{table}");
    }
}

#[test]
fn views_triggers_virtual_tables_and_computed_columns_are_not_run() {
    let section = only_section(&small_export(&format!(
        "CREATE VIEW NVTX_EVENTS AS {ENDLESS_ROWS};
         CREATE VIRTUAL TABLE OSRT_API USING fts5(start, end, content = NVTX_EVENTS, content_rowid = start);
         CREATE TRIGGER busy AFTER INSERT ON StringIds BEGIN SELECT count(*) FROM NVTX_EVENTS; END;
         ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD registersPerThread AS (start / 100);"
    )));
    assert_eq!(kernels(&section), [("solve", 1, 5000)]);
    assert_eq!(section.gpu.kernels[0].resources.registers, None);
}

#[test]
fn a_table_without_ids_of_its_own_is_refused() {
    for change in
        ["CREATE TABLE OSRT_API (start, _ROWID_ AS (1));", "CREATE TABLE OSRT_API (start PRIMARY KEY) WITHOUT ROWID;"]
    {
        assert!(error(&small_export(change)).contains("damaged"), "{change}");
    }
}

#[test]
fn a_huge_value_is_refused() {
    let export = small_export("UPDATE StringIds SET value = zeroblob(17 << 20) WHERE id = 0;");
    assert!(error(&export).contains("limit of 16 MiB"));
}

#[test]
fn a_page_of_zeros_in_a_table_is_not_taken_for_its_end() {
    let mut export = fixture("overlap-after");
    let bytes_of_copy = 8_388_608_u32.to_be_bytes();
    let page =
        export.chunks_mut(4096).filter(|page| memchr::memmem::find_iter(page, &bytes_of_copy).count() > 50).nth(2);
    page.unwrap().fill(0);
    assert!(error(&export).contains("damaged"));
}

fn any_value() -> impl Strategy<Value = String> {
    let extremes = ["NULL", "0", "-1", "9223372036854775807", "-9223372036854775808", "4611686018427387902", "9e999"];
    prop_oneof![
        prop::sample::select(extremes.to_vec()).prop_map(String::from),
        prop::sample::select(vec!["0.5", "'text'", "x'ff00'", "CAST(x'ff' AS TEXT)"]).prop_map(String::from),
        any::<i64>().prop_map(|number| number.to_string()),
        (0..20).prop_map(|number: i32| number.to_string()),
    ]
}

/// Tables with some of their columns, for each of [`DATABASES`].
const COLUMNS: [&[(&str, &str)]; 2] = [
    &[
        (
            "CUPTI_ACTIVITY_KIND_KERNEL",
            "start end globalPid correlationId demangledName gridX blockX staticSharedMemory",
        ),
        ("CUPTI_ACTIVITY_KIND_MEMCPY", "start end deviceId correlationId bytes copyKind srcKind"),
        ("CUPTI_ACTIVITY_KIND_RUNTIME", "start end globalTid correlationId nameId"),
        ("NVTX_EVENTS", "start end text"),
        ("PROFILER_OVERHEAD", "start end"),
        ("ANALYSIS_DETAILS", "duration"),
    ],
    &[
        ("rocpd_kernel_dispatch_a1", "pid agent_id kernel_id start end event_id grid_size_x workgroup_size_x"),
        ("rocpd_memory_copy_a1", "start end size src_agent_id event_id"),
        ("rocpd_region_a1", "pid tid start end name_id event_id"),
        ("rocpd_event_a1", "category_id stack_id extdata"),
        ("rocpd_info_process_a1", "pid start end environment"),
        ("rocpd_pmc_event_a1", "event_id pmc_id value"),
    ],
];

/// Either answer will do, but no panic.
fn assert_is_read_or_explained(bytes: &[u8]) {
    if let Err(error) = offlens_profiles::read("database", bytes) {
        assert!(error.0.starts_with("This database is"), "{error}");
    }
}

proptest! {
    #[test]
    fn a_cut_database_says_so(which in 0..2_usize, length in any::<Index>()) {
        let bytes = &DATABASES[which];
        let message = error(&bytes[..length.index(bytes.len()).max(16)]);
        prop_assert!(message.contains("cut short"), "{message}");
    }

    #[test]
    fn changed_bytes_cause_no_panic(which in 0..2_usize, changes in vec(any::<(Index, u8)>(), 1..20)) {
        let mut bytes = DATABASES[which].clone();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes[16..]) = byte;
        }
        assert_is_read_or_explained(&bytes);
    }

    #[test]
    fn a_page_in_the_place_of_another_causes_no_panic(which in 0..2_usize, from in any::<Index>(), to in any::<Index>()) {
        let mut bytes = DATABASES[which].clone();
        let [from, to] = [from, to].map(|page| (1 + page.index(bytes.len() / 512 - 1)) * 512);
        bytes.copy_within(from..from + 512, to);
        assert_is_read_or_explained(&bytes);
    }

    #[test]
    fn impossible_values_cause_no_panic(
        which in 0..2_usize,
        changes in vec((any::<(Index, Index)>(), any_value(), 1..4), 1..6),
    ) {
        let mut statements = String::new();
        for ((table, column), value, every) in changes {
            let (table, columns) = table.get(COLUMNS[which]);
            let column = *column.get(&columns.split(' ').collect::<Vec<_>>());
            statements += &format!("UPDATE OR IGNORE {table} SET {column} = {value} WHERE rowid % {every} = 1 % {every};");
        }
        assert_is_read_or_explained(&changed(&DATABASES[which], &statements));
    }
}
