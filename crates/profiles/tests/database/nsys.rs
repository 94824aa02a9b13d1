//! Exports of Nsight Systems. The figures of the fixtures were summed with the `sqlite3` program.

use offlens_model::{Cause, Direction, HostMemory, Layer, PositionKind, Shape};

use crate::support::{
    SECRET, assert_keeps_no_secret, call, changed, copies, database, fixture, kernels, nanoseconds, notes,
    only_section, read,
};

/// The global id of process 7, and of a thread in it.
const PID: &str = "((1 << 48) + (7 << 24))";
const TID: &str = "((1 << 48) + (7 << 24) + 9)";

/// One launch of `solve`, in tables with few columns and in an order that no version has.
pub fn small_export(more: &str) -> Vec<u8> {
    database(&format!(
        "CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT);
         INSERT INTO StringIds VALUES (0, 'solve'), (1, 'cudaLaunchKernel_v7000'), (2, 'cuMemcpyHtoDAsync_v2');
         CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (globalPid, demangledName, correlationId, end, start, deviceId);
         INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({PID}, 0, 1, 9000, 4000, 0);
         CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, nameId, correlationId);
         INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (1000, 3000, {TID}, 1, 1);
         CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY
             (start, end, globalPid, correlationId, bytes, copyKind, srcKind, dstKind, migrationCause);
         {more}"
    ))
}

#[test]
fn a_real_export_gives_its_work_its_process_and_its_gpu() {
    let profile = read(&fixture("overlap-after"));
    let [section] = &profile.sections[..] else { panic!("not one section") };
    assert_eq!(kernels(section), [("relax(float *, long, int)", 321, 72_340_742)]);
    assert_eq!(copies(section, Direction::ToDevice), (320, 320 << 23, 115_321_283));
    assert_eq!(copies(section, Direction::ToHost), (320, 320 << 23, 92_708_591));
    assert!(section.gpu.transfers.iter().all(|transfer| transfer.memory == Some(HostMemory::Pinned)));
    assert_eq!(call(section, "cudaMemcpyAsync").count, 640);
    assert_eq!((call(section, "step").count, call(section, "step").layer), (20, Layer::Range));
    assert!(section.scope.copies && section.scope.launches && !section.scope.incomplete);

    assert_eq!(section.wall_seconds.map(nanoseconds), Some(1_078_589_810));
    assert_eq!((section.process.pid, section.process.rank), (Some(434), None));
    assert_eq!(section.process.host.as_deref(), Some("vm"));
    assert_eq!(section.platform.device.name.as_deref(), Some("NVIDIA H100 80GB HBM3"));
    assert_eq!(section.platform.device.architecture.as_deref(), Some("9.0"));

    let at = section.gpu.kernels[0].evidence.at;
    let PositionKind::Row { table } = at.kind else { panic!("the evidence is no row") };
    assert_eq!((&*profile.inputs[0].tables[usize::from(table)], at.number), ("CUPTI_ACTIVITY_KIND_KERNEL", 1));
}

#[test]
fn copies_from_pageable_memory_say_so() {
    let section = only_section(&fixture("pageable-before"));
    assert_eq!(copies(&section, Direction::ToDevice), (20, 20 << 26, 380_853_131));
    assert_eq!(section.gpu.transfers[0].memory, Some(HostMemory::Pageable));
}

#[test]
fn the_replays_of_a_graph_are_not_counted_as_kernels() {
    let section = only_section(&fixture("launches-after"));
    assert_eq!((section.host.graph_launches, section.gpu.kernels[0].launches), (100, 1));
}

#[test]
fn only_the_rank_is_taken_from_the_environment() {
    let planted = fixture("planted");
    assert!(memchr::memmem::find(&planted, SECRET.as_bytes()).is_some());
    // Each of two tables holds the environment.
    for change in [
        "DROP TABLE META_DATA_CAPTURE;",
        "DROP TABLE TARGET_INFO_SYSTEM_ENV;",
        &format!("UPDATE DIAGNOSTIC_EVENT SET text = 'CUPTI_ERROR_UNKNOWN in /home/{SECRET}';"),
    ] {
        let profile = read(&changed(&planted, change));
        assert_eq!(profile.sections[0].process.rank, Some(3), "{change}");
        assert_keeps_no_secret(&profile);
    }
}

