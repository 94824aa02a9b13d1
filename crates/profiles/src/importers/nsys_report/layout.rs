//! Finds the frames of a report through the table of sections at its end.

use std::ops::Range;

use offlens_readers::DataSource;

use super::{
    messages::{DataOffsets, SectionTable, decode},
    problem::Problem,
};

/// The file ends with the offset of the table, in eight bytes, and this mark.
const END_MARK: &[u8] = b"U3w[END]";
const TRAILER_BYTES: u64 = 16;
const FRAMES_MARK: &[u8] = b"QDTEXT00";
/// Judged: the table and the offsets take a few hundred bytes.
const LARGEST_INDEX_BYTES: u64 = 1 << 20;

const BAD_TABLE: Problem = Problem::Unexpected("its table of contents does not fit the file");

/// Ranges of the file.
pub struct Layout {
    pub before_strings: Range<u64>,
    pub from_strings: Range<u64>,
}

impl Layout {
    pub fn read(source: &dyn DataSource) -> Result<Self, Problem> {
        let table_end = source.size()?.checked_sub(TRAILER_BYTES).ok_or(Problem::Cut)?;
        let trailer = source.read_up_to(table_end, TRAILER_BYTES as usize)?;
        let Some((table_start, END_MARK)) = trailer.split_first_chunk() else { return Err(Problem::Cut) };
        let table_start = u64::from_le_bytes(*table_start);
        let table: SectionTable = decode(&read_index(source, table_start..table_end)?)?;
        let section = |name: &str| {
            let section = table.sections.iter().find(|section| section.name == name);
            let section = section.ok_or(Problem::Unexpected("it lacks a section"))?;
            let end = section.offset.checked_add(section.length).filter(|&end| end <= table_start);
            Ok::<_, Problem>(section.offset..end.ok_or(BAD_TABLE)?)
        };

        let offsets: DataOffsets = decode(&read_index(source, section("Sampling Data Offsets")?)?)?;
        if offsets.compression != "lz4" {
            return Err(Problem::Unsupported("its events are not packed with LZ4"));
        }
        let data = section("Raw Sampling Data")?;
        if source.read_up_to(data.start, FRAMES_MARK.len())? != FRAMES_MARK {
            return Err(Problem::Unexpected("its events do not start with the usual mark"));
        }
        let start = data.start + FRAMES_MARK.len() as u64;
        let strings = start.checked_add(offsets.strings).filter(|&strings| strings <= data.end).ok_or(BAD_TABLE)?;
        Ok(Self { before_strings: start..strings, from_strings: strings..data.end })
    }
}

fn read_index(source: &dyn DataSource, range: Range<u64>) -> Result<Vec<u8>, Problem> {
    let length = range.end.checked_sub(range.start).filter(|&length| length <= LARGEST_INDEX_BYTES).ok_or(BAD_TABLE)?;
    Ok(source.read_up_to(range.start, length as usize)?)
}
