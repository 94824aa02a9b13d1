//! The original text of a log of any size. Only the lines in sight are fetched and drawn; where the
//! text is not at hand, as in a saved analysis, the lines that the analysis kept stand in for it.

use std::rc::Rc;

use offlens_model::{Input, Position, Report, units};
use web_sys::Element;
use yew::{Component, Context, Html, NodeRef, Properties, virtual_dom::ListenerKind};

use super::{Action, LineRequest, Shared, shared::contains};
use crate::dom::{El, button, div, el, prose, span, value};

/// The height of a line, as in `views.css`.
const ROW: f64 = 20.0;
const IN_SIGHT: u64 = 26;
const SPARE: u64 = 20;
const FETCHED: u64 = 400;
const SEARCHED: u64 = 20_000;
/// Lines under one scroll bar. Browsers limit an element's height, so the stretch moves along the log.
const STRETCH: u64 = 200_000;
const KEPT_SHOWN: usize = 2000;

#[derive(Properties)]
pub struct Props {
    pub report: Rc<Report>,
    pub at: Option<Position>,
    pub shared: Shared,
}

impl PartialEq for Props {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.report, &other.report) && self.at == other.at && self.shared == other.shared
    }
}

pub enum Message {
    Scrolled,
    /// An input and a line of it.
    Go(u32, u64),
    /// Starts a search, or stops it.
    Find,
    Arrived(Request, Option<Vec<String>>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Request {
    input: u32,
    first: u64,
    searching: bool,
}

#[derive(Default)]
pub struct Log {
    input: u32,
    /// Line numbers: the first under the scroll bar, the first in sight, and the one to point out.
    base: u64,
    top: u64,
    target: Option<u64>,
    /// The lines at hand, from line `first`.
    first: u64,
    lines: Vec<String>,
    fetching: Option<Request>,
    searching: Option<Request>,
    not_found: bool,
    text_missing: bool,
    scroll_due: bool,
    scroller: NodeRef,
}

impl Component for Log {
    type Message = Message;
    type Properties = Props;

    fn create(cx: &Context<Self>) -> Self {
        let mut this = Self { base: 1, top: 1, ..Self::default() };
        if let Some(at) = cx.props().at {
            this.go(at.input, at.number);
        }
        this.fetch(cx);
        this
    }

    fn changed(&mut self, cx: &Context<Self>, old: &Props) -> bool {
        if cx.props().at != old.at || cx.props().report.inputs != old.report.inputs {
            *self = Self { scroller: self.scroller.clone(), scroll_due: true, ..Self::create(cx) };
        }
        if cx.props().shared.search != old.shared.search {
            (self.searching, self.not_found) = (None, false);
        }
        true
    }

    fn update(&mut self, cx: &Context<Self>, message: Message) -> bool {
        let total = self.source(cx).map_or(0, Input::lines);
        match message {
            Message::Scrolled if self.text_missing => return false,
            Message::Scrolled => self.scrolled(total),
            Message::Go(input, line) => self.go(input, line),
            Message::Find if self.searching.take().is_some() => {}
            Message::Find => self.searching = self.request(cx, self.target.map_or(self.top, |line| line + 1), true),
            Message::Arrived(request, lines) if self.fetching == Some(request) => {
                (self.fetching, self.first, self.text_missing) = (None, request.first, lines.is_none());
                self.lines = lines.unwrap_or_default();
                // A short answer is not asked for again.
                self.lines.resize(FETCHED as usize, String::new());
                self.scroll_due |= self.text_missing;
            }
            Message::Arrived(request, lines) if self.searching == Some(request) => {
                let found = lines.iter().flatten().position(|line| contains(line, &cx.props().shared.search));
                (self.searching, self.not_found) = (None, false);
                match found {
                    Some(at) => self.go(request.input, request.first + at as u64),
                    None if request.first + SEARCHED > total => (self.not_found, self.target) = (true, Some(0)),
                    None => self.searching = self.request(cx, request.first + SEARCHED, true),
                }
            }
            Message::Arrived(..) => return false,
        }
        self.fetch(cx);
        true
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        let Some(scroller) = self.scroller.cast::<Element>().filter(|_| std::mem::take(&mut self.scroll_due)) else {
            return;
        };
        let kept = scroller.query_selector("[aria-current]").ok().flatten().filter(|_| self.text_missing);
        scroller.set_scroll_top(match kept {
            Some(line) => {
                let below = line.get_bounding_client_rect().top() - scroller.get_bounding_client_rect().top();
                scroller.scroll_top() + (below - 5.0 * ROW) as i32
            }
            None => ((self.top - self.base) as f64 * ROW) as i32,
        });
    }

    fn view(&self, cx: &Context<Self>) -> Html {
        let (Some(input), link) = (self.source(cx), cx.link().clone()) else { return Html::default() };
        let scroller = div("log-lines")
            .node(&self.scroller)
            .attr("tabindex", "0")
            .attr("role", "group")
            .label("Log text")
            .on(ListenerKind::onscroll, move |_| link.send_message(Message::Scrolled))
            .child(if self.text_missing { self.kept_lines(cx, input) } else { self.lines_in_sight(cx, input) });
        let missing = "The log's text is not part of this analysis. These are the lines that were kept as evidence.";
        div("log")
            .child(self.toolbar(cx, input))
            .maybe(self.text_missing.then(|| prose("caption", missing)))
            .child(scroller)
            .child(self.contents(cx))
            .into()
    }
}

impl Log {
    fn source<'a>(&self, cx: &'a Context<Self>) -> Option<&'a Input> {
        cx.props().report.inputs.get(self.input as usize)
    }