#[test]
fn processes_under_one_launcher_take_their_ranks_from_mpi() {
    let two_processes = format!(
        "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({PID} + (1 << 24), 0, 1, 9000, 8000, 1);
         CREATE TABLE META_DATA_CAPTURE (name, value);
         INSERT INTO META_DATA_CAPTURE VALUES ('PROCESS_0:ENVIRONMENT_VARIABLE', 'SLURM_PROCID=\"0\"');"
    );
    let identities = |more: &str| -> Vec<_> {
        let sections = read(&small_export(&format!("{two_processes}{more}"))).sections;
        sections.iter().map(|section| (section.process.pid.unwrap(), section.process.rank)).collect()
    };
    assert_eq!(identities(""), [(7, None), (8, None)]);
    let ranks = format!(
        "CREATE TABLE MPI_RANKS (globalTid, rank); INSERT INTO MPI_RANKS VALUES ({TID}, 5), ({TID} + (1 << 24), 4);"
    );
    assert_eq!(identities(&ranks), [(7, Some(5)), (8, Some(4))]);
}

#[test]
fn an_old_export_names_its_gpu_in_another_table() {
    let section = only_section(&small_export(
        "CREATE TABLE TARGET_INFO_GPU (deviceId, name); INSERT INTO TARGET_INFO_GPU VALUES (0, 'Display adapter');
         CREATE TABLE TARGET_INFO_CUDA_GPU (name, numMultiprocessors, computeCapabilityMajor, computeCapabilityMinor, deviceId);
         INSERT INTO TARGET_INFO_CUDA_GPU VALUES ('Tesla T4', 40, 7, 5, 0);",
    ));
    let device = &section.platform.device;
    assert_eq!((device.name.as_deref(), device.architecture.as_deref()), (Some("Tesla T4"), Some("7.5")));
    assert_eq!((kernels(&section), section.wall_seconds), (vec![("solve", 1, 5000)], None));
}

#[test]
fn a_kernel_has_its_shape_and_its_resources() {
    let columns = "gridX 10, gridY 3, gridZ 2, blockX 32, blockY 4, blockZ 1, registersPerThread 40, \
                   staticSharedMemory 1024, dynamicSharedMemory 512, localMemoryPerThread 16";
    let add =
        |column: &str| format!("ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD {};", column.replace(' ', " DEFAULT "));
    let section = only_section(&small_export(&columns.split(", ").map(add).collect::<String>()));
    let (kernel, resources) = (&section.gpu.kernels[0], &section.gpu.kernels[0].resources);
    assert_eq!(kernel.shape, Some(Shape { blocks: 60, threads: 128 }));
    assert_eq!(
        (resources.registers, resources.shared_bytes, resources.scratch_bytes),
        (Some(40), Some(1536), Some(16))
    );
}

#[test]
fn managed_memory_gives_migrations_and_faults() {
    let section = only_section(&fixture("managed-faults"));
    assert_eq!(copies(&section, Direction::ToDevice), (3542, 138_412_032, 11_908_120));
    assert_eq!(copies(&section, Direction::ToHost), (864, 150_994_944, 4_237_812));
    assert!(section.gpu.transfers.iter().all(|transfer| transfer.cause == Cause::Migration));
    let paging = section.gpu.paging.unwrap();
    assert_eq!((paging.gpu_fault_groups, paging.cpu_faults), (Some(445), Some(432)));
    assert_eq!(paging.gpu_fault_seconds.map(nanoseconds), Some(58_562_022));
}

