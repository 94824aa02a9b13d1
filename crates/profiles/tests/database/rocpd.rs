//! rocprofv3's databases, written here with the columns that are read.

use offlens_model::{Content, Direction, Layer, Shape};

use crate::support::{
    SECRET, assert_keeps_no_secret, call, copies, database, kernels, nanoseconds, notes, only_section, read,
};

/// One process that launches `solve` once. `$` stands for the suffix of the recording.
fn recording(suffix: &str, more: &str) -> String {
    let statements = format!(
        r#"CREATE TABLE rocpd_metadata$ (id INTEGER PRIMARY KEY, tag, value);
        INSERT INTO rocpd_metadata$ VALUES (1, 'schema_version', '3');
        CREATE TABLE rocpd_string$ (id INTEGER PRIMARY KEY, string);
        INSERT INTO rocpd_string$ VALUES (1, 'HIP_RUNTIME_API_EXT'), (2, 'hipLaunchKernel'), (3, 'hipMemcpy'),
            (4, 'MARKER_CORE_RANGE_API'), (5, 'roctxThreadRangeA');
        CREATE TABLE rocpd_info_node$ (id INTEGER PRIMARY KEY, hostname);
        INSERT INTO rocpd_info_node$ VALUES (77, 'node$');
        CREATE TABLE rocpd_info_process$ (id INTEGER PRIMARY KEY, nid, pid, start, end, command, environment);
        INSERT INTO rocpd_info_process$ VALUES
            (1, 77, 28, 500, 2000000500, './app {SECRET}', '{{"API_TOKEN":"{SECRET}","SLURM_PROCID":"3"}}');
        CREATE TABLE rocpd_info_agent$ (id INTEGER PRIMARY KEY, type, name, product_name, extdata);
        INSERT INTO rocpd_info_agent$ VALUES (0, 'CPU', 'EPYC', 'EPYC', '{{}}'), (1, 'GPU', 'gfx1036', 'Display', '{{}}'),
            (2, 'GPU', 'gfx942', 'AMD Instinct MI300X', '{{"size":312,"cu_count":304}}');
        CREATE TABLE rocpd_info_kernel_symbol$ (id INTEGER PRIMARY KEY, display_name, arch_vgpr_count, accum_vgpr_count);
        INSERT INTO rocpd_info_kernel_symbol$ VALUES (10, 'solve.kd', 40, 8);
        CREATE TABLE rocpd_event$ (id INTEGER PRIMARY KEY, category_id, stack_id, extdata);
        INSERT INTO rocpd_event$ VALUES (1, 1, 1, '{{}}'), (2, NULL, 1, '{{}}');
        CREATE TABLE rocpd_region$ (id INTEGER PRIMARY KEY, pid, tid, start, end, name_id, event_id);
        INSERT INTO rocpd_region$ VALUES (1, 1, 28, 1000, 3000, 2, 1);
        CREATE TABLE rocpd_kernel_dispatch$ (id INTEGER PRIMARY KEY, pid, agent_id, kernel_id, start, end, event_id,
            grid_size_x, grid_size_y, grid_size_z, workgroup_size_x, workgroup_size_y, workgroup_size_z);
        INSERT INTO rocpd_kernel_dispatch$ VALUES (1, 1, 2, 10, 4000, 9000, 2, 1000, 6, 1, 64, 2, 1);
        CREATE TABLE rocpd_memory_copy$ (id INTEGER PRIMARY KEY, pid, start, end, size, src_agent_id, dst_agent_id, event_id);
        CREATE TABLE rocpd_arg$ (id INTEGER PRIMARY KEY, event_id, name, value);
        {more}"#
    );
    statements.replace('$', suffix)
}

pub fn small_database(more: &str) -> Vec<u8> {
    let view = "CREATE VIEW rocpd_kernel_dispatch AS SELECT * FROM rocpd_kernel_dispatch_a1;";
    database(&(recording("_a1", more) + view))
}

pub const COPY_CALLS: &str = "
    INSERT INTO rocpd_event$ VALUES (3, 1, 2, '{}'), (4, 1, 3, '{}');
    INSERT INTO rocpd_region$ VALUES (2, 1, 28, 10000, 15000, 3, 3), (3, 1, 28, 20000, 25000, 3, 4);
    INSERT INTO rocpd_arg$ (event_id, name, value) VALUES (3, 'dst', '0x7f00'), (3, 'sizeBytes', '800'),
        (3, 'kind', 'HostToDevice'), (4, 'sizeBytes', '80'), (4, 'kind', 'DeviceToHost');";

pub const TIMED_COPIES: &str = "
    INSERT INTO rocpd_event$ VALUES (5, NULL, 2, '{}'), (6, NULL, 3, '{}');
    INSERT INTO rocpd_memory_copy$ VALUES (1, 1, 11000, 14000, 800, 0, 2, 5), (2, 1, 21000, 22000, 80, 2, 0, 6);";

