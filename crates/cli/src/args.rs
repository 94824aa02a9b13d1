//! The arguments. They are public: one may be added, and never renamed or removed.

use std::{ffi::OsString, ops::RangeInclusive, path::PathBuf};

use clap::{Args, Parser, ValueEnum};
use offlens_model::{Direction, GivenParameter, GivenSize, HostMemory, MacroDefinition, Severity};

const EXAMPLES: &str = "\
Examples:
  srun offlens record -o run -- ./app        trace a job; read it with `offlens analyze run`
  offlens analyze job.out                    what to fix first, and what it will save
  offlens analyze run.nsys-rep               the same from a profiler's own file
  offlens analyze logs/ src/ --device lumi   one log for each rank, together with the source
  offlens fix src/ | git apply               remove the copies that are proven to be needless
  offlens compare before.log after.log       whether a change made the program faster
  offlens study np1 np2 np4 np8              how a series of runs scales

Exit status: 0 on success, 1 if a --fail-* check failed, 2 if the input or the arguments cannot be used.";

/// Says where a GPU run's time went and what to fix first, from its logs and its source. Nothing leaves this machine.
#[derive(Parser)]
#[command(name = "offlens", version, after_help = EXAMPLES, max_term_width = 110)]
pub enum Command {
    /// Find what to fix in one run, from its logs, its source, or both
    Analyze(AnalyzeArgs),
    /// Run a program with its runtime's trace switched on, and save one analysis for each rank
    #[cfg(unix)]
    Record(RecordArgs),
    /// Print a patch that removes needless copies
    Fix(FixArgs),
    /// Compare two runs: their times, their results and their findings
    Compare(CompareArgs),
    /// Show how a series of runs changes with the number of ranks, the problem size or the date
    Study(StudyArgs),
    /// Estimate the time of one copy between the CPU and the GPU
    Estimate(EstimateArgs),
    /// List the GPUs, machines and links that offlens knows
    Devices {
        /// Show the figures of this GPU, machine or link, and where they come from
        id: Option<String>,
    },
    /// List the logs and profiles that offlens reads, with the command that makes each
    Formats,
    /// Explain a rule or a term, or list them all
    Explain {
        /// A rule such as round-trip, a term such as occupancy, or the word glossary for all terms
        #[arg(value_name = "RULE|TERM")]
        words: Vec<String>,
    },
    /// Write the completions and the man pages, for packaging. This is no part of the public interface
    #[command(hide = true)]
    WriteShare { folder: PathBuf },
}

#[derive(Args)]
pub struct AnalyzeArgs {
    /// Logs and profiles (plain, gzip or zstd), source files, folders of them, or a saved analysis. With - or no name,
    /// offlens reads standard input
    #[arg(value_name = "FILE|DIR|-")]
    pub inputs: Vec<PathBuf>,
    /// How to write the report; chrome writes a timeline for Perfetto instead of a report
    #[arg(long, value_enum, default_value = "text")]
    pub format: ReportFormat,
    /// Write one whole table instead of the report, such as kernels, sites, findings or unread
    #[arg(long, value_name = "ID")]
    pub table: Option<String>,
    /// The wall time of a run without a trace or a profiler, as `time ./app` prints it
    #[arg(long, value_name = "SECONDS", value_parser = parse_positive, allow_negative_numbers = true)]
    pub wall: Option<f64>,
    /// Treat the files as the ranks of one job, even if they do not name their ranks. For separate runs, use `offlens
    /// study`
    #[arg(long)]
    pub ranks: bool,
    /// Exit with 1 if a finding has this severity or a higher one
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub fail_on: Option<SeverityArg>,
    /// Also save the analysis. This command and the web page can open the saved file without the logs
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Replace every name and path, and leave out the log's text, in the report and the saved analysis
    #[arg(long)]
    pub anonymize: bool,
    /// The value of a variable on which the size of a copy or a loop depends, such as n=4096
    #[arg(long = "size", value_name = "NAME=NUMBER", value_parser = parse_given_size)]
    pub sizes: Vec<GivenSize>,
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub hardware: HardwareArgs,
}

#[cfg(unix)]
#[derive(Args)]
#[command(after_help = "Put the launcher first, as in: srun offlens record -o run -- ./app\nThe exit status is that \
                        of the program.")]
