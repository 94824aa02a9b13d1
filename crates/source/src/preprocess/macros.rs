//! What each macro may mean, at each position of a unit's text.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::token::{Kind, Token};
use crate::program::Span;

/// A macro with more definitions than this, one for each build, is not followed.
const MAX_VARIANTS: usize = 32;

#[derive(Debug)]
pub struct Macro {
    /// `None` for an object-like macro.
    pub parameters: Option<Vec<Rc<str>>>,
    /// Whether the last parameter takes all the arguments that are left.
    pub is_variadic: bool,
    pub body: Vec<Token>,
    /// For each token of the body, the parameter that it names.
    pub parameter_at: Vec<Option<usize>>,
    pub span: Span,
    /// Counts the definitions of a unit in the order in which they are read.
    pub serial: usize,
}

impl Macro {
    /// Reads what follows the name in a `#define`.
    pub fn parse(after_name: &[Token], span: Span, serial: usize) -> Option<Macro> {
        let (mut parameters, mut is_variadic, mut body) = (None, false, after_name);
        if after_name.first().is_some_and(|token| token.is("(") && !token.is_spaced) {
            let end = after_name.iter().position(|token| token.is(")"))?;
            let mut names: Vec<Rc<str>> = Vec::new();
            for parameter in after_name[1..end].split(|token| token.is(",")).filter(|_| end > 1) {
                is_variadic = parameter.last()?.is("...");
                match parameter {
                    [_] if is_variadic => names.push("__VA_ARGS__".into()),
                    [name] if name.kind == Kind::Name => names.push(name.text.clone()),
                    [name, _] if is_variadic => names.push(name.text.clone()),
                    _ => return None,
                }
            }
            (parameters, body) = (Some(names), &after_name[end + 1..]);
        }
        let indices: FxHashMap<&Rc<str>, usize> = parameters.iter().flatten().zip(0..).collect();
        let parameter_at = body.iter().map(|token| indices.get(&token.text).copied()).collect();
        Some(Macro { parameters, is_variadic, body: body.to_vec(), parameter_at, span, serial })
    }
}

impl PartialEq for Macro {
    fn eq(&self, other: &Self) -> bool {
        self.parameters == other.parameters
            && self.is_variadic == other.is_variadic
            && self.body.iter().map(|token| &token.text).eq(other.body.iter().map(|token| &token.text))
    }
}

/// What a name means in one build.
#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Undefined,
    /// The compiler, its command line or a header that is not given defines it.
    SetByBuild,
    Defined(Rc<Macro>),
    /// Stands for more definitions than are followed.
    TooMany,
}

/// What a name may mean, each meaning once. It is never empty.
#[derive(Clone, Debug)]
pub struct Meanings(Rc<[Meaning]>);

impl Meanings {
    pub fn one(meaning: Meaning) -> Self {
        Meanings(Rc::new([meaning]))
    }

    /// The meanings of a name that nobody defines.
    fn unknown() -> Self {
        Meanings(Rc::new([Meaning::Undefined, Meaning::SetByBuild]))
    }

    pub fn all(&self) -> &[Meaning] {
        &self.0
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Rc<Macro>> {
        self.0
            .iter()
            .filter_map(|meaning| if let Meaning::Defined(definition) = meaning { Some(definition) } else { None })
    }

    /// Whether the program defines it in some build.
    pub fn may_expand(&self) -> bool {
        self.0.iter().any(|meaning| matches!(meaning, Meaning::Defined(_) | Meaning::TooMany))
    }

    /// `None` if that depends on the build.
    pub fn is_defined(&self) -> Option<bool> {
        if !self.0.contains(&Meaning::Undefined) {
            return Some(true);
        }
        (self.0.len() == 1).then_some(false)
    }

    /// The meanings in the builds that define the name, or in those that do not.
    pub fn given_that(&self, is_defined: bool) -> Self {
        if self.is_defined().is_some() {
            return self.clone();
        }
        Meanings(self.0.iter().filter(|meaning| (**meaning != Meaning::Undefined) == is_defined).cloned().collect())
    }

    pub fn joined_with(&self, other: &Meanings) -> Self {
        let mut all = self.0.to_vec();
        all.extend(other.0.iter().filter(|meaning| !self.0.contains(meaning)).cloned());
        if all.len() > MAX_VARIANTS || all.contains(&Meaning::TooMany) {
            all.retain(|meaning| *meaning == Meaning::Undefined);
            all.push(Meaning::TooMany);
        }
        Meanings(all.into())
    }
}

impl PartialEq for Meanings {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|meaning| other.0.contains(meaning))
    }
}

#[derive(Default)]
pub struct Macros {
    /// For each name, the positions in the text from which it has new meanings.
    history: FxHashMap<Rc<str>, Vec<(usize, Meanings)>>,
    /// Macros that cannot stay names in the text, because the name means something else in another part of it.
    pub contested: FxHashSet<Rc<str>>,
    /// The names that have stood in the text for themselves.
    pub plain_names: FxHashSet<Rc<str>>,
}

impl Macros {
    /// The meanings at a position, and the position from which they hold. `None` for a name that nobody has defined.
    pub fn at(&self, name: &str, position: usize) -> Option<&(usize, Meanings)> {
        let changes = self.history.get(name)?;
        changes[..changes.partition_point(|change| change.0 <= position)].last()
    }

    pub fn meanings_at(&self, name: &str, position: usize) -> Meanings {
        self.at(name, position).map_or_else(Meanings::unknown, |change| change.1.clone())
    }

    /// The positions from which a name has new meanings, each with those meanings.
    pub fn changes_of(&self, name: &str) -> &[(usize, Meanings)] {
        self.history.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn latest(&self, name: &str) -> Meanings {
        self.meanings_at(name, usize::MAX)
    }

    pub fn note_written(&mut self, token: &Token) {
        if matches!(token.kind, Kind::Name | Kind::FinalName) && !self.plain_names.contains(&token.text) {
            self.plain_names.insert(token.text.clone());
        }
    }

    pub fn set(&mut self, name: Rc<str>, meanings: Meanings, position: usize) {
        self.history.entry(name).or_default().push((position, meanings));
    }
}
