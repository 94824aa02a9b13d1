//! What program units take from each other before any is declared: their order, and the dummies in submodules.

use rustc_hash::FxHashMap;

use super::{
    names::flattened,
    syntax::tree::{Declaration, NodeKind, Unit, UnitKind},
};

/// Indices of all units. Modules that use each other in a circle, which no compiler takes, come in any order.
pub fn modules_before_their_users(units: &[Unit]) -> Vec<usize> {
    let mut modules: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, unit) in units.iter().enumerate().filter(|(_, unit)| unit.header.kind == UnitKind::Module) {
        modules.entry(&unit.header.name).or_default().push(index);
    }
    // A `block` construct is declared last of all, so its `use` statements need no place in the order.
    let (mut order, mut is_visited) = (Vec::new(), vec![false; units.len()]);
    let mut waiting: Vec<(usize, bool)> = (0..units.len()).rev().map(|index| (index, false)).collect();
    while let Some((index, are_modules_done)) = waiting.pop() {
        if are_modules_done {
            order.push(index);
        } else if !std::mem::replace(&mut is_visited[index], true) {
            waiting.push((index, true));
            let mut used = Vec::new();
            add_used_modules(&units[index], &mut used);
            waiting
                .extend(used.into_iter().filter_map(|name| modules.get(name)).flatten().map(|&module| (module, false)));
        }
    }
    order
}

/// Gives each `module procedure` in a submodule the first statement and the declarations of its interface. One whose
/// interface is not among the files is dropped, since no file can call it.
pub fn complete_separate_procedures(units: &mut [Unit]) {
    let mut interfaces = FxHashMap::default();
    for unit in units.iter() {
        let mut nodes = Vec::new();
        flattened(&unit.body, false, &mut nodes);
        for (node, _) in nodes {
            let NodeKind::Declaration(Declaration::Interface(interface)) = &node.kind else { continue };
            for body in interface.bodies.iter().filter(|body| body.header.prefixes.contains(&"module")) {
                interfaces.insert(
                    (ancestor(unit).to_owned(), body.header.name.clone()),
                    (body.header.clone(), body.body.clone()),
                );
            }
        }
    }
    for unit in units {
        let module = ancestor(unit).to_owned();
        for inner in unit.contained.iter_mut().filter(|inner| inner.header.kind == UnitKind::SeparateProcedure) {
            if let Some((header, declarations)) = interfaces.get(&(module.clone(), inner.header.name.clone())) {
                inner.header = header.clone();
                inner.body.splice(0..0, declarations.iter().cloned());
            }
        }
        unit.contained.retain(|inner| inner.header.kind != UnitKind::SeparateProcedure);
    }
}

/// The name of a module, or of the module that a submodule belongs to.
fn ancestor(unit: &Unit) -> &str {
    unit.header.name.split(':').next().unwrap_or_default()
}

fn add_used_modules<'t>(unit: &'t Unit, used: &mut Vec<&'t str>) {
    used.extend(unit.header.parent.as_deref());
    let mut nodes = Vec::new();
    flattened(&unit.body, false, &mut nodes);
    for (node, _) in nodes {
        match &node.kind {
            NodeKind::Declaration(Declaration::Use(statement)) => used.push(&statement.module),
            NodeKind::Declaration(Declaration::Interface(interface)) => {
                interface.bodies.iter().for_each(|body| add_used_modules(body, used));
            }
            _ => {}
        }
    }
    unit.contained.iter().for_each(|inner| add_used_modules(inner, used));
}