pub struct RecordArgs {
    /// The folder for the analyses of all ranks. It is created if it does not exist
    #[arg(short, value_name = "DIR")]
    pub output: PathBuf,
    /// Also keep the trace itself, which can be very large
    #[arg(long)]
    pub keep_log: bool,
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
pub struct FixArgs {
    /// Source files or folders; the default is the current folder. Add logs to estimate what the patch saves
    #[arg(value_name = "FILE|DIR")]
    pub inputs: Vec<PathBuf>,
    /// Also apply the patch to the files
    #[arg(long)]
    pub write: bool,
    /// Also include the edits that are right only under a condition, and those that correct mistakes
    #[arg(long)]
    pub conditional: bool,
    #[command(flatten)]
    pub source: SourceArgs,
}

#[derive(Args)]
pub struct SourceArgs {
    /// A macro that the source is compiled with
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = parse_macro)]
    pub defines: Vec<MacroDefinition>,
}

#[derive(Args)]
pub struct CompareArgs {
    /// The first run: a log, a folder, a saved analysis, or - for standard input
    pub before: PathBuf,
    /// The second run
    pub after: PathBuf,
    /// How to write the comparison
    #[arg(long, value_enum, default_value = "text")]
    pub format: ComparisonFormat,
    /// Exit with 1 if the time grew by more than this percentage
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent, allow_negative_numbers = true)]
    pub fail_over: Option<f64>,
    /// Exit with 1 if a new finding has this severity or a higher one
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub fail_on: Option<SeverityArg>,
    /// Do not compare what the programs printed. Use this if the output differs in every run
    #[arg(long)]
    pub ignore_output: bool,
    #[command(flatten)]
    pub hardware: HardwareArgs,
}

#[derive(Args)]
pub struct StudyArgs {
    /// Each run is a log, a saved analysis or a folder of ranks. One folder or one MAQAO table may also contain several
    /// runs
    #[arg(value_name = "RUN", required = true)]
    pub runs: Vec<PathBuf>,
    /// A parameter with a value for each run, such as gpus=1,2,4, size=1k,2M,8M or date=2026-03-01,2026-04-01
    #[arg(long, value_name = "NAME=V1,V2,...", value_parser = parse_given_parameter)]
    pub by: Vec<GivenParameter>,
    /// How to write the study
    #[arg(long, value_enum, default_value = "text")]
    pub format: StudyFormat,
    /// Do not compare what the programs printed. Use this if the output differs in every run
    #[arg(long)]
    pub ignore_output: bool,
    #[command(flatten)]
    pub hardware: HardwareArgs,
}

#[derive(Args)]
#[command(mut_arg("device", |device| device.required(true)))]
pub struct EstimateArgs {
    /// The size of the copy, such as 4096, 2e9 or 64MiB
    #[arg(long, value_name = "N", value_parser = parse_bytes, allow_negative_numbers = true)]
    pub bytes: u64,
    /// The direction: h2d copies to the GPU, and d2h copies back to the CPU
    #[arg(long, value_enum)]
    pub direction: DirectionArg,
    /// The kind of CPU memory. OpenMP and OpenACC programs use pageable memory by default
    #[arg(long, value_enum)]
    pub host_memory: HostMemoryArg,
    /// How to write the estimate
    #[arg(long, value_enum, default_value = "text")]
    pub format: EstimateFormat,
    #[command(flatten)]
    pub copy_hardware: CopyHardwareArgs,
}

/// All that the time of a copy depends on.
#[derive(Args)]
#[command(next_help_heading = "Hardware")]
pub struct CopyHardwareArgs {
    /// The GPU or machine, as `offlens devices` lists it
    #[arg(long, value_name = "ID")]
    pub device: Option<String>,
    /// The link between the CPU and the GPU, if it is not the usual one for this GPU
    #[arg(long, value_name = "ID")]
    pub link: Option<String>,
    /// Copy times measured on the same machine: the CSV file of a sweep, or a log with sizes and times
    #[arg(long, value_name = "FILE")]
    pub calibrate: Option<PathBuf>,
    /// The bandwidth of large copies from pinned memory. It replaces the figure of `offlens devices`
    #[arg(long, value_name = "GB/s", value_parser = parse_positive, allow_negative_numbers = true)]
    pub link_rate: Option<f64>,
}

