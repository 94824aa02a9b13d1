//! The macros that stay names in a unit's text.
//!
//! A name can stay only if it means one thing in all of the text. That is known only at the end, so the names for which
//! it fails are gathered, and the unit is read a second time with those expanded.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    expand::{KeptName, StandsFor},
    unit::{Constant, NumberType},
};

#[derive(Default)]
pub struct KeptNames {
    names: FxHashMap<Rc<str>, KeptName>,
    /// For each macro, the kept names whose meaning rests on it.
    dependants: FxHashMap<Rc<str>, Vec<Rc<str>>>,
    contested: FxHashSet<Rc<str>>,
}

impl KeptNames {
    pub fn add(&mut self, kept: KeptName) {
        if self.names.contains_key(&kept.name) {
            return;
        }
        for name in &kept.macros {
            self.dependants.entry(name.clone()).or_default().push(kept.name.clone());
        }
        self.names.insert(kept.name.clone(), kept);
    }

    pub fn note_change_of(&mut self, name: &str) {
        self.contested.extend(self.dependants.remove(name).unwrap_or_default());
    }

    /// The names that changed their meaning, or that also stand in the text for something else.
    pub fn contested(&self, plain_names: &FxHashSet<Rc<str>>) -> FxHashSet<Rc<str>> {
        self.names.keys().filter(|name| plain_names.contains(*name)).chain(&self.contested).cloned().collect()
    }

    pub fn into_lists(self) -> (Vec<Constant>, Vec<NumberType>) {
        let mut names: Vec<KeptName> = self.names.into_values().collect();
        names.sort_by(|a, b| (a.position, a.span, &a.name).cmp(&(b.position, b.span, &b.name)));
        let (mut constants, mut number_types) = (Vec::new(), Vec::new());
        for KeptName { name, stands_for, span, position, macros } in names {
            let name = name.to_string();
            match stands_for {
                StandsFor::Integer(value) => {
                    constants.push(Constant { name, value, span, position, is_nameable: !macros.is_empty() });
                }
                StandsFor::Type { is_integer } => number_types.push(NumberType { name, is_integer }),
            }
        }
        (constants, number_types)
    }
}
