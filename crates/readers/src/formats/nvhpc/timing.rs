//! `NV_ACC_TIME`: the runtime's own profile, by routine and source line.
//!
//! It cannot tell any size or array name, nor the order of events. The layout of 2012 does not
//! count copies or give their direction. Newer releases time some kernels only from the host.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, take_till, take_while},
    character::complete::{alpha1, char, space0, space1},
    combinator::{opt, recognize, value as constant},
    sequence::{delimited, preceded, terminated},
};
use offlens_model::{
    CallKind, Cause, Content, Direction, Evidence, HostCall, Language, Layer, Name, NameId, Names, SectionKind, Shape,
    Timing, Toolchain, Vendor,
    record::{CopyRecord, LaunchRecord, Occurrence, Site},
};

use crate::{
    format::{LineHints, LogFormat},
    line::{Line, cite_evidence},
    output::ReaderOutput,
    reader::{LineOutcome, Reader, ReaderFactory},
    runtime::RuntimeSection,
    scan::{Parsed, after, around, before, contains, decimal_u32, decimal_u64, grid_size, starts_with_any},
};

pub const FORMAT: LogFormat = LogFormat {
    name: "NVHPC timing report",
    command: "NV_ACC_TIME=1 ./app 2> timing.txt",
    versions: "PGI 2012 to NVHPC 25, also as `PGI_ACC_TIME` and `NVCOMPILER_ACC_TIME`",
    tells: "the count and device time of kernels and copies, by source line",
    cannot_tell: "sizes, array names or the order of events",
    units: None,
    opens: |line| {
        let text = line.trimmed();
        text.starts_with(TITLE) || entry(text).is_ok() || (contains(text, "devicenum=") && heading(text).is_ok())
    },
    reader_factory: ReaderFactory::of::<Report>,
    line_hints: LineHints {
        owns_label: Some(|whole, rest| is_entry(rest) && !whole.starts_with('[')),
        ..LineHints::NONE
    },
};

const TITLE: &str = "Accelerator Kernel Timing data";
/// How far a path or a routine's heading may reach into a flattened report.
const PART_BYTES: usize = 1024;
/// The mean time of a copy below which one beside a reduction is its scalar.
const SCALAR_SECONDS: f64 = 50e-6;
/// Likewise where the row would also hold the construct's arrays.
const AMID_ARRAYS_SECONDS: f64 = 12e-6;

#[derive(Clone, Copy, PartialEq, Eq)]
enum What {
    Region(Region),
    Copies(Direction),
    Kernel { reduction: bool },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Compute,
    Data,
    Update,
    /// Any region, in the layout of 2012.
    Entered,
}

fn what(text: &str) -> Parsed<'_, What> {
    let counted = || alt((tag(" transfers: "), tag(" reached ")));
    alt((
        constant(What::Kernel { reduction: false }, tag("kernel launched ")),
        constant(What::Kernel { reduction: true }, tag("reduction kernel launched ")),
        constant(What::Copies(Direction::ToDevice), (tag("data copyin"), counted())),
        constant(What::Copies(Direction::ToHost), (tag("data copyout"), counted())),
        constant(What::Region(Region::Compute), tag("compute region reached ")),
        constant(What::Region(Region::Data), tag("data region reached ")),
        constant(What::Region(Region::Update), tag("update directive reached ")),
        constant(
            What::Region(Region::Data),
            (alt((tag("upload"), tag("download"), tag("wait directive"))), tag(" reached ")),
        ),
        constant(What::Region(Region::Entered), tag("region entered ")),
    ))
    .parse(text)
}

/// Whether this follows a source line's number, which looks like a rank label.
#[inline]
pub fn is_entry(text: &str) -> bool {
    matches!(text.as_bytes(), [b'k' | b'r' | b'd' | b'c' | b'u' | b'w', ..]) && what(text).is_ok()
}

/// `95: kernel launched 200 times`
fn entry(text: &str) -> Parsed<'_, (u32, What, u64)> {
    terminated((terminated(decimal_u32, tag(": ")), what, decimal_u64), opt((tag(" time"), opt(char('s'))))).parse(text)
}

