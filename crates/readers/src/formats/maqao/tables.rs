//! MAQAO's tables, on its pages and in its CSV files. A measured column's title may end in a run's name.

use crate::{
    scan::starts_with_digit,
    table::{ColumnSchema, Field, Form, TableSchema, TableStyle, column},
};

const STYLE: TableStyle = TableStyle { titles_have_suffixes: true, ..TableStyle::PLAIN };

/// `module - file:first-last [...]`, of which all after the dash may be missing.
fn place_length(text: &str) -> Option<usize> {
    let next_word = |end: usize| text[end..].strip_prefix(' ')?.split(' ').next();
    let mut end = text.find(" -")? + " -".len();
    let word = next_word(end)?;
    if word.rsplit_once(':').is_some_and(|(_, lines)| starts_with_digit(lines)) {
        end += " ".len() + word.len();
    }
    if next_word(end)? == "[...]" {
        end += " [...]".len();
    }
    Some(end)
}

fn level_length(text: &str) -> Option<usize> {
    ["Single", "Innermost", "InBetween", "Outermost"]
        .iter()
        .find(|level| text.starts_with(*level))
        .map(|level| level.len())
}

const COVERAGE: ColumnSchema =
    column(Field::Share, Form::Decimal, "coverage|exclusivecoverage|timep|exctimep").required_in_header().unit("%");
const SECONDS: ColumnSchema =
    column(Field::Seconds, Form::Decimal, "time|timewrtwalltime|exclusivetimewrtwalltime|times|exctimes");
const SLOWEST: ColumnSchema =
    column(Field::Max, Form::Decimal, "maxtimeoverthreads|maxexclusivetimeoverthreads|timesmax|exctimesmax");
const THREADS: ColumnSchema = column(Field::Threads, Form::Whole, "nbthreads");
const SLOWEST_SHARE: ColumnSchema = column(Field::SlowestShare, Form::Decimal, "maxthreadtimewalltime").unit("%");
/// Inclusive figures must not pass for the exclusive ones, whose titles they contain.
const OTHERS: ColumnSchema = column(
    Field::Unused,
    Form::Decimal,
    "inclusivecoverage|inclusivetimewrtwalltime|maxinclusivetimeoverthreads|arrayaccessefficiency|efficiency|potentialspeedup|deviation|gflops",
);

pub const LOOPS: TableSchema = TableSchema {
    cues: &["coverage", "time_p"],
    columns: &[
        column(Field::Id, Form::Word, "loopid|id").required(),
        column(Field::Module, Form::Word, "module"),
        column(Field::Place, Form::Scanned(place_length), "sourcelocation|sourceinfo").required_in_header(),
        column(Field::Name, Form::Text, "sourcefunction|functionname"),
        column(Field::Level, Form::Scanned(level_length), "level"),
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

pub const FUNCTIONS: TableSchema = TableSchema {
    cues: &["coverage", "time_p"],
    columns: &[
        column(Field::Name, Form::Text, "name|functionname").required(),
        column(Field::Module, Form::Word, "module").required(),
        COVERAGE,
        SECONDS,
        SLOWEST,
        SLOWEST_SHARE,
        THREADS,
        OTHERS,
        column(Field::Unused, Form::Text, "categories").may_be_blank(1),
        column(Field::Unused, Form::Text, "compilationoptions").may_be_blank(2),
    ],
    style: STYLE,
};
