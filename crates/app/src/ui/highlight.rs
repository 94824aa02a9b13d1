//! The selection and the search, which are the same in every view.

use std::rc::Rc;

use offlens_model::{Report, Subject};
use yew::Callback;

use super::ViewRequest;

/// What the views point out to the user. It is cheap to clone and to compare.
#[derive(Clone, Default, PartialEq)]
pub struct Highlight {
    /// The selection comes first. Where that is a finding, what the finding is about follows.
    selected: Rc<[Subject]>,
    search: Rc<str>,
    /// Goes up each time that the user asks for the next match of the search.
    find_requests: u32,
}

impl Highlight {
    pub fn new(report: &Report, selection: Option<&Subject>, search: &str) -> Self {
        let mut selected: Vec<Subject> = selection.into_iter().cloned().collect();
        if let Some(Subject::Finding(id)) = selection
            && let Some(finding) = report.findings.iter().find(|finding| finding.id == *id)
        {
            selected.extend(finding.subjects.iter().cloned());
            if finding.subjects.is_empty() {
                selected.extend(finding.location.clone().map(Subject::Site));
            }
        }
        Self { selected: selected.into(), search: search.trim().to_ascii_lowercase().into(), find_requests: 0 }
    }

    pub fn with_find_requests(self, find_requests: u32) -> Self {
        Self { find_requests, ..self }
    }

    pub fn find_requests(&self) -> u32 {
        self.find_requests
    }

    /// Whether the user has asked for the next match since the `earlier` highlight.
    pub fn asks_for_next_match(&self, earlier: &Self) -> bool {
        self.find_requests != earlier.find_requests && !self.search.is_empty()
    }

    pub fn selected(&self) -> &[Subject] {
        &self.selected
    }

    /// Empty while nothing is searched for.
    pub fn search(&self) -> &str {
        &self.search
    }

    /// Whether any of the subjects is selected.
    pub fn is_selected(&self, subjects: &[Subject]) -> bool {
        self.selected.iter().any(|selected| subjects.iter().any(|subject| is_same_subject(selected, subject)))
    }

    /// Whether a search is on and finds the text.
    pub fn finds(&self, text: &str) -> bool {
        !self.search.is_empty() && contains_ignoring_case(text, &self.search)
    }

    /// Asks to select the first of `subjects`, or nothing if there is none. Where that subject is selected already, only
    /// a pick that `may_deselect` clears it: another mark of the same array must keep the array selected.
    pub fn pick(&self, subjects: &[Subject], may_deselect: bool, on_request: &Callback<ViewRequest>) {
        let selection = self.selected.first();
        let wanted = if may_deselect && subjects.first() == selection { None } else { subjects.first() };
        if wanted != selection {
            on_request.emit(ViewRequest::Select(wanted.cloned()));
        }
    }
}

/// Tools differ in how much of a file's path they print, so sites are not compared exactly.
fn is_same_subject(one: &Subject, other: &Subject) -> bool {
    match (one, other) {
        (Subject::Site(one), Subject::Site(other)) => one.line == other.line && one.shares_file(other),
        _ => one == other,
    }
}

/// Only the case of ASCII letters is ignored.
pub fn contains_ignoring_case(text: &str, part: &str) -> bool {
    part.is_empty() || text.as_bytes().windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use offlens_model::Location;

    use super::*;

    /// The selections that a click on something with these subjects asks for.
    fn requested(selection: Option<Subject>, clicked: &[Subject]) -> Vec<Option<Subject>> {
        let requests = Rc::new(RefCell::new(Vec::new()));
        let recorded = requests.clone();
        let on_request = Callback::from(move |request| {
            if let ViewRequest::Select(subject) = request {
                recorded.borrow_mut().push(subject);
            }
        });
        Highlight::new(&Report::default(), selection.as_ref(), "").pick(clicked, true, &on_request);
        requests.take()
    }

    #[test]
    fn a_click_selects_and_a_second_click_clears() {
        assert_eq!(requested(None, &[Subject::Loop(1), Subject::Loop(2)]), [Some(Subject::Loop(1))]);
        assert_eq!(requested(Some(Subject::Loop(1)), &[Subject::Loop(1)]), [None]);
        assert_eq!(requested(Some(Subject::Loop(1)), &[]), [None]);
        assert_eq!(requested(None, &[]), []);
    }

    #[test]
    fn a_site_is_selected_whatever_its_folder() {
        let site = |file: &str, line| Subject::Site(Location { file: Some(file.into()), line });
        let highlight = Highlight::new(&Report::default(), Some(&site("src/a.c", 7)), "");
        assert!(highlight.is_selected(&[site("a.c", 7)]));
        assert!(!highlight.is_selected(&[site("a.c", 8), site("b.c", 7)]));
    }

    #[test]
    fn a_search_ignores_case_and_an_empty_one_finds_nothing() {
        assert!(Highlight::new(&Report::default(), None, " PACK ").finds("unPack"));
        assert!(!Highlight::new(&Report::default(), None, " ").finds("un pack"));
    }
}
