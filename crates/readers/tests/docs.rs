//! `docs/formats.md` is written from the table of formats. `UPDATE_DOCS=1` writes it again.

use std::{env, fs};

use offlens_readers::{FORMATS, LogFormat, PROFILE_FORMATS, ProfileFormat};

const HEAD: &str = "\
<!-- Written from crates/readers/src/formats by: UPDATE_DOCS=1 cargo test -p offlens-readers --test docs -->

# Formats

offlens recognises a log by its content, whatever its file name. One paste or folder may contain several logs,
mixed with the program's own output. offlens combines the logs of one run: a runtime's trace gives the arrays and
source lines, and a profiler gives the times. Any file may be packed with gzip or zstd. Lines may end in LF, CRLF
or CR alone.

## The profilers' own files

offlens opens these files without conversion, in the page and on the command line.

| Profiler | Files | How to get one | What it tells |
|---|---|---|---|
";

const LOGS_HEAD: &str = "
## Logs and tables

| Format | How to get it | Versions and shapes | What it tells | What it cannot tell |
|---|---|---|---|---|
";

const UNITS_HEAD: &str = "
## Units

offlens converts every size to bytes. In its reports, 1 GB is 10^9 bytes.

| Tool | Its sizes | Its grids |
|---|---|---|
";

const TAIL: &str = "
## Tables as they arrive

offlens finds the columns of a profiler's table by their headers, so the columns may be in any order. The table may be
text with any spacing, Markdown, or a copy from a browser. It may also be CSV with commas, semicolons or tabs. Numbers
may have any decimal mark and any grouping of digits.

| Case | What offlens does |
|---|---|
| `1,234` could be a whole number or a fraction | It follows the table's other numbers. If they do not decide, it \
                    assumes the way the tool prints that column. It adds a note if a spreadsheet may have changed \
                    the number |
| Percentages add up to less than 100, or the timers of a task tree add up to less than its root | It notes that rows \
                    are missing. It reports a missing figure as unknown, not as zero |
| A row is cut or wrapped, or has a damaged number | It leaves the row out, and adds a note that points at the row |
| A header is wrapped, spaces separate both digits and cells, or empty cells lost their tabs | It names the cause, \
                    and does not read that table or row |
| A spreadsheet rounded the time stamps of a trace | It names the cause, and does not read those rows |

A report that offlens wrote quotes lines of its logs. So offlens skips such a report if it is among the inputs.

## Source code

| Given as | How offlens recognises it | What offlens keeps |
|---|---|---|
| A file | by its extension, such as `.f90`, `.F`, `.c`, `.cpp`, `.h`, `.cu` or `.hip` | its path as given, and its \
                    exact bytes. The file is shown as UTF-8, or else as Latin-1. A profiler's table in a comment is \
                    read too |
| A paste, alone or inside a log | by three lines of code that include a loop or a directive | its lines, cleaned \
                    like those of a log. Line numbers from `cat -n`, an editor or a Cray listing are removed |

A log or a numbered listing may have the extension of a source file. offlens then reads it as a paste. A share link and
an anonymised analysis do not contain the exact bytes.

## Kernel names

offlens demangles C++ names. A kernel's label is the name of its function, without namespaces and arguments. If several
kernels have that name, the label adds the words in which they differ, as in `scale<float>`. A kernel of Kokkos, RAJA,
Thrust or a similar library takes its label from APEX's tree. Without that tree, the label is the name of its functor,
or of the function that contains its lambda.

| Compiler | Name | Gives |
|---|---|---|
| Cray | `relax_$ck_L84_14` | routine and line |
| NVHPC, OpenACC | `relax_41_gpu`, `_6wave_c_relax_41_gpu__red` | routine and line, the reduction step, and for some \
                    the file |
| NVHPC, OpenMP | `nvkernel_relax_F1L88_2` | routine and line |
| LLVM, AMD | `__omp_offloading_30_1f2e_relax_l52` | routine and line |
| GCC | `relax$_omp_fn$0` | routine |

`__amd_rocclr_*` and `__pgi_uacc_cuda_fill*` are the runtime's own copies and fills, and do not count as kernels.
";

fn table_row<const CELLS: usize>(cells: [&str; CELLS]) -> String {
    format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
}

fn command_cell(command: &str) -> String {
    command.lines().map(|line| format!("`{line}`")).collect::<Vec<_>>().join("<br>")
}

fn profile_row(format: &ProfileFormat) -> String {
    table_row([format.name, format.endings, &command_cell(format.command), format.tells])
}

fn row(format: &LogFormat) -> String {
    table_row([format.name, &command_cell(format.command), format.versions, format.tells, format.cannot_tell])
}

fn units_row(format: &LogFormat) -> Option<String> {
    let units = format.units.as_ref()?;
    Some(format!("| {} | {} | {} |\n", units.tool, units.sizes, units.grids))
}

#[test]
fn the_page_on_formats_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/formats.md");
    let profiles: String = PROFILE_FORMATS.iter().map(profile_row).collect();
    let formats: String = FORMATS.iter().map(row).collect();
    let units: String = FORMATS.iter().filter_map(units_row).collect();
    let page = [HEAD, &profiles, LOGS_HEAD, &formats, UNITS_HEAD, &units, TAIL].concat();
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/formats.md is out of date: run this test with UPDATE_DOCS=1"
    );
}
