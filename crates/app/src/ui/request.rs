//! What a view may ask of the shell.

use std::rc::Rc;

use offlens_model::{Options, Position, Subject, Table};
use yew::Callback;

pub enum ViewRequest {
    Select(Option<Subject>),
    /// Makes the views draw this entry of the report's menu of ranks.
    ChooseRank(u32),
    /// Shows the log at this line.
    OpenEvidence(Position),
    SetOptions(Box<Options>),
    /// Downloads the table as CSV.
    ExportTable(Rc<Table>),
    FetchLines(LineRequest),
}

/// Asks for `count` lines of a log, beginning `skip` lines after the known line `from`.
pub struct LineRequest {
    pub from: Position,
    pub skip: u64,
    pub count: u32,
    /// Gets `None` where the log's text is not at hand.
    pub reply: Callback<Option<Vec<String>>>,
}
