//! MAQAO's tables, on its pages and in its CSV files. A measured column's title may end in a run's name.

use crate::table::{Column, Field, Form, Schema, Style, column};

const STYLE: Style = Style { qualified: true, ..Style::PLAIN };

/// `module - file:first-last [...]`, of which all after the dash may be missing.
fn place(text: &str) -> Option<usize> {
    let is_range = |word: &str| {
        word.rsplit_once(':').is_some_and(|(_, lines)| lines.starts_with(|first: char| first.is_ascii_digit()))
    };
    let mut end = text.find(" -")? + 2;
    for is_part in [is_range, |word: &str| word == "[...]"] {
        let word = text[end..].strip_prefix(' ')?.split(' ').next()?;
        end += if is_part(word) { 1 + word.len() } else { 0 };
    }
    Some(end)
}

fn level(text: &str) -> Option<usize> {
    ["Single", "Innermost", "InBetween", "Outermost"]
        .iter()
        .find(|level| text.starts_with(*level))
        .map(|level| level.len())
}

const COVERAGE: Column =
    column(Field::Share, Form::Decimal, "coverage|exclusivecoverage|timep|exctimep").titled().unit("%");
const SECONDS: Column =
    column(Field::Seconds, Form::Decimal, "time|timewrtwalltime|exclusivetimewrtwalltime|times|exctimes");
const SLOWEST: Column =
    column(Field::Max, Form::Decimal, "maxtimeoverthreads|maxexclusivetimeoverthreads|timesmax|exctimesmax");
const THREADS: Column = column(Field::Threads, Form::Whole, "nbthreads");
const SLOWEST_SHARE: Column = column(Field::SlowestShare, Form::Decimal, "maxthreadtimewalltime").unit("%");
/// Inclusive figures must not pass for the exclusive ones, whose titles they contain.
const OTHERS: Column = column(
    Field::Unused,
    Form::Decimal,
    "inclusivecoverage|inclusivetimewrtwalltime|maxinclusivetimeoverthreads|arrayaccessefficiency|efficiency|potentialspeedup|deviation|gflops",
);

pub const LOOPS: Schema = Schema {
    cues: &["coverage", "time_p"],
    columns: &[
        column(Field::Id, Form::Word, "loopid|id").needed(),
        column(Field::Module, Form::Word, "module"),
        column(Field::Place, Form::Scanned(place), "sourcelocation|sourceinfo").titled(),
        column(Field::Name, Form::Text, "sourcefunction|functionname"),
        column(Field::Level, Form::Scanned(level), "level"),
        COVERAGE,
        SECONDS,
        SLOWEST,
        SLOWEST_SHARE,
        THREADS,
        OTHERS,
        column(Field::Mean, Form::Decimal, "timesavg|exctimesavg"),
        column(Field::Vectorized, Form::Decimal, "vectorizationratio").unit("%"),
        column(Field::VectorWidth, Form::Decimal, "vectorlengthuse|vectorizationefficiency").unit("%"),
        column(Field::SpeedupInteger, Form::Decimal, "speedupifnoscalarinteger"),
        column(Field::SpeedupArithmetic, Form::Decimal, "speedupiffpvectorized|speedupiffparithvectorized"),
        column(Field::SpeedupFull, Form::Decimal, "speedupiffullyvectorized"),
        column(Field::Imbalance, Form::Decimal, "speedupifperfectloadbalancing"),
        column(Field::StrideFixed, Form::Decimal, "stride0"),
        column(Field::StrideUnit, Form::Decimal, "stride1"),
        column(Field::StrideConstant, Form::Decimal, "striden"),
        column(Field::StrideUnknown, Form::Decimal, "strideunknown"),
        column(Field::StrideIndirect, Form::Decimal, "strideindirect"),
    ],
    style: STYLE,
};

pub const FUNCTIONS: Schema = Schema {
    cues: &["coverage", "time_p"],
    columns: &[
        column(Field::Name, Form::Text, "name|functionname").needed(),
        column(Field::Module, Form::Word, "module").needed(),
        COVERAGE,
        SECONDS,
        SLOWEST,
        SLOWEST_SHARE,
        THREADS,
        OTHERS,
        column(Field::Unused, Form::Text, "categories").blank(1),
        column(Field::Unused, Form::Text, "compilationoptions").blank(2),
    ],
    style: STYLE,
};
