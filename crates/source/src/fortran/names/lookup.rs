//! Finds what a name means, through `use` and through the hosts of a namespace.

use rustc_hash::FxHashSet;

use super::{Base, Import, Names, NamespaceId, ProcedureId, Signature, Symbol, Variable};
use crate::fortran::{library::modules, syntax::tree::TypeSpecifier};

/// A name has several symbols if it is generic, or if builds differ.
#[derive(Clone, Debug, Default)]
pub struct Meaning {
    pub symbols: Vec<Symbol>,
    /// Whether a module or an include file that is not among the files may declare it.
    pub may_be_foreign: bool,
}

impl Meaning {
    /// The variable, if the name means nothing else.
    pub fn variable(&self) -> Option<&Variable> {
        match self.symbols.as_slice() {
            [Symbol::Variable(variable)] => Some(variable),
            _ => None,
        }
    }

    fn add(&mut self, symbols: &[Symbol]) {
        for symbol in symbols {
            if !self.symbols.contains(symbol) {
                self.symbols.push(symbol.clone());
            }
        }
    }
}

fn is_generic(symbols: &[Symbol]) -> bool {
    symbols.iter().any(|symbol| matches!(symbol, Symbol::Generic(..)))
}

impl Names {
    pub fn lookup(&self, namespace: NamespaceId, name: &str) -> Meaning {
        let mut meaning = Meaning::default();
        for level in self.outwards(namespace) {
            let mut found =
                Meaning { symbols: self[level].symbols.get(name).cloned().unwrap_or_default(), ..Meaning::default() };
            if found.symbols.is_empty() || is_generic(&found.symbols) {
                let imported = self.imported(level, name);
                found.add(&imported.symbols);
                meaning.may_be_foreign |= imported.may_be_foreign || self[level].has_unknown_names;
            }
            // An inner generic name extends an outer one, and hides anything else.
            if meaning.symbols.is_empty() {
                meaning.symbols = found.symbols;
            } else if is_generic(&found.symbols) {
                meaning.add(&found.symbols);
            }
            if !meaning.symbols.is_empty() && !is_generic(&meaning.symbols) {
                break;
            }
        }
        meaning
    }

    /// What the `use` statements of one namespace give for a name.
    fn imported(&self, namespace: NamespaceId, name: &str) -> Meaning {
        if self[namespace].whole_imports.is_empty() && !self[namespace].listed_imports.contains_key(name) {
            return Meaning::default();
        }
        if let Some(meaning) = self[namespace].imported.borrow().get(name) {
            return meaning.clone();
        }
        let (mut meaning, mut waiting, mut seen) = (Meaning::default(), Vec::new(), FxHashSet::default());
        self.follow_imports(namespace, name, &mut meaning, &mut waiting);
        while let Some((module, name)) = waiting.pop() {
            if !seen.insert((module, name)) || !self[module].is_public(name) {
                continue;
            }
            let own = self[module].symbols.get(name).map_or(&[][..], Vec::as_slice);
            meaning.add(own);
            if !own.is_empty() && !is_generic(own) {
                continue;
            }
            meaning.may_be_foreign |= self[module].has_unknown_names;
            match self[module].imported.borrow().get(name) {
                Some(known) => {
                    meaning.add(&known.symbols);
                    meaning.may_be_foreign |= known.may_be_foreign;
                }
                None => self.follow_imports(module, name, &mut meaning, &mut waiting),
            }
        }
        self[namespace].imported.borrow_mut().insert(name.to_owned(), meaning.clone());
        meaning
    }

    fn follow_imports<'n>(
        &'n self,
        namespace: NamespaceId,
        name: &'n str,
        meaning: &mut Meaning,
        waiting: &mut Vec<(NamespaceId, &'n str)>,
    ) {
        let namespace = &self[namespace];
        for (import, remote) in namespace.listed_imports.get(name).into_iter().flatten() {
            waiting.extend(import.namespaces.iter().map(|&module| (module, remote.as_str())));
            if import.namespaces.is_empty() {
                meaning.add(&[Symbol::Foreign(remote.clone())]);
            }
        }
        for Import { module, namespaces, .. } in &namespace.whole_imports {
            if !namespace.renamed.is_empty() && namespace.renamed.contains(&(module.clone(), name.to_owned())) {
                continue;
            }
            waiting.extend(namespaces.iter().map(|&module| (module, name)));
            meaning.may_be_foreign |= namespaces.is_empty() && modules::may_declare(module, name);
        }
    }

