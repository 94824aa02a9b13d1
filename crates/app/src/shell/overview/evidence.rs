//! A line, row or event of an input that backs a figure.

use offlens_model::{Evidence, Input, Position, PositionKind, units};
use yew::{Html, Properties, component, html};

use crate::{
    shell::context::use_app,
    state::{AppAction, OpenAnalysis},
};

#[derive(Properties, PartialEq)]
pub struct EvidenceQuoteProps {
    pub analysis: OpenAnalysis,
    pub evidence: Evidence,
}

/// A line is a button that opens the Log tab there. That tab has no place for a row or an event.
#[component]
pub fn EvidenceQuote(EvidenceQuoteProps { analysis, evidence }: &EvidenceQuoteProps) -> Html {
    let app = use_app();
    let position = evidence.at;
    let number = units::count(position.number);
    let description = describe_position(position, &analysis.report.inputs);
    let text = html! { <code>{evidence.text.trim_start()}</code> };
    if position.kind != PositionKind::Line {
        return html! {
            <div class="evidence" title={format!("From {description}")}>
                <span class="at">{format!("{} {number}", position.kind.word())}</span>
                {text}
            </div>
        };
    }
    let onclick = app.dispatching(AppAction::ShowLogAt(position));
    html! {
        <button type="button" class="evidence" title={format!("Open {description}")} {onclick}>
            <span class="at">{number}</span>
            {text}
        </button>
    }
}

/// Such as "line 12 of run.log" or "row 7 of KERNELS in run.sqlite".
fn describe_position(position: Position, inputs: &[Input]) -> String {
    let item = format!("{} {}", position.kind.word(), units::count(position.number));
    let Some(input) = inputs.get(position.input as usize) else { return item };
    if let PositionKind::Row { table } = position.kind
        && let Some(table_name) = input.tables.get(usize::from(table))
    {
        return format!("{item} of {table_name} in {}", input.name);
    }
    format!("{item} of {}", input.name)
}

/// Such as "lines 1–80". Rows of different tables make no range, so only the first is named.
pub fn describe_range(first: Position, last: Position) -> String {
    let word = first.kind.word();
    if first.kind != last.kind {
        return format!("from {word} {}", units::count(first.number));
    }
    format!("{word}s {}–{}", units::count(first.number), units::count(last.number))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(kind: PositionKind, number: u64) -> Position {
        Position { kind, number, ..Position::default() }
    }

    #[test]
    fn a_position_says_whether_it_is_a_line_a_row_or_an_event() {
        let inputs =
            [Input { name: "run".into(), tables: vec!["COPIES".into(), "KERNELS".into()], ..Input::default() }];
        assert_eq!(describe_position(at(PositionKind::Line, 1200), &inputs), "line 1,200 of run");
        assert_eq!(describe_position(at(PositionKind::Row { table: 1 }, 7), &inputs), "row 7 of KERNELS in run");
        assert_eq!(describe_position(at(PositionKind::Event, 3), &inputs), "event 3 of run");
    }

    #[test]
    fn a_range_stays_within_one_table() {
        let row = |table, number| at(PositionKind::Row { table }, number);
        assert_eq!(describe_range(at(PositionKind::Line, 1), at(PositionKind::Line, 80)), "lines 1–80");
        assert_eq!(describe_range(row(0, 5), row(0, 9)), "rows 5–9");
        assert_eq!(describe_range(row(0, 5), row(1, 2)), "from row 5");
    }
}
