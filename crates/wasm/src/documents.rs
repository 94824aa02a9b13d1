//! Exports, comparisons and the pages of the rules.

use offlens_analysis::{analyze_for_text, compare, rule_pages};
use offlens_export::{anonymize, csv, json, markdown, sarif, saved, tables};
use offlens_model::{Language, Options, Profile, RulePage};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::{Ask, Format, Manual, logs::Logs, pack, unpack};

/// Answers an [`Ask`] about the run on the screen. Only a comparison looks at the run after it.
#[wasm_bindgen]
pub fn write_document(request: &[u8], run: &Logs, run_after: &Logs) -> Result<Vec<u8>, JsError> {
    match unpack(request)? {
        Ask::Write { format, options, anonymise: true } => {
            let (profile, options) = anonymize(run.profile(), &options)?;
            export(format, &profile, &options)
        }
        Ask::Write { format, options, anonymise: false } => export(format, run.profile(), &options),
        Ask::Csv(table) => Ok(csv::table(&table).into_bytes()),
        Ask::Compare(options) => {
            let comparison = compare((run.profile(), &options), (run_after.profile(), &options))?;
            Ok(pack(&(&comparison, markdown::comparison(&comparison))))
        }
        Ask::Manual => Ok(pack(&rule_pages().iter().map(owned_rule_page).collect::<Vec<_>>())),
        Ask::WriteOptions(options) => Ok(serde_json::to_vec(&options)?),
        Ask::ReadOptions(json) => Ok(pack(&serde_json::from_slice::<Options>(&json)?)),
    }
}

fn export(format: Format, profile: &Profile, options: &Options) -> Result<Vec<u8>, JsError> {
    let report = || analyze_for_text(profile, options);
    Ok(match format {
        Format::Saved => saved::save(profile, options)?,
        Format::Link => saved::to_link(profile, options)?.into_bytes(),
        Format::Markdown => markdown::report(&report()?).into_bytes(),
        Format::Json => json::report(&report()?).into_bytes(),
        Format::Sarif => sarif::report(&report()?, &rule_pages()).into_bytes(),
        Format::Csv => csv::table(&tables::findings(&report()?)).into_bytes(),
    })
}

fn owned_rule_page(page: &RulePage) -> Manual {
    let examples = page.examples.iter().map(|example| {
        let language = if example.language == Language::Fortran { "Fortran" } else { "C" };
        [language, example.before, example.after].map(String::from)
    });
    Manual {
        id: page.id.into(),
        area: page.area.into(),
        what: page.what.into(),
        why: page.why.into(),
        ignore_when: page.ignore_when.into(),
        examples: examples.collect(),
    }
}