    /// The specific procedures of this name, without those that a generic of the same name stands for.
    pub fn specific_procedures(&self, namespace: NamespaceId, name: &str) -> Vec<ProcedureId> {
        let procedure = |symbol| if let Symbol::Procedure(id) = symbol { Some(id) } else { None };
        self.lookup(namespace, name).symbols.into_iter().filter_map(procedure).collect()
    }

    pub fn interface(&self, signature: &Signature) -> Option<ProcedureId> {
        match signature {
            Signature::Implicit => None,
            Signature::Named(namespace, name) => self.specific_procedures(*namespace, name).first().copied(),
            Signature::Body(procedure) => Some(*procedure),
        }
    }

    /// The type that a name has by its first letter. There is none under `implicit none`.
    pub fn implicit_base(&self, namespace: NamespaceId, name: &str) -> Option<Base> {
        let letter = name.chars().next()?;
        for level in self.outwards(namespace) {
            let covers = |ranges: &[(char, char)]| ranges.iter().any(|&(first, last)| (first..=last).contains(&letter));
            let rules = self[level].implicit_rules.iter().filter(|(_, ranges)| covers(ranges));
            let specifiers: Vec<&TypeSpecifier> = rules.map(|(specifier, _)| specifier).collect();
            if !specifiers.is_empty() {
                return self.common_base(level, &specifiers);
            }
            if self[level].is_implicit_none {
                return None;
            }
        }
        // A missing include file often holds the `implicit` statement.
        let kind = Some(4).filter(|_| !self[namespace].has_unknown_names);
        Some(if ('i'..='n').contains(&letter) { Base::Integer(kind) } else { Base::Real(kind) })
    }

    /// What is sure of a type that each build may declare in its own way.
    pub fn common_base(&self, namespace: NamespaceId, specifiers: &[&TypeSpecifier]) -> Option<Base> {
        specifiers.iter().map(|specifier| self.base(namespace, specifier)).reduce(|first, second| {
            match (first, second) {
                (first, second) if first == second => first,
                (Base::Integer(_), Base::Integer(_)) => Base::Integer(None),
                (Base::Logical(_), Base::Logical(_)) => Base::Logical(None),
                (Base::Character(_), Base::Character(_)) => Base::Character(None),
                (Base::Real(_), Base::Real(_)) => Base::Real(None),
                (Base::Complex(_), Base::Complex(_)) => Base::Complex(None),
                _ => Base::unknown(),
            }
        })
    }

    pub fn base(&self, namespace: NamespaceId, specifier: &TypeSpecifier) -> Base {
        let kind = |kind: &Option<_>| kind.as_ref().map_or(Some(4), |kind| self.kind_value(namespace, kind));
        match specifier {
            TypeSpecifier::Integer(given) => Base::Integer(kind(given)),
            TypeSpecifier::Logical(given) => Base::Logical(kind(given)),
            TypeSpecifier::Real(given) => Base::Real(kind(given)),
            TypeSpecifier::Complex(given) => Base::Complex(kind(given)),
            TypeSpecifier::Character(None) => Base::Character(Some(1)),
            TypeSpecifier::Character(Some(length)) => {
                Base::Character(self.constant(namespace, length).and_then(|length| length.try_into().ok()))
            }
            TypeSpecifier::Procedure(None) => Base::Procedure(Signature::Implicit),
            TypeSpecifier::Procedure(Some(name)) => Base::Procedure(Signature::Named(namespace, name.as_str().into())),
            TypeSpecifier::Derived { name, is_polymorphic } => {
                let symbols = self.lookup(namespace, name).symbols;
                let mut types =
                    symbols.iter().filter_map(|symbol| if let Symbol::Type(id) = symbol { Some(*id) } else { None });
                match (types.next(), types.next()) {
                    (Some(id), None) => Base::Derived { id, is_polymorphic: *is_polymorphic },
                    _ => Base::Unknown(name.as_str().into()),
                }
            }
        }
    }
}
