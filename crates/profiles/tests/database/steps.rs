//! A large database is read in steps and in large blocks.

use std::{cell::Cell, io, rc::Rc};

use offlens_model::Profile;
use offlens_profiles::IMPORTERS;
use offlens_readers::{DataSource, Import, ImportStep, ReadError};

use crate::{nsys::small_export, support::kernels};

/// Counts its reads, and fails after some.
struct WatchedSource {
    bytes: Vec<u8>,
    reads: Cell<usize>,
    most_reads: usize,
}

impl DataSource for WatchedSource {
    fn size(&self) -> io::Result<u64> {
        self.bytes.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.reads.set(self.reads.get() + 1);
        if self.reads.get() > self.most_reads {
            return Err(io::Error::other("the disk is gone"));
        }
        self.bytes.read_at(offset, buffer)
    }
}

/// Its rows have gaps between their ids, as those of an export that was trimmed.
fn large_export(most_reads: usize) -> Rc<WatchedSource> {
    let bytes = small_export(
        "WITH RECURSIVE launch(number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM launch WHERE number < 70000)
         INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (rowid, globalPid, demangledName, start, end)
         SELECT number * 3, (1 << 48) + (7 << 24), 0, number * 10000, number * 10000 + 100 FROM launch;",
    );
    Rc::new(WatchedSource { bytes, reads: Cell::new(0), most_reads })
}

/// Also returns the progress after each step.
fn import(source: Rc<WatchedSource>) -> Result<(Profile, Vec<u64>), ReadError> {
    let Import::RandomAccess(mut import) = Import::begin_with(IMPORTERS, "run.sqlite", source)? else {
        panic!("a database is read by random access")
    };
    let mut progress = Vec::new();
    loop {
        match import.step()? {
            ImportStep::Unfinished { bytes_done } => progress.push(bytes_done),
            ImportStep::Finished(profile) => return Ok((profile, progress)),
        }
    }
}

#[test]
fn every_row_is_read_once_while_the_progress_rises() {
    let source = large_export(usize::MAX);
    let (profile, progress) = import(Rc::clone(&source)).unwrap();
    assert_eq!(kernels(&profile.sections[0]), [("solve", 70_001, 7_005_000)]);
    let size = source.bytes.len() as u64;
    assert!(progress.is_sorted() && progress.iter().all(|&bytes| bytes <= size), "{progress:?}");
    assert!(progress.iter().any(|bytes| (size / 4..size / 2).contains(bytes)), "{progress:?}");
    assert!(source.reads.get() < 10, "{} reads of {size} bytes", source.reads.get());
}

#[test]
fn few_rows_that_lie_far_apart_take_several_steps() {
    let steps_with = |padding: usize| {
        let bytes = small_export(&format!(
            "CREATE TABLE OSRT_API (start, padding);
             WITH RECURSIVE call(number) AS (SELECT 1 UNION ALL SELECT number + 1 FROM call WHERE number < 6000)
             INSERT INTO OSRT_API SELECT number, zeroblob({padding}) FROM call;"
        ));
        import(Rc::new(WatchedSource { bytes, reads: Cell::new(0), most_reads: usize::MAX })).unwrap().1.len()
    };
    assert_eq!(steps_with(4000), steps_with(0) + 2);
}

#[test]
fn a_read_that_fails_is_not_blamed_on_the_database() {
    assert!(import(large_export(4)).unwrap_err().0.contains("could not be read"));
}
