//! The words of new directives and clauses, in both programming models.

use offlens_model::ProgrammingModel;

use super::{
    NewDirective,
    layout::{ClauseText, Layout, Piece},
    style::Style,
};
use crate::directive::{Construct, Mapping};

/// Writes directives in one model and in the style of one file.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub model: ProgrammingModel,
    pub style: &'a Style,
}

impl Writer<'_> {
    /// One directive, unless OpenACC's `finalize` holds for only some items. Each is indented and has no last line end.
    pub fn standalone(self, directive: &NewDirective, condition: Option<&str>, indentation: &str) -> Vec<String> {
        let is_openmp = self.model == ProgrammingModel::OpenMp;
        let update = |name, items: &[String]| ("update", vec![self.clause(name, "", items)]);
        let mut directives = match directive {
            NewDirective::Upload(items) => vec![update(if is_openmp { "to" } else { "device" }, items)],
            NewDirective::Download(items) => {
                vec![update(if is_openmp { "from" } else { self.style.download_clause }, items)]
            }
            NewDirective::EnterData(items) => vec![("enter data", self.data_clauses(Construct::EnterData, items))],
            NewDirective::ExitData(items) if is_openmp => {
                vec![("exit data", self.data_clauses(Construct::ExitData, items))]
            }
            NewDirective::ExitData(items) => {
                let (finalized, counted): (Vec<_>, Vec<_>) = items.iter().cloned().partition(|item| item.0.finalizes);
                let mut finalizing = self.data_clauses(Construct::ExitData, &finalized);
                if !finalizing.is_empty() {
                    finalizing.push(self.bare_clause("finalize"));
                }
                vec![("exit data", self.data_clauses(Construct::ExitData, &counted)), ("exit data", finalizing)]
            }
        };
        directives.retain(|(_, clauses)| clauses.iter().any(|clause| !clause.arguments.is_empty()));
        let finish = |(name, mut clauses): (&str, Vec<ClauseText>)| {
            clauses.extend(condition.map(|condition| self.clause("if", "", &[condition.to_owned()])));
            self.directive("", name, &clauses, indentation)
        };
        directives.into_iter().map(finish).collect()
    }

    pub fn region_start(self, items: &[(Mapping, String)], condition: Option<&str>, indentation: &str) -> String {
        let mut clauses = self.data_clauses(Construct::DataRegion, items);
        clauses.extend(condition.map(|condition| self.clause("if", "", &[condition.to_owned()])));
        self.directive("", "data", &clauses, indentation)
    }

    pub fn region_end(self, indentation: &str) -> String {
        self.directive("end ", "data", &[], indentation)
    }

    fn directive(self, prefix: &str, name: &str, clauses: &[ClauseText], indentation: &str) -> String {
        let style = self.style;
        let indentation = if style.indents_directives { indentation } else { "" };
        let target = if self.model == ProgrammingModel::OpenMp { "target " } else { "" };
        let sentinel = style.sentinel(self.model);
        let head = format!("{sentinel} {}", style.directive_words(&format!("{prefix}{target}{name}")));
        let layout = Layout { style, indentation, sentinel: &sentinel, width: style.width };
        format!("{indentation}{}", layout.text(&head, clauses))
    }

    /// Items with one mapping share a clause, and the clauses are in the order of their first items.
    pub fn data_clauses(self, construct: Construct, items: &[(Mapping, String)]) -> Vec<ClauseText> {
        let mut groups: Vec<(String, Vec<String>)> = Vec::new();
        for (mapping, item) in items {
            for opening in self.data_openings(construct, *mapping) {
                match groups.iter_mut().find(|(known, _)| *known == opening) {
                    Some((_, members)) if members.contains(item) => {}
                    Some((_, members)) => members.push(item.clone()),
                    None => groups.push((opening, vec![item.clone()])),
                }
            }
        }
        groups.into_iter().map(|(opening, members)| self.clause_from(opening, &members)).collect()
    }

    /// `map(to: ` or `copyin(`. OpenMP needs two clauses to copy an item back and drop its count to zero.
    pub fn data_openings(self, construct: Construct, mapping: Mapping) -> Vec<String> {
        let is_exit = construct == Construct::ExitData;
        let directions = (mapping.uploads && !is_exit, mapping.downloads && construct != Construct::EnterData);
        let always = mapping.always && directions != (false, false);
        if self.model != ProgrammingModel::OpenMp {
            let name = match directions {
                (true, true) => "copy",
                (true, false) => "copyin",
                (false, true) => "copyout",
                (false, false) if is_exit => "delete",
                (false, false) if mapping.must_be_present && construct != Construct::EnterData => "present",
                (false, false) => "create",
            };
            let modifiers = self.modifiers(&[(always, "always"), (mapping.zeroes && !is_exit, "zero")]);
            return vec![self.opening(name, &modifiers)];
        }
        let deletes = is_exit && mapping.finalizes;
        let map_type = match directions {
            (true, true) => "tofrom",
            (true, false) => "to",
            (false, true) => "from",
            (false, false) if deletes => "delete",
            (false, false) if is_exit => "release",
            (false, false) => "alloc",
        };
        let also_deletes = deletes && mapping.downloads;
        let modifiers = [(always || also_deletes, "always"), (mapping.must_be_present, "present"), (true, map_type)];
        let mut openings = vec![self.opening("map", &self.modifiers(&modifiers))];
        if also_deletes {
            openings.push(self.opening("map", "delete"));
        }
        openings
    }

    fn modifiers(self, candidates: &[(bool, &str)]) -> String {
        let chosen: Vec<&str> = candidates.iter().filter(|(applies, _)| *applies).map(|(_, word)| *word).collect();
        chosen.join(&self.style.comma)
    }

    fn opening(self, name: &str, modifiers: &str) -> String {
        let colon = if modifiers.is_empty() { "" } else { &self.style.colon };
        self.style.clause_words(&format!("{name}{}{modifiers}{colon}", self.style.opening))
    }

    pub fn clause(self, name: &str, modifiers: &str, arguments: &[String]) -> ClauseText {
        self.clause_from(self.opening(name, modifiers), arguments)
    }

    fn clause_from(self, opening: String, arguments: &[String]) -> ClauseText {
        let piece = |text: &String| Piece { gap: self.style.comma.clone(), text: text.clone() };
        let arguments = arguments.iter().map(piece).collect();
        ClauseText { gap: " ".to_owned(), opening, arguments, closing: self.style.closing.clone() }
    }

    fn bare_clause(self, name: &str) -> ClauseText {
        let opening = self.style.clause_words(name);
        ClauseText { gap: " ".to_owned(), opening, arguments: Vec::new(), closing: String::new() }
    }
}
