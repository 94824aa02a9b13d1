//! Beside the findings: what was recognised, the hardware, what limits the answer and which log would sharpen it.

use offlens_model::{Input, Report, units};

use super::{
    App,
    widgets::{command, section},
};
use crate::{
    dom::{El, div, el, prose, span},
    views::Action,
};

/// Of a run with a file for each rank, the list shows this many sections.
const RECOGNISED: usize = 8;

impl App {
    pub(super) fn sidebar(&self, report: &Report) -> El {
        let caveats = report.caveats.iter().fold(section("caveats", "Limits of this answer"), |all, caveat| {
            all.child(prose("", &caveat.text)).maybe(caveat.evidence.as_ref().map(|line| self.evidence(line)))
        });
        let next = report.next_logs.iter().fold(section("next-logs", "To sharpen the answer"), |all, next| {
            all.child(prose("", &next.gives)).maybe((!next.command.is_empty()).then(|| command(&next.command)))
        });
        div("sidebar")
            .child(self.recognised(report))
            .maybe((!report.caveats.is_empty()).then_some(caveats))
            .child(self.hardware(report))
            .maybe((!report.next_logs.is_empty()).then_some(next))
    }

    fn recognised(&self, report: &Report) -> El {
        let mut list = el("ul");
        for found in report.recognised.iter().take(RECOGNISED) {
            let first = found.first;
            let input = report.inputs.get(first.input as usize).filter(|_| report.inputs.len() > 1);
            let ranks =
                if found.processes > 1 { format!(", {} ranks", units::count(found.processes)) } else { "".into() };
            let lines = format!("lines {}–{}", units::count(first.number), units::count(found.last.number));
            let open = self.button("link", &lines, move |app| app.act(Action::OpenEvidence(first)));
            let title =
                span("", &found.title).text(&ranks).maybe(input.map(|input| span("muted", " in ").text(&input.name)));
            list.push(el("li").child(title).child(open));
        }
        if let Some(more @ 1..) = report.recognised.len().checked_sub(RECOGNISED) {
            list.push(el("li").class("muted").text(&format!("and {more} more")));
        }
        let sum = |lines: fn(&Input) -> u64| report.inputs.iter().map(lines).fold(0, u64::saturating_add);
        let account = format!(
            "{}: {} read, {} blank or decoration, ",
            units::counted(sum(Input::lines), "line", "lines"),
            units::count(sum(|input| input.lines_read)),
            units::count(sum(|input| input.lines_noise)),
        );
        let unknown = format!("{} not understood", units::count(sum(|input| input.lines_not_understood)));
        let unknown = match report.inputs.iter().find_map(|input| Some(input.not_understood.first()?.first.at)) {
            Some(at) => self.button("link", &unknown, move |app| app.act(Action::OpenEvidence(at))),
            None => span("", &unknown),
        };
        section("recognised", "Recognised").child(list).child(prose("muted", &account).child(unknown))
    }
}
