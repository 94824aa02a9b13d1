//! What the log view knows, and how each action changes that. It never calls the browser: a wish for lines is a
//! [`LineQuery`] in the state, which the component passes on.
//!
//! Lines are named by their number, counted from 1. Browsers limit the height of an element, so the scroll bar covers
//! only a stretch of a long log. When the user nears an end of the stretch, it is centred on the lines in sight again.

use std::{ops::Range, rc::Rc};

use by_address::ByAddress;
use offlens_model::{Input, Position, PositionKind, Recognised, Report};
use yew::Reducible;

use crate::ui::{ScrollRequest, contains_ignoring_case};

/// At the height that `listings.css` gives the log.
const LINES_IN_SIGHT: u64 = 26;
/// Lines kept in the DOM on either side of those in sight. Judged: a turn of the wheel stays in them.
const SPARE_LINES: u64 = 20;
/// Judged: five lines above the marked one show what led up to it.
pub const LINES_ABOVE_MARKED: u64 = 5;
/// Judged: the user can scroll several pages in either direction before more are needed.
const LINES_PER_FETCH: u32 = 400;
/// Judged: a few megabytes, so that the search shows progress and can be stopped.
const LINES_PER_SEARCH_STEP: u32 = 20_000;
/// Judged: they are 4 million pixels high, well within what browsers can lay out.
pub const LINES_PER_STRETCH: u64 = 200_000;
/// The stretch moves when the user comes within this many lines of its end. Judged: before a fast scroll gets there.
const STRETCH_MARGIN: u64 = 400;

