//! What a rule declares about itself.

use offlens_model::{Language, Location, Name, RuleExample, RuleId, RulePage};

use super::{Detection, RuleContext};

pub struct Rule {
    /// The id is public: reports, URLs and `offlens explain` use it, so it never changes.
    pub id: RuleId,
    pub looks_at: LooksAt,
    pub check: fn(&mut RuleContext) -> Vec<Detection>,
}

/// The rules on source. The engine knows them only by this trait, so a wasm module can be linked without them.
pub trait SourceRules {
    /// Runs on each process, before the other rules.
    fn check(&self, context: &mut RuleContext) -> Vec<(RuleId, Detection)>;

    /// Whether they say all that there is to say of this array's copies at this place of a log.
    fn settles(&self, location: &Location, array: Option<&Name>) -> bool;
}

/// For logs without source. With an `Option` in its place, the compiler sees that the trait has one implementation, and
/// links that into the first wasm module: some 40 kB gzipped.
pub struct NoSource;

impl SourceRules for NoSource {
    fn check(&self, _: &mut RuleContext) -> Vec<(RuleId, Detection)> {
        Vec::new()
    }

    fn settles(&self, _: &Location, _: Option<&Name>) -> bool {
        false
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LooksAt {
    /// The check runs on the slowest process, and then on others.
    EachProcess,
    /// The check runs once, with the slowest process as its process.
    TheRun,
}

/// The text of a rule's manual page, as [`Prose`](offlens_model::Prose).
///
/// A [`Rule`] does not point to its page, so a wasm module can hold the rules without the manual, or the reverse.
pub struct Page {
    /// The id of the rule.
    pub rule: &'static str,
    pub what: &'static str,
    pub why: &'static str,
    pub ignore_when: &'static str,
    /// An example in Fortran, before and after the fix.
    pub fortran: [&'static str; 2],
    /// An example in C, before and after the fix.
    pub c: [&'static str; 2],
}

impl Page {
    pub fn manual_page(&self, area: &str) -> RulePage {
        let Page { rule, what, why, ignore_when, fortran, c } = *self;
        let example =
            |language, [before, after]: [&str; 2]| RuleExample { language, before: before.into(), after: after.into() };
        let examples = vec![example(Language::Fortran, fortran), example(Language::C, c)];
        RulePage {
            id: rule.into(),
            area: area.into(),
            what: what.into(),
            why: why.into(),
            ignore_when: ignore_when.into(),
            examples,
        }
    }
}