pub const COUNTERS: &str = "
    CREATE TABLE rocpd_info_pmc$ (id INTEGER PRIMARY KEY, name);
    INSERT INTO rocpd_info_pmc$ VALUES (1, 'SQ_INSTS_VALU_FMA_F64'), (2, 'FETCH_SIZE'), (3, 'SQ_WAVES');
    CREATE TABLE rocpd_pmc_event$ (id INTEGER PRIMARY KEY, event_id, pmc_id, value REAL);
    INSERT INTO rocpd_pmc_event$ (event_id, pmc_id, value) VALUES (2, 1, 10), (2, 1, 5), (2, 2, 2.5), (2, 3, 1), (99, 2, 7);";

#[test]
fn a_recording_gives_its_kernels_its_process_and_its_gpu() {
    let section = only_section(&small_database(""));
    assert_eq!(kernels(&section), [("solve", 1, 5000)]);
    let kernel = &section.gpu.kernels[0];
    assert_eq!((kernel.shape, kernel.resources.registers), (Some(Shape { blocks: 48, threads: 128 }), Some(48)));
    assert_eq!(nanoseconds(call(&section, "hipLaunchKernel").time.seconds), 2000);
    assert_eq!((section.process.pid, section.process.host.as_deref()), (Some(28), Some("node_a1")));
    assert_eq!(section.wall_seconds, Some(2.0));
    let device = &section.platform.device;
    assert_eq!((device.name.as_deref(), device.architecture.as_deref()), (Some("AMD Instinct MI300X"), Some("gfx942")));
    assert_eq!(device.compute_units, Some(304));
    assert!(section.scope.launches && section.scope.copies);
}

#[test]
fn only_the_rank_is_taken_from_the_environment() {
    let profile = read(&small_database(""));
    assert_eq!(profile.sections[0].process.rank, Some(3));
    assert_keeps_no_secret(&profile);
}

#[test]
fn a_copy_counts_once_whether_it_is_a_call_or_is_timed_or_both() {
    for (more, time_to_device, time_to_host) in
        [(COPY_CALLS, 0, 0), (TIMED_COPIES, 3000, 1000), (&format!("{COPY_CALLS}{TIMED_COPIES}"), 3000, 1000)]
    {
        let section = only_section(&small_database(more));
        assert_eq!(copies(&section, Direction::ToDevice), (1, 800, time_to_device));
        assert_eq!(copies(&section, Direction::ToHost), (1, 80, time_to_host));
        assert!(section.scope.copies);
    }
}

#[test]
fn copies_that_may_be_missing_are_not_taken_for_none() {
    for more in [
        "DELETE FROM rocpd_region$;".to_string(),
        format!("{COPY_CALLS}{TIMED_COPIES} DELETE FROM rocpd_memory_copy$ WHERE id = 2;"),
        COPY_CALLS.replace("DeviceToHost", "Default"),
    ] {
        let section = only_section(&small_database(&more));
        assert!(section.scope.launches && !section.scope.copies, "{more}");
    }
}

#[test]
fn a_range_is_named_by_its_message() {
    let section = only_section(&small_database(
        r#"INSERT INTO rocpd_event$ VALUES (3, 4, 2, '{"message":"halo \"x\" 12"}');
           INSERT INTO rocpd_region$ VALUES (2, 1, 28, 900, 9900, 5, 3);"#,
    ));
    assert_eq!(call(&section, "halo \"x\"").layer, Layer::Range);
}

#[test]
fn counters_add_up_over_their_instances_and_rule_out_a_timeline() {
    let sections = read(&small_database(COUNTERS)).sections;
    let counted = sections.iter().find(|section| section.kind.content == Content::Counters).unwrap();
    assert_eq!(kernels(counted), [("solve", 1, 5000)]);
    let counters = &counted.gpu.kernels[0].counters;
    assert_eq!((counters.fp64, counters.dram_read_bytes), (Some(15.0 * 128.0), Some(2560.0)));
    assert_eq!(sections.len(), 2);
    for section in &sections {
        assert!(section.scope.replayed && section.time_split.is_none() && section.process.pid == Some(28));
    }
}

#[test]
fn the_recordings_of_a_merged_database_stay_apart_although_they_share_a_pid() {
    let other = recording("_b2", "UPDATE rocpd_info_kernel_symbol$ SET display_name = 'other';");
    let sections = read(&database(&(recording("_a1", "") + &other))).sections;
    let seen: Vec<_> =
        sections.iter().map(|section| (section.process.host.as_deref(), kernels(section)[0].0)).collect();
    assert_eq!(seen, [(Some("node_a1"), "solve"), (Some("node_b2"), "other")]);
}

#[test]
fn only_schema_3_is_read() {
    let with_version = |version| read(&small_database(&format!("UPDATE rocpd_metadata$ SET value = '{version}';")));
    assert_eq!(with_version("3.0.4").sections.len(), 1);
    for profile in [with_version("4.1.0"), with_version("30"), read(&small_database("DROP TABLE rocpd_metadata$;"))] {
        assert!(profile.sections.is_empty() && notes(&profile).contains("rocpd convert"));
    }
}

#[test]
fn a_recording_of_calls_alone_does_not_claim_that_no_kernel_ran() {
    let profile = read(&small_database("DELETE FROM rocpd_kernel_dispatch$;"));
    assert!(!profile.sections[0].scope.launches && notes(&profile).contains("shows no kernel"));
}