    fn go(&mut self, input: u32, line: u64) {
        if input != self.input {
            *self = Self { input, scroller: self.scroller.clone(), ..Self::default() };
        }
        self.target = Some(line);
        self.move_stretch(line.saturating_sub(5).max(1));
    }

    fn move_stretch(&mut self, top: u64) {
        (self.top, self.base, self.scroll_due) = (top, top.saturating_sub(STRETCH / 2).max(1), true);
    }

    fn scrolled(&mut self, total: u64) {
        let rows = self.scroller.cast::<Element>().map_or(0, |it| (f64::from(it.scroll_top()) / ROW) as u64);
        self.top = self.base + rows;
        if (rows < FETCHED && self.base > 1) || (rows > STRETCH - FETCHED && self.base + STRETCH <= total) {
            self.move_stretch(self.top);
        }
    }

    fn fetch(&mut self, cx: &Context<Self>) {
        let (from, to) = (self.top.saturating_sub(SPARE).max(1), self.top + IN_SIGHT + SPARE);
        let at_hand = self.first <= from && to <= self.first + self.lines.len() as u64;
        if !at_hand && !self.text_missing && self.fetching.is_none() {
            self.fetching = self.request(cx, self.top.saturating_sub(FETCHED / 2).max(1), false);
        }
    }

    /// Asks for lines by way of the nearest indexed line before them.
    fn request(&self, cx: &Context<Self>, first: u64, searching: bool) -> Option<Request> {
        let index = &self.source(cx)?.index;
        let start = Position { input: self.input, number: 1, ..Position::default() };
        let from = index[..index.partition_point(|known| known.number <= first)].last().copied().unwrap_or(start);
        let request = Request { input: self.input, first, searching };
        cx.props().shared.on.emit(Action::FetchLines(LineRequest {
            from,
            skip: first - from.number,
            count: if searching { SEARCHED } else { FETCHED } as u32,
            reply: cx.link().callback(move |lines| Message::Arrived(request, lines)),
        }));
        Some(request)
    }

    fn lines_in_sight(&self, cx: &Context<Self>, input: &Input) -> El {
        let end = (self.base + STRETCH).min(input.lines() + 1).max(self.base);
        let from = self.top.saturating_sub(SPARE).clamp(self.base, end);
        let to = (self.top + IN_SIGHT + SPARE).clamp(from, end);
        let spacer =
            |rows: u64| el("svg").attr("aria-hidden", "true").attr("width", "1").number("height", rows as f64 * ROW);
        let mut sheet = div("sheet").child(spacer(from - self.base));
        for number in from..to {
            let at = number.checked_sub(self.first).and_then(|at| usize::try_from(at).ok());
            sheet.push(self.line(cx, input, number, at.and_then(|at| self.lines.get(at)).map_or("", String::as_str)));
        }
        sheet.child(spacer(end - to))
    }