#[test]
fn a_copy_inside_an_openacc_event_has_its_array_and_its_line() {
    let section = only_section(&small_export(&format!(
        "INSERT INTO StringIds VALUES (3, 'Enqueue Upload'), (4, 'heat.f90'), (5, 'u(:,:)');
         CREATE TABLE CUPTI_ACTIVITY_KIND_OPENACC_DATA (start, end, globalTid, nameId, eventKind, srcFile, lineNo, bytes, varName);
         INSERT INTO CUPTI_ACTIVITY_KIND_OPENACC_DATA VALUES (10000, 15000, {TID}, 3, 5, 4, 37, 800, 5);
         INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (11000, 14000, {TID}, 2, 2);
         INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (16000, 17000, {PID}, 2, 800, 1, 0, 2, NULL);"
    )));
    let transfer = &section.gpu.transfers[0];
    let location = transfer.location.as_ref().unwrap();
    assert_eq!((transfer.array.as_deref(), location.file.as_deref(), location.line), (Some("u"), Some("heat.f90"), 37));
    assert_eq!(call(&section, "Enqueue Upload@heat.f90:37").layer, Layer::Construct);
}

#[test]
fn ranges_have_a_text_or_a_registered_string_and_an_end() {
    let section = only_section(&small_export(&format!(
        "INSERT INTO StringIds VALUES (3, 'halo');
         CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId);
         INSERT INTO NVTX_EVENTS VALUES (0, 500, {TID}, 59, 'step 1', NULL), (500, 900, {TID}, 59, 'step 2', NULL),
             (900, 950, {TID}, 60, NULL, 3), (950, NULL, {TID}, 59, 'open', NULL), (960, 960, {TID}, 34, 'mark', NULL);"
    )));
    let ranges = section.host.calls.iter().filter(|call| call.layer == Layer::Range);
    assert_eq!(ranges.map(|range| (&*range.name, range.count)).collect::<Vec<_>>(), [("step", 2), ("halo", 1)]);
}

#[test]
fn a_call_of_mpi_or_of_the_system_counts_once() {
    let section = only_section(&small_export(&format!(
        "INSERT INTO StringIds VALUES (3, 'MPI_Waitall'), (4, 'poll');
         CREATE TABLE MPI_START_WAIT_EVENTS (start, end, globalTid, textId);
         INSERT INTO MPI_START_WAIT_EVENTS VALUES (10, 60, {TID}, 3), (10, 60, {TID}, 3), (70, 80, {TID}, 3);
         CREATE TABLE OSRT_API (start, end, globalTid, nameId, eventClass);
         INSERT INTO OSRT_API VALUES (100, 130, {TID}, 4, 27), (0, 0, {TID}, 4, 31);"
    )));
    let wait = call(&section, "MPI_Waitall");
    assert_eq!((wait.count, nanoseconds(wait.time.seconds)), (2, 60));
    assert_eq!((call(&section, "poll").layer, call(&section, "poll").count), (Layer::System, 1));
}

#[test]
fn lost_events_make_the_section_incomplete() {
    let dropped = format!(
        "CREATE TABLE DIAGNOSTIC_EVENT (text, globalPid);
         INSERT INTO DIAGNOSTIC_EVENT VALUES ('CUPTI dropped 12 records. Some CUPTI events might be missing.', {PID});"
    );
    let without_name = format!("INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES ({PID}, 99, 2, 9900, 9800, 0);");
    for loss in [&dropped, &without_name, "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL;"] {
        let section = only_section(&small_export(loss));
        assert!(section.scope.incomplete && !section.scope.launches && !section.notes.is_empty(), "{loss}");
    }
}

#[test]
fn an_export_without_cuda_says_why() {
    let profile = read(&small_export(
        "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL; DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME;
         CREATE TABLE DIAGNOSTIC_EVENT (text, globalPid);
         INSERT INTO DIAGNOSTIC_EVENT VALUES ('The driver is not supported by this build of Nsight Systems.', NULL);",
    ));
    assert!(profile.sections.is_empty());
    assert!(notes(&profile).contains("no CUDA activity") && notes(&profile).contains("newer Nsight Systems"));
}

#[test]
fn an_export_that_was_trimmed_by_copying_its_tables_keeps_its_names() {
    let section = only_section(&small_export(
        "CREATE TABLE Copied AS SELECT * FROM StringIds ORDER BY id DESC;
         DROP TABLE StringIds; ALTER TABLE Copied RENAME TO StringIds; PRAGMA journal_mode = WAL;",
    ));
    assert_eq!(kernels(&section), [("solve", 1, 5000)]);
}
