//! Reads the CSV that the sweep program writes, also after a spreadsheet or an editor has saved it.

use offlens_model::{Clock, Direction, HostMemory, Operation, Sample, code};

use crate::{HardwareError, machine::is_plausible};

const COLUMNS: [&str; 4] = ["bytes", "direction", "host_memory", "seconds"];
const DELIMITERS: [u8; 4] = *b",;\t ";
const THOUSANDS_SEPARATORS: [char; 6] = [',', '.', ' ', '\'', '\u{a0}', '\u{202f}'];

/// Judged: a job's own output may come before the header, but not more lines of it than this.
const MAX_LINES_BEFORE_HEADER: usize = 1000;
/// Judged: a header has four titles and perhaps a few of the user's, so a longer line is something else.
const MAX_HEADER_BYTES: usize = 512;
/// A CSV reader is made for each line, so its buffer need not be larger than a usual line.
const LINE_BUFFER_BYTES: usize = 256;
/// Judged: no machine takes longer than this latency plus the size at this rate. A time in another unit does.
const WORST_LATENCY_SECONDS: f64 = 0.05;
const WORST_BYTES_PER_SECOND: f64 = 1e7;

struct SweepHeader {
    /// Counted from 0.
    line_index: usize,
    delimiter: u8,
    cell_count: usize,
    /// The index of each of [`COLUMNS`] among the cells.
    column_indexes: [usize; 4],
}

impl SweepHeader {
    fn find(text: &str) -> Option<Self> {
        for (line_index, line) in text.lines().enumerate().take(MAX_LINES_BEFORE_HEADER) {
            // Every input is asked whether it is a sweep, so most lines are turned down before they are split.
            if line.len() >= MAX_HEADER_BYTES || !line.to_ascii_lowercase().contains("host_memory") {
                continue;
            }
            let header = DELIMITERS.into_iter().find_map(|delimiter| Self::parse(line, line_index, delimiter));
            if header.is_some() {
                return header;
            }
        }
        None
    }

    fn parse(line: &str, line_index: usize, delimiter: u8) -> Option<Self> {
        let titles = split_cells(line, delimiter);
        let mut column_indexes = [0; 4];
        for (index, column) in column_indexes.iter_mut().zip(COLUMNS) {
            *index = titles.iter().position(|title| title == column)?;
        }
        Some(Self { line_index, delimiter, cell_count: titles.len(), column_indexes })
    }

    /// `Ok(None)` is a line that is no row, such as a prompt. An error completes the sentence "Line N of the sweep".
    fn read_row(&self, line: &str) -> Result<Option<Sample>, &'static str> {
        let cells = split_cells(line, self.delimiter);
        let [bytes, direction, memory, seconds] =
            self.column_indexes.map(|index| cells.get(index).map_or("", String::as_str));
        let looks_like_row = parse_size(bytes).is_some() || parse_operation(direction, "none").is_some();
        if line.trim_start().starts_with('#') || !looks_like_row {
            return Ok(None);
        }
        if cells.iter().skip(self.cell_count).any(|cell| !cell.is_empty()) {
            return Err("has more cells than the header. With decimal commas, use another separator between the cells");
        }
        let sample = Sample {
            operation: parse_operation(direction, memory)
                .ok_or("names no operation: h2d or d2h with pinned or pageable, triad, or alloc_free")?,
            bytes: parse_size(bytes).ok_or("has no size in bytes")?,
            seconds: seconds.replace(',', ".").parse().map_err(|_| "has no time in seconds")?,
            clock: Clock::Wall,
        };
        if sample.seconds == 0.0 {
            return Err("has a time of zero, as when a spreadsheet saves too few digits");
        }
        // A time that was cut before its exponent, or that is in another unit, still parses as a number.
        if !is_plausible(&sample) || sample.seconds > WORST_LATENCY_SECONDS + sample.bytes / WORST_BYTES_PER_SECOND {
            return Err("has a size or a time that no machine could give. Give sizes in bytes and times in seconds");
        }
        Ok(Some(sample))
    }
}

/// Whether `text`, which may be only the start of a file, has a sweep's header.
pub fn is_sweep(text: &str) -> bool {
    SweepHeader::find(text).is_some()
}

/// The samples of a sweep. Lines that hold neither a size nor an operation, such as prompts, are skipped.
pub fn read_sweep(text: &str) -> Result<Vec<Sample>, HardwareError> {
    let Some(header) = SweepHeader::find(text) else {
        return Err(HardwareError(format!(
            "This file is not a sweep, because it lacks the header {}.",
            code(&COLUMNS.join(","))
        )));
    };
    let mut samples = Vec::new();
    for (index, line) in text.lines().enumerate().skip(header.line_index + 1) {
        match header.read_row(line) {
            Ok(sample) => samples.extend(sample),
            Err(fault) => return Err(HardwareError(format!("Line {} of the sweep {fault}.", index + 1))),
        }
    }
    if samples.is_empty() {
        return Err(HardwareError("The sweep has a header but no rows.".into()));
    }
    Ok(samples)
}

/// The trimmed cells of one line, in lower case. A run of spaces counts as one delimiter.
fn split_cells(line: &str, delimiter: u8) -> Vec<String> {
    let line = line.trim_start_matches(['\u{feff}', ' ']).to_ascii_lowercase();
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).delimiter(delimiter).buffer_capacity(LINE_BUFFER_BYTES);
    let Some(Ok(record)) = builder.from_reader(line.as_bytes()).into_records().next() else { return Vec::new() };
    record.iter().map(str::trim).filter(|cell| delimiter != b' ' || !cell.is_empty()).map(String::from).collect()
}

fn parse_operation(direction: &str, memory: &str) -> Option<Operation> {
    let memory = match memory {
        "pinned" => Some(HostMemory::Pinned),
        "pageable" => Some(HostMemory::Pageable),
        "none" | "" => None,
        _ => return None,
    };
    match direction {
        "h2d" => Some(Operation::Copy(Direction::ToDevice, memory)),
        "d2h" => Some(Operation::Copy(Direction::ToHost, memory)),
        "triad" => Some(Operation::Triad),
        "alloc_free" => Some(Operation::AllocateAndFree),
        _ => None,
    }
}

/// A size is a whole number, so a point or a comma before exactly three digits separates thousands.
fn parse_size(cell: &str) -> Option<f64> {
    let groups: Vec<&str> = cell.split(THOUSANDS_SEPARATORS).collect();
    let is_three_digits = |group: &&str| group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit());
    let number = if groups[1..].iter().all(is_three_digits) { groups.concat() } else { cell.replace(',', ".") };
    number.parse().ok()
}
