//! `docs/formats.md` is written from the table of formats. `UPDATE_DOCS=1` writes it again.

use std::{env, fs};

use offlens_readers::{FORMATS, LogFormat, PROFILE_FORMATS, ProfileFormat};

const HEAD: &str = "\
<!-- Written from crates/readers/src/formats by: UPDATE_DOCS=1 cargo test -p offlens-readers --test docs -->

# Formats

offlens knows a log by its content, whatever its file name. One paste or folder may hold several of these amid
the program's own output, and the accounts of one run are joined: a runtime's trace knows arrays and source lines,
and a profiler knows times. Any file may be packed with gzip or zstd.

## The profilers' own files

These open as they are, in the page and on the command line.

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

Every size is converted to bytes, and offlens writes 1 GB for 10^9 bytes.

| Tool | Its sizes | Its grids |
|---|---|---|
";

const TAIL: &str = "
## Tables as they arrive

A profiler's table is read by its header. Its columns may come in any order, as aligned or re-spaced text, Markdown,
a browser's copy or CSV with commas, semicolons or tabs, and with any decimal mark and digit grouping.

| Case | What offlens does |
|---|---|
| `1,234` could be a whole number or a fraction | follows the table's other numbers, else the way the tool prints that \
                    column, with a note if a spreadsheet may have changed it |
| Percentages add up to less than 100, or a task tree's root to less than its time | notes that rows are missing, and \
                    reports what is absent as unknown, not as zero |
| A row is cut, wrapped or holds a damaged number | leaves it out, with a note that points at it |
| A header is wrapped, blanks both group digits and part cells, or empty cells lost their tabs | names the cause and \
                    does not read the table or row |
| A spreadsheet rounded the time stamps of a trace | names the cause and does not read those rows |

## Source code

| Given as | Known by | Kept |
|---|---|---|
| A file | its extension, such as `.f90`, `.F`, `.c`, `.cpp`, `.h`, `.cu` or `.hip` | its path as given, and its exact \
                    bytes. It is shown as UTF-8, or else as Latin-1. A profiler's table in a comment is read too |
| A paste, alone or inside a log | three lines of code with a loop or a directive among them | its lines, cleaned like \
                    those of a log. Line numbers from `cat -n`, an editor or a Cray listing are removed |

A log or a numbered listing that has the extension of a source file is read as a paste. A share link and an anonymised
analysis leave the exact bytes out.

## Kernel names

Mangled C++ names are demangled. A kernel's label is its function without namespaces and arguments, plus the words
that tell it from others of that name, as in `scale<float>`. A kernel of Kokkos, RAJA, Thrust or a similar library
takes its label from APEX's tree, or else the name of its functor or of the function that holds its lambda.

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
