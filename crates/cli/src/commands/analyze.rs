//! `offlens analyze`.

use anyhow::{Context, Result, bail};
use offlens_export::{
    chrome, csv,
    document::{self, DocumentBlock},
    json, markdown, sarif, saved, tables,
};
use offlens_model::{Options, Profile, Report, Table, code};

use super::{CommandOutput, formats::refusal, gates, hardware::complete_from_saved, program, save};
use crate::{
    args::{AnalyzeArgs, ReportFormat},
    input, output,
};

pub fn analyze(args: &AnalyzeArgs) -> Result<CommandOutput> {
    let has_tables = !matches!(args.format, ReportFormat::Json | ReportFormat::Sarif | ReportFormat::Chrome);
    if args.table.is_some() && !has_tables {
        bail!("--table works only with --format text, markdown or csv.");
    }
    if let Some(path) = &args.save {
        save::check_target(path).context("--save")?;
    }
    let (profile, options) = load_run(args)?;
    let make_report = if has_tables { program::report } else { program::report_without_views };
    let report = make_report(&profile, &options).map_err(|error| refusal(error, &[&profile]))?;
    if let Some(path) = &args.save {
        let bytes = saved::save(&profile, &options)?;
        save::write_or_replace(path, &bytes).with_context(|| format!("--save: {}", path.display()))?;
    }
    let text = match &args.table {
        Some(id) => write_table(&find_table(&report, id)?, args.format),
        None => write_report(&report, args.format, &profile, &options)?,
    };
    let tripped_gates = gates::fail_on(args.fail_on, &report.findings, "finding").into_iter().collect();
    // The program ends next, which frees a profile of many rows far faster than dropping them one by one.
    std::mem::forget(profile);
    Ok(CommandOutput { text, tripped_gates })
}

fn load_run(args: &AnalyzeArgs) -> Result<(Profile, Options)> {
    let hardware = args.hardware.to_choice()?;
    let (profile, mut options) = input::load(&args.inputs)?;
    options.hardware = complete_from_saved(hardware, options.hardware);
    options.wall_seconds = args.wall.or(options.wall_seconds);
    options.are_ranks |= args.ranks;
    for size in &args.sizes {
        options.sizes.retain(|earlier| earlier.name != size.name);
        options.sizes.push(size.clone());
    }
    options.defines.extend_from_slice(&args.source.defines);
    if args.anonymize {
        return Ok(offlens_export::anonymize(&profile, &options)?);
    }
    Ok((profile, options))
}

fn write_report(report: &Report, format: ReportFormat, profile: &Profile, options: &Options) -> Result<String> {
    Ok(match format {
        ReportFormat::Text => output::text(&[document::report(report), hints(report)].concat()),
        ReportFormat::Json => json::report(report),
        ReportFormat::Markdown => markdown::report(report),
        ReportFormat::Sarif => sarif::report(report, &program::all_rule_pages()),
        ReportFormat::Csv => csv::table(&tables::findings(report)),
        ReportFormat::Chrome => write_timeline(profile, options)?,
    })
}

/// The trace holds its notes too, but the user should see them before opening it.
fn write_timeline(profile: &Profile, options: &Options) -> Result<String> {
    let tracks = offlens_analysis::job_tracks(profile, options)?;
    if !tracks.notes.is_empty() {
        output::explain(&[DocumentBlock::List(tracks.notes.clone())]);
    }
    Ok(chrome::trace(&tracks))
}

/// Names the options and commands that would tell more about this report.
fn hints(report: &Report) -> Vec<DocumentBlock> {
    let mut hints = Vec::new();
    if report.findings.iter().any(|finding| finding.fix.as_ref().is_some_and(|fix| !fix.edits.is_empty())) {
        hints.push(
            "`offlens fix` with the same files prints the safe patches. With `--conditional`, it prints all patches."
                .into(),
        );
    }
    let wanted: Vec<String> =
        report.size_symbols.iter().filter(|symbol| symbol.value.is_none()).map(|symbol| code(&symbol.name)).collect();
    if !wanted.is_empty() {
        hints.push(format!(
            "To see bytes and seconds, give `--size NAME=NUMBER` for these variables: {}.",
            wanted.join(", ")
        ));
    }
    let device_is_unknown = report.hardware.as_ref().is_some_and(|hardware| hardware.device.is_none());
    if device_is_unknown && !report.views.tables.is_empty() {
        hints.push("`--device ID` tells offlens which GPU you used. `offlens devices` lists the IDs.".into());
    }
    let mut table_ids: Vec<&str> = report.views.tables.iter().map(|table| table.id.as_str()).collect();
    if report.inputs.iter().any(|input| input.lines_not_understood > 0) {
        table_ids.push("unread");
    }
    if !table_ids.is_empty() {
        hints.push(format!("`--table ID` prints a whole table: {}.", table_ids.join(", ")));
    }
    if let Some(finding) = report.findings.first() {
        hints.push(format!("`offlens explain {}` describes that rule, with an example.", finding.rule));
    }
    if hints.is_empty() {
        return Vec::new();
    }
    vec![DocumentBlock::Heading("More".into()), DocumentBlock::List(hints)]
}

fn write_table(table: &Table, format: ReportFormat) -> String {
    match format {
        ReportFormat::Csv => csv::table(table),
        ReportFormat::Markdown => markdown::write(&document::table(table, usize::MAX)),
        _ => output::wide_text(&document::table(table, usize::MAX)),
    }
}

fn find_table(report: &Report, id: &str) -> Result<Table> {
    let outside_views = [tables::findings(report), tables::unread(report)];
    let all: Vec<&Table> = report.views.tables.iter().chain(&outside_views).collect();
    if let Some(&table) = all.iter().find(|table| table.id == id) {
        return Ok(table.clone());
    }
    let ids: Vec<&str> = all.iter().map(|table| table.id.as_str()).collect();
    bail!("This analysis has no table {}. It has {}.", code(id), ids.join(", "))
}