pub enum LogAction {
    ReportReplaced(ByAddress<Rc<Report>>),
    /// The shell asks for this line, or for the start.
    OpenAt(Option<Position>),
    GoTo {
        input: u32,
        line: u64,
    },
    /// So many lines of the stretch lie above those in sight.
    Scrolled {
        lines_above: u64,
    },
    SearchTextChanged(String),
    StartSearch,
    StopSearch,
    /// `lines` is `None` where the log's text is not at hand.
    LinesArrived {
        query: LineQuery,
        lines: Option<Vec<String>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineQuery {
    /// Tells the query from an earlier one for the same lines, whose answer may be of another log.
    serial: u32,
    pub input: u32,
    pub first_line: u64,
    pub line_count: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum SearchProgress {
    #[default]
    Idle,
    Waiting(LineQuery),
    ReachedEnd,
}

#[derive(Clone, Default, PartialEq)]
enum LoadedText {
    #[default]
    NotYet,
    Lines {
        first_line: u64,
        lines: Rc<[String]>,
    },
    Missing,
}

#[derive(Clone, PartialEq)]
pub struct LogState {
    pub report: ByAddress<Rc<Report>>,
    /// Indexes the report's inputs.
    pub input_index: u32,
    pub marked_line: Option<u64>,
    /// The query for the lines to draw. At most one is under way.
    pub fetch: Option<LineQuery>,
    pub search: SearchProgress,
    /// Its row counts from the start of the stretch.
    pub scroll_request: ScrollRequest,
    stretch_start: u64,
    /// The first line in sight.
    top_line: u64,
    text: LoadedText,
    search_text: String,
    /// Without one, a search starts with the lines in sight.
    next_line_to_search: Option<u64>,
    queries_made: u32,
}

impl Reducible for LogState {
    type Action = LogAction;

    fn reduce(mut self: Rc<Self>, action: LogAction) -> Rc<Self> {
        let state = Rc::make_mut(&mut self);
        match action {
            LogAction::ReportReplaced(report) => state.replace_report(report),
            LogAction::OpenAt(position) => state.open_at(position),
            LogAction::GoTo { input, line } => state.go_to(input, line),
            LogAction::Scrolled { lines_above } => state.scrolled(lines_above),
            LogAction::SearchTextChanged(text) => {
                state.search_text = text;
                state.search = SearchProgress::Idle;
            }
            LogAction::StartSearch => state.search_from(state.next_line_to_search.unwrap_or(state.top_line)),
            LogAction::StopSearch => state.search = SearchProgress::Idle,
            LogAction::LinesArrived { query, lines } => state.receive(query, lines),
        }
        state.fetch_missing_lines();
        self
    }
}

/// The indexes of the inputs that are text. A profiler's own file has no lines.
pub fn text_inputs(report: &Report) -> Vec<u32> {
    (0..).zip(&report.inputs).filter(|(_, input)| input.lines() > 0).map(|(index, _)| index).collect()
}

impl LogState {
    pub fn new(report: ByAddress<Rc<Report>>, opened_at: Option<Position>, search_text: &str) -> Self {
        let mut state = Self {
            report,
            input_index: 0,
            marked_line: None,
            fetch: None,
            search: SearchProgress::Idle,
            scroll_request: ScrollRequest::default(),
            stretch_start: 1,
            top_line: 1,
            text: LoadedText::NotYet,
            search_text: search_text.to_owned(),
            next_line_to_search: None,
            queries_made: 0,
        };
        state.open_at(opened_at);
        state.fetch_missing_lines();
        state
    }

    /// `None` if no input is text.
    pub fn input(&self) -> Option<&Input> {
        if !text_inputs(&self.report).contains(&self.input_index) {
            return None;
        }
        self.report.inputs.get(self.input_index as usize)
    }

    /// What was recognised in the current input.
    pub fn sections(&self) -> impl Iterator<Item = &Recognised> {
        self.report.recognised.iter().filter(|section| section.first.input == self.input_index)
    }

    /// Where the next lines that were not understood begin. After the last of them comes the first again.
    pub fn next_line_not_understood(&self) -> Option<u64> {
        let stretches = &self.input()?.not_understood;
        let marked_line = self.marked_line.unwrap_or(0);
        let next = stretches.iter().find(|stretch| stretch.first.at.number > marked_line).or(stretches.first())?;
        Some(next.first.at.number)
    }

    pub fn is_text_missing(&self) -> bool {
        self.text == LoadedText::Missing
    }

    pub fn can_search(&self) -> bool {
        !self.is_text_missing() && !self.search_text.is_empty()
    }

    /// The lines under the scroll bar.
    pub fn stretch(&self) -> Range<u64> {
        let end = (self.stretch_start + LINES_PER_STRETCH).min(self.line_count() + 1);
        self.stretch_start..end.max(self.stretch_start)
    }

    /// The lines that are in the DOM.
    pub fn drawn_lines(&self) -> Range<u64> {
        let stretch = self.stretch();
        let wanted = self.wanted_lines();
        let start = wanted.start.clamp(stretch.start, stretch.end);
        start..wanted.end.clamp(start, stretch.end)
    }

    /// The marked line while it is in sight, and else the first that is.
    pub fn current_line(&self) -> u64 {
        let in_sight = self.top_line..self.top_line + LINES_IN_SIGHT;
        self.marked_line.filter(|line| in_sight.contains(line)).unwrap_or(self.top_line)
    }

    /// Empty until the line has been fetched.
    pub fn text_of(&self, line: u64) -> &str {
        let LoadedText::Lines { first_line, lines } = &self.text else { return "" };
        if !(*first_line..first_line + lines.len() as u64).contains(&line) {
            return "";
        }
        &lines[(line - first_line) as usize]
    }

    fn line_count(&self) -> u64 {
        self.input().map_or(0, Input::lines)
    }

    fn wanted_lines(&self) -> Range<u64> {
        self.top_line.saturating_sub(SPARE_LINES).max(1)..self.top_line + LINES_IN_SIGHT + SPARE_LINES
    }

    /// A change of hardware brings a new report of the same inputs, and the user keeps the place.
    fn replace_report(&mut self, report: ByAddress<Rc<Report>>) {
        let has_same_inputs = report.inputs == self.report.inputs;
        self.report = report;
        if !has_same_inputs {
            self.open_at(None);
        }
    }

    fn open_at(&mut self, position: Option<Position>) {
        self.turn_to_input(text_inputs(&self.report).first().copied().unwrap_or(0));
        if let Some(Position { input, kind: PositionKind::Line, number, .. }) = position {
            self.go_to(input, number);
        }
    }

    fn turn_to_input(&mut self, input: u32) {
        self.input_index = input;
        self.marked_line = None;
        self.fetch = None;
        self.search = SearchProgress::Idle;
        self.next_line_to_search = None;
        self.text = LoadedText::NotYet;
        self.scroll_to(1);
    }

    fn go_to(&mut self, input: u32, line: u64) {
        if input != self.input_index {
            self.turn_to_input(input);
        }
        if self.search == SearchProgress::ReachedEnd {
            self.search = SearchProgress::Idle;
        }
        self.marked_line = Some(line);
        self.next_line_to_search = Some(line + 1);
        self.scroll_to(line.saturating_sub(LINES_ABOVE_MARKED).max(1));
    }

    /// Also centres the stretch on the line.
    fn scroll_to(&mut self, top_line: u64) {
        self.top_line = top_line;
        self.stretch_start = top_line.saturating_sub(LINES_PER_STRETCH / 2).max(1);
        self.scroll_request.ask_for((top_line - self.stretch_start) as usize);
    }

    fn scrolled(&mut self, lines_above: u64) {
        if self.is_text_missing() {
            return;
        }
        self.top_line = self.stretch_start + lines_above;
        let needs_earlier_lines = lines_above < STRETCH_MARGIN && self.stretch_start > 1;
        let needs_later_lines =
            lines_above > LINES_PER_STRETCH - STRETCH_MARGIN && self.stretch().end <= self.line_count();
        if needs_earlier_lines || needs_later_lines {
            self.scroll_to(self.top_line);
        }
    }

    fn new_query(&mut self, first_line: u64, line_count: u32) -> LineQuery {
        self.queries_made = self.queries_made.wrapping_add(1);
        LineQuery { serial: self.queries_made, input: self.input_index, first_line, line_count }
    }

    fn fetch_missing_lines(&mut self) {
        let wanted = self.wanted_lines();
        let needs_lines = match &self.text {
            LoadedText::NotYet => self.input().is_some(),
            // The end of the log gives a short answer. It counts as whole, so that it is not asked for again.
            LoadedText::Lines { first_line, .. } => {
                wanted.start < *first_line || wanted.end > first_line + u64::from(LINES_PER_FETCH)
            }
            LoadedText::Missing => false,
        };
        if needs_lines && self.fetch.is_none() {
            let first_line = self.top_line.saturating_sub(u64::from(LINES_PER_FETCH / 2)).max(1);
            self.fetch = Some(self.new_query(first_line, LINES_PER_FETCH));
        }
    }

    /// An answer that is no longer awaited is dropped.
    fn receive(&mut self, query: LineQuery, lines: Option<Vec<String>>) {
        if self.search == SearchProgress::Waiting(query) {
            return self.search_in(query, &lines.unwrap_or_default());
        }
        if self.fetch != Some(query) {
            return;
        }
        self.fetch = None;
        match lines {
            Some(lines) => self.text = LoadedText::Lines { first_line: query.first_line, lines: lines.into() },
            None => {
                self.text = LoadedText::Missing;
                // The kept lines now replace the empty ones, and the marked one must come into sight among them.
                self.scroll_to(self.top_line);
            }
        }
    }

    fn search_from(&mut self, line: u64) {
        self.search = SearchProgress::Waiting(self.new_query(line, LINES_PER_SEARCH_STEP));
    }

    fn search_in(&mut self, query: LineQuery, lines: &[String]) {
        let next_line = query.first_line + u64::from(query.line_count);
        if let Some(index) = lines.iter().position(|line| contains_ignoring_case(line, &self.search_text)) {
            self.search = SearchProgress::Idle;
            self.go_to(query.input, query.first_line + index as u64);
        } else if next_line <= self.line_count() {
            self.search_from(next_line);
        } else {
            self.search = SearchProgress::ReachedEnd;
            self.marked_line = None;
            self.next_line_to_search = Some(1);
        }
    }
}