#[derive(Args)]
#[command(next_help_heading = "Hardware")]
pub struct HardwareArgs {
    #[command(flatten)]
    pub copy_hardware: CopyHardwareArgs,
    /// The bandwidth of the GPU's memory
    #[arg(long, value_name = "GB/s", value_parser = parse_positive, allow_negative_numbers = true)]
    pub memory_rate: Option<f64>,
    /// The GPU's peak rate of arithmetic in double precision
    #[arg(long, value_name = "TFLOP/s", value_parser = parse_positive, allow_negative_numbers = true)]
    pub fp64_rate: Option<f64>,
    /// The GPU's peak rate of arithmetic in single precision
    #[arg(long, value_name = "TFLOP/s", value_parser = parse_positive, allow_negative_numbers = true)]
    pub fp32_rate: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
    Markdown,
    Sarif,
    Csv,
    Chrome,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ComparisonFormat {
    Text,
    Json,
    Markdown,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StudyFormat {
    Text,
    Json,
    Markdown,
    Csv,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum EstimateFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SeverityArg {
    Warning,
    Error,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DirectionArg {
    H2d,
    D2h,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HostMemoryArg {
    Pinned,
    Pageable,
}

impl From<SeverityArg> for Severity {
    fn from(severity: SeverityArg) -> Self {
        match severity {
            SeverityArg::Warning => Self::Warning,
            SeverityArg::Error => Self::Error,
        }
    }
}

impl From<DirectionArg> for Direction {
    fn from(direction: DirectionArg) -> Self {
        match direction {
            DirectionArg::H2d => Self::ToDevice,
            DirectionArg::D2h => Self::ToHost,
        }
    }
}

impl From<HostMemoryArg> for HostMemory {
    fn from(memory: HostMemoryArg) -> Self {
        match memory {
            HostMemoryArg::Pinned => Self::Pinned,
            HostMemoryArg::Pageable => Self::Pageable,
        }
    }
}

/// Judged: no time in seconds and no rate in GB/s or TFLOP/s lies outside this range, so such a value is a mistake.
const PLAUSIBLE_FIGURES: RangeInclusive<f64> = 1e-9..=1e12;
/// Judged: no device holds a petabyte.
const PLAUSIBLE_COPY_BYTES: RangeInclusive<u64> = 1..=10_u64.pow(15);

fn parse_positive(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(value) if PLAUSIBLE_FIGURES.contains(&value) => Ok(value),
        _ => Err("it must be a positive number without a unit, such as 12.5"),
    }
}

fn parse_macro(text: &str) -> Result<MacroDefinition, &'static str> {
    MacroDefinition::parse(text).ok_or("it must be a macro's name, perhaps with a value, such as USE_MPI or N=100")
}

fn parse_given_size(text: &str) -> Result<GivenSize, &'static str> {
    const HELP: &str = "it must be a name and a whole number, such as n=4096 or n=1e6";
    let (name, value) = text.rsplit_once('=').ok_or(HELP)?;
    let value: f64 = value.trim().parse().map_err(|_| HELP)?;
    if name.trim().is_empty() || value.fract() != 0.0 || !(0.0..=*PLAUSIBLE_COPY_BYTES.end() as f64).contains(&value) {
        return Err(HELP);
    }
    Ok(GivenSize { name: name.trim().into(), value: value as u64 })
}

fn parse_given_parameter(text: &str) -> Result<GivenParameter, &'static str> {
    let (name, values) =
        text.split_once('=').ok_or("it must be a name and a value for each run, such as size=1,4,16")?;
    Ok(GivenParameter { name: name.into(), values: values.split(',').map(String::from).collect() })
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    match text.strip_suffix('%').unwrap_or(text).parse::<f64>() {
        Ok(percent) if percent >= 0.0 && percent.is_finite() => Ok(percent),
        _ => Err("it must be a percentage of 0 or more, such as 5"),
    }
}

fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    match parse_size::parse_size(text) {
        Ok(bytes) if PLAUSIBLE_COPY_BYTES.contains(&bytes) => Ok(bytes),
        _ => Err("it must be a size from one byte to a petabyte, such as 4096, 2e9 or 64MiB"),
    }
}