/// `main  NVIDIA  devicenum=0`
fn heading(text: &str) -> Parsed<'_, &str> {
    let (name, rest) = around(text, " NVIDIA ").ok_or(nom::Err::Error(()))?;
    let (rest, _) = (opt((space0, tag("thread="), decimal_u64)), space0, tag("devicenum="), decimal_u64).parse(rest)?;
    Ok((rest, name.trim_ascii_end()))
}

/// Microseconds with commas between thousands, as seconds. Old reports leave some empty.
fn microseconds(text: &str) -> Parsed<'_, Option<f64>> {
    let (rest, digits) = take_while(|char: char| char.is_ascii_digit() || char == ',').parse(text)?;
    Ok((rest, digits.replace(',', "").parse::<u64>().ok().map(|micros| micros as f64 / 1e6)))
}

/// `total=712 max=12 min=2 avg=7`: the times under `keys`.
fn times<'a>(mut text: &'a str, keys: [&str; 3]) -> (&'a str, [Option<f64>; 3]) {
    let mut found = [None; 3];
    while let Ok((rest, (key, seconds))) = (delimited(space0, alpha1, char('=')), microseconds).parse(text) {
        if let Some(at) = keys.iter().position(|wanted| *wanted == key) {
            found[at] = seconds;
        }
        text = rest;
    }
    (text, found)
}

struct Row {
    what: What,
    site: Site,
    count: u64,
    shape: Option<Shape>,
    device: Option<Timing>,
    elapsed: Option<Timing>,
    evidence: Evidence,
}

#[derive(Default)]
struct Report {
    trace: RuntimeSection,
    file: Option<NameId>,
    routine: Option<Name>,
    /// A region and what ran under it.
    rows: Vec<Row>,
    /// Whether the line before was the report's, and whether it named a file.
    within: bool,
    after_file: bool,
    data_regions: bool,
    /// The region before, if it had a reduction.
    reduction: Option<Site>,
    /// What the routines say that their rows add up to, and what they do.
    stated: f64,
    listed: f64,
}

impl Reader for Report {
    /// A web page may have flattened the whole report into one line, so a line is a run of parts.
    fn read(&mut self, line: &Line, out: &mut ReaderOutput) -> LineOutcome {
        let mut text = line.trimmed();
        if text.is_empty() {
            return LineOutcome::NotMine;
        }
        while let Some(rest) = self.part(&Line { text, ..*line }, out) {
            (self.within, text) = (true, rest.trim_ascii_start());
            if text.is_empty() {
                return self.trace.extend_to(line, LineOutcome::Read);
            }
        }
        self.within = text.len() < line.trimmed().len();
        self.trace.extend_to(line, if self.within { LineOutcome::NotUnderstood } else { LineOutcome::NotMine })
    }

    fn finish(mut self: Box<Self>, out: &mut ReaderOutput) {
        self.end_report(out);
    }
}

