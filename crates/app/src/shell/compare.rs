//! The Compare tab: the run on the screen against one made after a change.

use std::rc::Rc;

use offlens_model::{Change, Comparison, Finding, Options, Report, Table, units};
use offlens_wasm::{Ask, pack};

use super::{
    App, Place, Step, Tab,
    summary::basis,
    widgets::{file_button, labelled, phrase},
};
use crate::{
    dom::{El, div, el, prose, span},
    host::unpacked,
    views::{Shared, data_table},
};

pub enum State {
    /// With the number of the request.
    Asked(u32),
    Done(Box<Compared>),
    Failed,
}

pub struct Compared {
    comparison: Comparison,
    tables: Vec<Rc<Table>>,
    markdown: String,
}

impl App {
    /// Asks for the comparison, if it is wanted and not at hand.
    pub(super) fn compare(&mut self) {
        let Place { sources, others, options, tab, .. } = self.here().clone();
        if tab != Tab::Compare || others.is_empty() || self.comparison.is_some() || self.pending.is_some() {
            return;
        }
        self.ticket += 1;
        let ticket = self.ticket;
        self.comparison = Some(State::Asked(ticket));
        // A wall time or a fix that the user gave belongs to the first run alone.
        let ask = Ask::Compare(Options { hardware: options.hardware.clone(), ..Options::default() });
        self.expect(self.host.document(&pack(&ask), sources, others), move |app, outcome| {
            if matches!(app.comparison, Some(State::Asked(asked)) if asked == ticket) {
                let done = app.accept(unpacked(outcome)).map(|(mut comparison, markdown): (Comparison, String)| {
                    let tables = comparison.tables.drain(..).map(Rc::new).collect();
                    State::Done(Box::new(Compared { comparison, tables, markdown }))
                });
                app.comparison = done.or(Some(State::Failed));
            }
        });
    }

    pub(super) fn comparison(&self, report: &Report) -> El {
        let done = if let Some(State::Done(done)) = &self.comparison { Some(done) } else { None };
        let names: Vec<_> = self.here().others.iter().take(3).map(|source| source.name()).collect();
        let invitation = match done {
            Some(_) => format!("The run after the change: {}", names.join(", ")),
            None => "Made a change? Give the log of the run after it, and see what it bought.".into(),
        };
        let paste = el("textarea").attr("data-paste", "compare").attr("rows", "1").label("Log of the run after");
        let swap = self.button("", "Swap before and after", |app| {
            let mut place = app.here().clone();
            std::mem::swap(&mut place.sources, &mut place.others);
            Rc::make_mut(&mut place.options).wall_seconds = None;
            app.change_sources(place, Step::Push);
        });
        let save = self.button("", "Markdown", |app| {
            if let Some(State::Done(done)) = &app.comparison {
                app.host.download("offlens-comparison.md", "text/markdown", &done.markdown.as_str().into());
            }
        });
        let intake = div("compare-intake")
            .child(el("p").text(&invitation))
            .child(paste.attr("placeholder", "Paste it here"))
            .child(file_button("button", "Choose files", "compare"))
            .maybe(done.and(Some(swap)))
            .maybe(done.and(Some(save)));
        div("card compare").child(intake).maybe(done.map(|done| self.compared(report, done)))
    }

    fn compared(&self, report: &Report, Compared { comparison, tables, .. }: &Compared) -> El {
        let changes = comparison.figures.iter().fold(div("changes-of-figures"), |all, one| all.child(change(one)));
        let fates = div("fates")
            .child(el("h2").class("hidden-text").text("Findings"))
            .child(fate("Fixed", &comparison.fixed))
            .child(fate("New", &comparison.new))
            .child(fate("Remaining", &comparison.remaining));
        let shared = Shared::new(report, None, self.search.clone(), self.on_view.clone());
        let all = div("compared")
            .child(el("h2").class("hidden-text").text("What changed"))
            .child(prose("outcome", &comparison.verdict).attr("role", "status"));
        let all = comparison.caveats.iter().fold(all, |all, caveat| all.child(prose("muted", caveat)));
        all.child(changes).child(fates).html(tables.iter().map(|table| data_table(table, &shared)).collect())
    }
}

fn change(change: &Change) -> El {
    let largest = change.before.max(change.after).max(f64::MIN_POSITIVE);
    let row = |label: &str, value: f64| {
        let bar = el("i").attr("style", &format!("width: {:.1}%", 100.0 * value / largest));
        let value = el("strong").text(&change.unit.write(value));
        div("predicted").child(span("muted", label)).child(value).child(div("track").child(bar))
    };
    let title = el("p").text(&change.label).child(el("strong").text(&change.write_growth())).child(basis(change.basis));
    div("change").child(title).child(row("Before", change.before)).child(row("After", change.after))
}

fn fate(title: &str, findings: &[Finding]) -> El {
    let mut list = el("ul");
    for finding in findings {
        let place = finding.location.as_ref().map(|location| span("place", &location.to_string()));
        list.push(phrase(el("li").attr("data-rule", finding.rule.as_str()), &finding.title).text(" ").maybe(place));
    }
    labelled(&format!("{title}: {}", units::count(findings.len() as u64))).attr("data-fate", title).child(list)
}
