//! Fills [`Program::scopes`], in which the names of a patch are looked up.
//!
//! A module has two scopes: one for its own routines, and one without its private names for those that use it.

use rustc_hash::FxHashMap;

use super::{Names, NamespaceId, NamespaceKind, new_scope};
use crate::program::{Program, Scope, ScopeEntry, ScopeId};

const HIDDEN: ScopeEntry = ScopeEntry { variable: None, from: None };

impl Names {
    pub fn fill_scopes(&self, program: &mut Program) {
        let mut exported: FxHashMap<NamespaceId, ScopeId> = FxHashMap::default();
        for (index, namespace) in self.namespaces.iter().enumerate() {
            let id = NamespaceId(index);
            if namespace.kind == NamespaceKind::File {
                continue;
            }
            let renamed = namespace.renamed.iter().map(|(_, name)| name);
            let names = namespace.symbols.keys().chain(namespace.listed_imports.keys()).chain(renamed);
            let names: FxHashMap<_, _> = names.map(|name| (name.clone(), self.scope_entry(id, name))).collect();
            let is_sure = |import: &&super::Import| !import.is_conditional && import.namespaces.len() == 1;
            let modules = namespace.whole_imports.iter().filter(is_sure);
            let mut outer: Vec<ScopeId> =
                modules.filter_map(|import| exported.get(&import.namespaces[0]).copied()).collect();
            if namespace.kind == NamespaceKind::Module {
                let scope = new_scope(program);
                program[scope] = self.exported_scope(id, &names, &outer);
                exported.insert(id, scope);
            }
            outer.extend(namespace.host.map(|host| self[host].scope));
            program[namespace.scope] = Scope { names, outer };
        }
    }

    fn scope_entry(&self, id: NamespaceId, name: &str) -> ScopeEntry {
        let imports = self[id].listed_imports.get(name);
        let is_conditional = self[id].conditional_names.contains(name)
            || imports.is_some_and(|imports| imports.iter().all(|(import, _)| import.is_conditional));
        if is_conditional {
            return HIDDEN;
        }
        ScopeEntry { variable: self.lookup(id, name).variable().map(|variable| variable.id), from: None }
    }

    fn exported_scope(&self, id: NamespaceId, names: &FxHashMap<String, ScopeEntry>, modules: &[ScopeId]) -> Scope {
        let module = &self[id];
        let mut scope = Scope::default();
        scope.names.extend(
            names.iter().filter(|(name, _)| module.is_public(name)).map(|(name, entry)| (name.clone(), *entry)),
        );
        for (name, &is_public) in module.stated_access.iter().filter(|(name, _)| !module.symbols.contains_key(*name)) {
            if is_public || !module.is_private_by_default {
                scope.names.insert(name.clone(), if is_public { self.scope_entry(id, name) } else { HIDDEN });
            }
        }
        if !module.is_private_by_default {
            scope.outer = modules.to_vec();
        }
        scope
    }
}