impl Report {
    /// Reads the part that `line` begins with, and returns the rest.
    fn part<'a>(&mut self, line: &Line<'a>, out: &mut ReaderOutput) -> Option<&'a str> {
        let (text, after_file) = (line.text, std::mem::take(&mut self.after_file));
        if let Some(rest) = text.strip_prefix(TITLE) {
            self.end_report(out);
            return Some(rest);
        }
        if let Ok((rest, (number, what, count))) = entry(text) {
            if matches!(what, What::Region(_)) || self.rows.len() > 1000 {
                self.end_region(&out.names);
            }
            let (site, evidence) = (Site { file: self.file, line: number }, line.evidence());
            self.rows.push(Row { what, site, count, shape: None, device: None, elapsed: None, evidence });
            return Some(rest);
        }
        if let Some(rest) = self.figures(line, &out.names) {
            return Some(rest);
        }
        let head = &text[..(0..=text.len().min(PART_BYTES)).rfind(|&end| text.is_char_boundary(end))?];
        // A path may hold blanks, but only a flattened report has more on the line.
        let path = [head, before(head, " ")]
            .into_iter()
            .find(|path| Language::of_file(path).is_some() && !contains(path, "="));
        if let Some(path) = path.filter(|_| self.within) {
            self.end_region(&out.names);
            (self.file, self.after_file) = (Some(out.names.id(path)), true);
            return Some(&text[path.len()..]);
        }
        let bare = after_file.then(|| (after(head, " ").unwrap_or(""), before(head, " ")));
        let (rest, name) = heading(head).ok().or(bare)?;
        self.end_region(&out.names);
        // Calls of the runtime's own functions are listed under no source file.
        self.file.take_if(|_| !after_file);
        self.routine = Some(out.names.name(name));
        Some(&text[head.len() - rest.len()..])
    }

    fn figures<'a>(&mut self, line: &Line<'a>, names: &Names) -> Option<&'a str> {
        let text = line.text;
        let sides = || recognize::<_, (), _>((char('['), take_till(|char| char == ']'), char(']')));
        if let Ok((rest, (grid, block))) =
            (preceded(tag("grid: "), sides()), preceded((space1, tag("block: ")), sides())).parse(text)
        {
            self.rows.last_mut()?.shape =
                grid_size(grid).zip(grid_size(block)).map(|(blocks, threads)| Shape { blocks, threads });
            return Some(rest);
        }
        if let Some(rest) = text.strip_prefix("w/o init:") {
            return Some(times(rest, [""; 3]).0);
        }
        let labels = ["device time(us):", "elapsed time(us):", "time(us):"];
        let labelled = labels.iter().find_map(|label| text.strip_prefix(label)).map(str::trim_ascii_start);
        let figures = labelled.or((self.within && starts_with_any(text, &["kernels=", "data="])).then_some(text))?;
        if let Ok((rest, Some(seconds))) = microseconds(figures) {
            self.stated += seconds;
            return Some(rest);
        }
        let (rest, [total, min, max]) = times(figures, ["total", "min", "max"]);
        let Some(row) = self.rows.last_mut() else { return Some(rest) };
        if row.what == What::Region(Region::Entered) {
            self.old_region(times(figures, ["total", "init", "data"]).1, line, names);
            return Some(rest);
        }
        let time = if text.starts_with("elapsed") { &mut row.elapsed } else { &mut row.device };
        // A second time for one row is another rank's.
        self.trace.recorder.section.scope.interleaved |= time.is_some() || matches!(row.what, What::Region(_));
        *time = total.map(|seconds| Timing { seconds, min, max });
        Some(rest)
    }

    /// In the layout of 2012 a region's times are the host's.
    fn old_region(&mut self, seconds: [Option<f64>; 3], line: &Line, names: &Names) {
        let Some(row) = self.rows.last() else { return };
        let parts = [
            ("region", Layer::Construct, CallKind::Other),
            ("init", Layer::Api, CallKind::Startup),
            ("data", Layer::Api, CallKind::Copy(None)),
        ];
        for ((name, layer, kind), seconds) in parts.into_iter().zip(seconds) {
            let Some(time) = seconds.filter(|&seconds| seconds > 0.0).map(Timing::total) else { continue };
            let (location, evidence) = (Some(row.site.location(names)), line.evidence());
            let call = HostCall { name: name.into(), layer, kind, location, count: row.count, time, evidence };
            self.trace.recorder.section.host.calls.push(call);
            names.count_row();
        }
    }

    fn end_region(&mut self, names: &Names) {
        let rows = std::mem::take(&mut self.rows);
        let region = rows.first().map(|row| row.what);
        let in_data_region = region == Some(What::Region(Region::Data));
        // A data region is reached once on entry and once on exit.
        let entries = rows.first().filter(|row| matches!(row.what, What::Region(_))).map(|row| row.count);
        let entries = entries.map(|reached| if in_data_region { reached.div_ceil(2) } else { reached });
        self.data_regions |= in_data_region;
        let reduces = rows.iter().any(|row| row.what == What::Kernel { reduction: true });
        let here = rows.first().map(|row| row.site);
        // Newer releases list a construct's copies after its kernels, as a data region on the same line.
        let reduced =
            std::mem::replace(&mut self.reduction, here.filter(|_| reduces)).is_some_and(|site| Some(site) == here);
        let scope = &mut self.trace.recorder.section.scope;
        scope.copies |= region.is_some_and(|region| matches!(region, What::Region(kind) if kind != Region::Entered));
        for Row { what, site, count, shape, device, elapsed, evidence } in rows {
            let (cite, site, occurrence) =
                (cite_evidence(&evidence), Some(site).filter(|site| site.line > 0), Occurrence::Summed(count));
            self.listed += device.map_or(0.0, |time| time.seconds);
            match what {
                What::Region(_) => continue,
                What::Kernel { reduction } => {
                    if in_data_region {
                        self.trace.note(
                            "A kernel under a data region is likely the runtime's own fill, with a line of the \
                             runtime's source. It is counted as a kernel.",
                            None,
                        );
                    }
                    let timed_on_host = device.is_none() && elapsed.is_some();
                    if timed_on_host {
                        self.trace.note(
                            "Some kernels are timed only from the host, so their times include the launch.",
                            None,
                        );
                    }
                    let launch =
                        LaunchRecord { name: None, site, reduction, shape, time: device.or(elapsed), occurrence };
                    let kernel = self.trace.recorder.launch(names, &cite, launch);
                    (kernel.routine, kernel.timed_on_host) = (self.routine.clone(), timed_on_host);
                }
                What::Copies(direction) => {
                    let shorter = |mean: f64| device.is_some_and(|time| time.seconds < mean * count as f64);
                    let cause = match region {
                        _ if reduces && shorter(SCALAR_SECONDS) => Cause::Bookkeeping,
                        _ if reduced && shorter(AMID_ARRAYS_SECONDS) => Cause::Bookkeeping,
                        Some(What::Region(Region::Update)) => Cause::Update,
                        Some(What::Region(_)) => Cause::Mapping,
                        _ => Cause::Unknown,
                    };
                    let copy = CopyRecord { direction, site, cause, time: device, occurrence, ..CopyRecord::default() };
                    let row = self.trace.recorder.copy(names, &cite, copy);
                    row.continuing = row.continuing.saturating_add(count.saturating_sub(entries.unwrap_or(count)));
                }
            }
            self.trace.recorder.section.scope.incomplete |= device.or(elapsed).is_none() && count > 0;
        }
    }

    fn end_report(&mut self, out: &mut ReaderOutput) {
        self.end_region(&out.names);
        let Self { mut trace, data_regions, stated, listed, .. } = std::mem::take(self);
        let section = &mut trace.recorder.section;
        section.platform.device.vendor = Some(Vendor::Nvidia);
        section.scope.incomplete |= stated > 0.0 && (stated - listed).abs() > 0.01 * stated + 10e-6;
        section.scope.launches = !section.gpu.kernels.is_empty() || (section.scope.copies && !section.scope.incomplete);
        section.scope.copies &= !section.scope.incomplete;
        let unseen =
            data_regions && section.scope.copies && section.gpu.transfers.is_empty() && !section.gpu.kernels.is_empty();
        if section.scope.interleaved {
            section.gpu.kernels.iter_mut().for_each(|kernel| kernel.time = None);
            section.gpu.transfers.iter_mut().for_each(|transfer| transfer.time = None);
            trace.note(
                "The timing reports of several ranks are mixed, so a time belongs to no row in particular. Only the \
                 counts are used.",
                None,
            );
        } else if section.scope.incomplete {
            trace.note(
                "The rows of the timing report do not add up to its routines' times, so lines are missing. The totals \
                 cover what it shows.",
                None,
            );
        } else if unseen {
            trace.note(
                "The data regions copy nothing. If the program uses managed memory, this report does not show it \
                 move, and the kernels' times include that.",
                None,
            );
        }
        trace.emit(SectionKind::new("nvhpc", Content::Summary), FORMAT.name, Some(Toolchain::Nvhpc), out);
    }
}
