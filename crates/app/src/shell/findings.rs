//! The list of findings, each a card that unfolds.

use offlens_model::{Finding, Report, Saving, Subject, units};

use super::{
    App,
    summary::basis,
    tabs::subject_name,
    widgets::{code_block, keyed, labelled, phrase},
};
use crate::dom::{El, div, el, prose, span};

/// Subjects offered under a finding.
const SUBJECTS: usize = 8;

pub fn is_marked(finding: &Finding, selection: Option<&Subject>) -> bool {
    match selection {
        Some(Subject::Finding(id)) => finding.id == *id,
        Some(subject) => finding.subjects.contains(subject),
        None => false,
    }
}

fn parts_of<'a>(report: &'a Report, whole: &'a Finding) -> impl Iterator<Item = &'a Finding> {
    report.findings.iter().filter(|part| part.part_of.as_ref() == Some(&whole.id))
}

fn mentions(finding: &Finding, search: &str) -> bool {
    let place = finding.location.as_ref().map(ToString::to_string);
    let rule = finding.rule.to_string();
    let mut texts = [&finding.title, &rule, &finding.advice].into_iter().chain(&finding.detail).chain(&place);
    texts.any(|text| text.to_ascii_lowercase().contains(search))
}

impl App {
    pub(super) fn findings(&self, report: &Report) -> El {
        let search = self.search.trim().to_ascii_lowercase();
        let found = |finding: &Finding| mentions(finding, &search);
        let wholes = report.findings.iter().filter(|finding| finding.part_of.is_none());
        let shown: Vec<_> = wholes.filter(|whole| found(whole) || parts_of(report, whole).any(found)).collect();
        let mut list = div("finding-list");
        for (index, finding) in shown.iter().enumerate() {
            list =
                list.html(keyed(self.card(report, finding, index == 0), &format!("{}{}", finding.id, self.unfolded)));
        }
        let none = match report.findings.is_empty() {
            true => "No rule found anything to fix in this log.",
            false => "No finding mentions that.",
        };
        let together = report.saving.filter(|saving| saving.high > 0.0).map(|saving| {
            span("together", "Together they save ").child(el("strong").text(&units::seconds_range(saving)))
        });
        let unfold = (report.findings.len() > 1).then(|| {
            self.button("link", if self.unfolded { "Fold" } else { "Unfold all" }, |app| app.unfolded ^= true)
        });
        el("section")
            .class("findings")
            .child(div("heading").child(el("h2").text("What to fix first")).maybe(together).maybe(unfold))
            .child(if shown.is_empty() { prose("no-findings", none) } else { list })
    }

    fn card(&self, report: &Report, finding: &Finding, open: bool) -> El {
        let selection = self.here().selection.as_ref();
        let marked = is_marked(finding, selection) || parts_of(report, finding).any(|part| is_marked(part, selection));
        let place = finding.location.as_ref().map(|location| span("place", &location.to_string()));
        let headline = span("headline", "").child(phrase(span("title", ""), &finding.title)).child(
            span("facts", "")
                .child(span("severity", finding.severity.word()))
                .maybe(place)
                .child(phrase(span("gist", ""), &finding.advice)),
        );
        let id = finding.id.clone();
        let summary = el("summary").child(headline).maybe(finding.saving.as_ref().map(saving));
        let mut parts = parts_of(report, finding).filter(|_| finding.part_of.is_none()).peekable();
        let nested = parts.peek().is_some().then(|| {
            let heading = div("parts").child(el("h3").text("The same fix also cures"));
            parts.fold(heading, |all, part| all.child(self.card(report, part, false)))
        });
        el("details")
            .class(&format!("finding {}{}", finding.severity.word(), if marked { " marked" } else { "" }))
            .attr("data-rule", finding.rule.as_str())
            .attr_if(open || self.unfolded, "open", "")
            .child(self.clicking(summary, move |app| app.select(Some(Subject::Finding(id.clone())))))
            .child(div("finding-body").child(story(finding)).child(self.grounds(report, finding)).maybe(nested))
    }

    fn grounds(&self, report: &Report, finding: &Finding) -> El {
        let statement = finding.statement.as_ref().zip(finding.location.as_ref()).map(|(text, location)| {
            let line = div("statement").child(span("at", &location.line.to_string()));
            labelled("Source").child(line.child(el("code").text(text.trim())))
        });
        let lines = finding.evidence.iter().fold(div("evidence-lines"), |all, line| all.child(self.evidence(line)));
        let priced = finding.saving.as_ref().filter(|saving| !saving.assumption.is_empty());
        let mut links = div("links");
        for subject in finding.subjects.iter().take(SUBJECTS) {
            let (chosen, pressed) = (subject.clone(), self.here().selection.as_ref() == Some(subject));
            let chip = self.button("subject", "", move |app| app.select((!pressed).then(|| chosen.clone())));
            let chip = chip.attr("aria-pressed", if pressed { "true" } else { "false" });
            links.push(phrase(chip.attr("title", "Select it in every view"), &subject_name(report, subject)));
        }
        let rule = finding.rule.to_string();
        links.push(self.button("link rule", &format!("About {rule}"), move |app| app.explain(Some(rule.clone()))));
        div("grounds")
            .maybe(statement)
            .maybe((!finding.evidence.is_empty()).then(|| labelled("In the log").child(lines)))
            .maybe(priced.map(|saving| labelled("How it is priced").child(prose("muted", &saving.assumption))))
            .child(links)
    }
}

fn story(finding: &Finding) -> El {
    let detail = finding.detail.iter().fold(div("story"), |all, paragraph| all.child(prose("", paragraph)));
    let fix = div("fix")
        .child(el("h3").text("Fix"))
        .maybe(finding.condition.as_ref().map(|condition| prose("condition", condition)))
        .child(prose("", &finding.advice))
        .maybe(finding.snippet.as_deref().map(code_block));
    detail.maybe((!finding.advice.is_empty()).then_some(fix))
}

fn saving(saving: &Saving) -> El {
    let range = saving.seconds;
    let [low, estimate, high] = [range.low, range.estimate, range.high].map(units::seconds);
    let (most, bounds) = match () {
        _ if low == high => (estimate, String::new()),
        _ if range.low == 0.0 && estimate == high => (format!("up to {high}"), String::new()),
        _ => (estimate, format!("{low} to {high}")),
    };
    let share = saving.share.map(|share| span("share", &units::percent(share)));
    span("saving", "")
        .child(span("amount", "").child(span("muted", "saves ")).child(el("strong").text(&most)).maybe(share))
        .child(span("bounds", &bounds).child(basis(saving.basis)))
}