    fn kept_lines(&self, cx: &Context<Self>, input: &Input) -> El {
        let (kept, mut sheet) = (&cx.props().report.views.excerpts, div("sheet"));
        let start = |line: u64| kept.partition_point(|it| (it.at.input, it.at.number) < (self.input, line));
        let first = start(self.target.unwrap_or(0)).saturating_sub(KEPT_SHOWN / 2).max(start(0));
        for excerpt in kept[first..].iter().take(KEPT_SHOWN).take_while(|it| it.at.input == self.input) {
            sheet.push(self.line(cx, input, excerpt.at.number, &excerpt.text));
        }
        sheet
    }

    fn line(&self, cx: &Context<Self>, input: &Input, number: u64, text: &str) -> El {
        let sections = || cx.props().report.recognised.iter().filter(|section| section.first.input == self.input);
        let unread =
            |it: &offlens_model::Stretch| (it.first.at.number..it.first.at.number + it.lines).contains(&number);
        let inside = sections().any(|it| (it.first.number..=it.last.number).contains(&number));
        let (class, meaning) = match (input.not_understood.iter().any(unread), inside) {
            (true, _) => ("line unread", "Not understood"),
            (_, true) => ("line read", "In a section that was read"),
            _ => ("line", ""),
        };
        let mut line = div(class)
            .attr_if(self.target == Some(number), "aria-current", "true")
            .child(span("line-number", &number.to_string()).attr("title", meaning))
            .child(el(if cx.props().shared.finds(text) { "mark" } else { "code" }).text(text));
        sections().filter(|it| it.first.number == number).for_each(|section| line.push(span("tag", &section.title)));
        line
    }

    fn toolbar(&self, cx: &Context<Self>, input: &Input) -> El {
        let (current, total, finder) = (self.input, input.lines(), cx.link().clone());
        let field = |kind: &str, label: &str| {
            let link = cx.link().clone();
            let field = el("input").attr("type", kind).attr("min", "1").attr("max", &total.to_string()).label(label);
            field.on(ListenerKind::onchange, move |event| {
                if let Ok(line) = value(&event).parse::<u64>() {
                    link.send_message(Message::Go(current, line.min(total).max(1)));
                }
            })
        };
        let account = format!(
            "{}, {}: {} read, {} known noise, {} not understood",
            units::counted(total, "line", "lines"),
            units::bytes(input.bytes as f64),
            units::count(input.lines_read),
            units::count(input.lines_noise),
            units::count(input.lines_not_understood),
        );
        let find = match (self.searching, self.not_found) {
            (Some(request), _) => format!("Stop at line {}", units::count(request.first)),
            (None, true) => "No more: find from the top".into(),
            (None, false) => "Find next".into(),
        };
        let can_find = !self.text_missing && !cx.props().shared.search.is_empty();
        div("view-bar")
            .child(el("h2").text(if input.name.is_empty() { "Log" } else { &input.name }))
            .child(span("aside", &account))
            .maybe(can_find.then(|| button(&find, move || finder.send_message(Message::Find))))
            .maybe((total > STRETCH).then(|| field("range", "Place in the log").attr("value", &self.top.to_string())))
            .child(field("number", "Go to line").attr("placeholder", "Go to line"))
    }

    /// Buttons to the other inputs, to each section, and to the next lines that were not understood.
    fn contents(&self, cx: &Context<Self>) -> El {
        let (report, mut contents) = (&cx.props().report, div("contents"));
        let mut add = |class: &str, text: &str, input: u32, line: u64| {
            let link = cx.link().clone();
            contents.push(button(text, move || link.send_message(Message::Go(input, line))).class(class));
        };
        for section in report.recognised.iter().filter(|section| section.first.input == self.input) {
            let [first, last] = [section.first.number, section.last.number].map(units::count);
            add("read", &format!("{}, lines {first} to {last}", section.title), self.input, section.first.number);
        }
        let stretches = self.source(cx).map_or(&[][..], |input| &input.not_understood);
        let next = stretches.iter().find(|it| Some(it.first.at.number) > self.target).or(stretches.first());
        if let Some(next) = next {
            add("unread", "Next lines not understood", self.input, next.first.at.number);
        }
        for (at, input) in (0..).zip(&report.inputs).filter(|(at, _)| *at != self.input) {
            add("", &input.name, at, 1);
        }
        contents
    }
}
