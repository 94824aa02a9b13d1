//! What the user should know of how each source fits the log.

use offlens_model::{Caveat, Evidence, Prose, code, units};

use super::{Alignment, fit::SourceFit, shifts::IN_STEP};

impl Alignment<'_> {
    pub fn caveats(&self) -> Vec<Caveat> {
        let mut caveats = Vec::new();
        for (index, source) in self.sources.iter().enumerate() {
            if let Some(text) = self.describe_fit(index) {
                let evidence = source.lines.first().map(|line| Evidence { at: source.first, text: line.text.clone() });
                caveats.push(Caveat { text, evidence });
            }
        }
        caveats
    }

    /// `None` where the source is in step with the log, or has nothing to do with it.
    pub fn describe_fit(&self, source: usize) -> Option<Prose> {
        let subject = match &self.sources[source].name {
            Some(name) => format!("The source {}", code(name)),
            None => "The pasted source".into(),
        };
        let mut sentences = Vec::new();
        if self.files.is_in_doubt(source) {
            sentences.push(format!(
                "{subject} has the same name as another file. Where a path in the log fits both files, the report \
                 shows no source line."
            ));
        }
        if let Some(fit) = self.fit_of(source) {
            sentences.extend(describe_shift(&subject, fit));
            if fit.unplaced_anchors > 0 {
                let lines = units::counted(fit.unplaced_anchors as u64, "line", "lines");
                sentences.push(format!(
                    "{subject} has no sure match for {lines} of the log. The report shows no source there."
                ));
            }
        } else if self.is_expected_to_fit[source] && self.sources[source].name.is_some() {
            sentences.push(format!(
                "{subject} does not match the log's line numbers, so it is not the version that was built. The \
                 report shows no figures of the log on this source, and estimates no saving for its patches."
            ));
        } else if self.is_expected_to_fit[source] {
            sentences.push(format!(
                "{subject} does not match the log's line numbers, so the report shows no figures of the log on \
                 this source. Check that it is the version that was built."
            ));
        }
        if sentences.is_empty() { None } else { Some(sentences.join(" ")) }
    }
}

fn describe_shift(subject: &str, fit: &SourceFit) -> Option<Prose> {
    let shifted = fit.ranges.iter().find(|range| range.shift != IN_STEP)?;
    let gained_lines = shifted.shift - IN_STEP;
    let lines = units::counted(gained_lines.unsigned_abs(), "line", "lines");
    let short_or_long = if gained_lines < 0 { "shorter than" } else { "longer than" };
    let line_in_source = (i64::from(shifted.first_line) + gained_lines).max(1);
    let shifts_again =
        fit.ranges.iter().any(|later| later.first_line > shifted.first_line && later.shift != shifted.shift);
    let again = if shifts_again { ", and shifts again later" } else { "" };
    Some(format!(
        "{subject} is {lines} {short_or_long} the file that was built, from its line {line_in_source} on{again}. \
         offlens realigned the source by its loops and directives. The line numbers in the report are those of the \
         log."
    ))
}
