//! `offlens compare`.

use std::path::Path;

use anyhow::{Result, bail};
use offlens_analysis::AnalysisError;
use offlens_export::{document, json, markdown};
use offlens_model::{HardwareChoice, Options, Profile, Report};

use super::{CommandOutput, gates, hardware::complete_from_saved, program};
use crate::{
    args::{CompareArgs, ComparisonFormat},
    input, output,
};

pub fn compare(args: &CompareArgs) -> Result<CommandOutput> {
    if args.before == Path::new("-") && args.after == args.before {
        bail!("Standard input can be only one of the two runs.");
    }
    let hardware = args.hardware.to_choice()?;
    let (profile_before, options_before) = load_run(&args.before, &hardware, args.ignore_output)?;
    let (profile_after, options_after) = load_run(&args.after, &hardware, args.ignore_output)?;
    let runs = [(&profile_before, &options_before), (&profile_after, &options_after)];
    let comparison = offlens_analysis::compare_reports(runs[0], runs[1], runs.map(report_of_run))?;
    let tripped_gates = gates::of_comparison(args.fail_over, args.fail_on, &comparison)?;
    let text = match args.format {
        ComparisonFormat::Text => output::text(&document::comparison(&comparison)),
        ComparisonFormat::Json => json::comparison(&comparison),
        ComparisonFormat::Markdown => markdown::comparison(&comparison),
    };
    Ok(CommandOutput { text, tripped_gates })
}

/// Source alone is no run, so it is refused as any input without a log is.
fn report_of_run((profile, options): (&Profile, &Options)) -> Result<Report, AnalysisError> {
    if profile.sections.is_empty() {
        return offlens_analysis::analyze_for_text(profile, options);
    }
    program::report(profile, options)
}

fn load_run(path: &Path, hardware: &HardwareChoice, ignore_output: bool) -> Result<(Profile, Options)> {
    let (mut profile, mut options) = input::load(&[path.into()])?;
    if ignore_output {
        for input in &mut profile.inputs {
            input.printed = None;
        }
    }
    options.hardware = complete_from_saved(hardware.clone(), options.hardware);
    Ok((profile, options))
}
