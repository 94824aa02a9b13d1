//! Finds scalars that `map` clauses copy although the GPU only reads them.
//!
//! OpenMP passes an unmapped scalar along with the launch, which costs nothing. Both ways give a kernel the same value
//! if the GPU's copy can never differ from the CPU's. The trace does not follow scalars, so this is decided from the text
//! of the routine, for local variables that nothing else can reach.

use offlens_model::ProgrammingModel;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    directive::{Construct, ItemRole, Mapping},
    execution::routines::Routines,
    program::{
        Expr, FunctionId, Lifetime, Offload, Place, Program, Statement, StatementId, StatementKind, Type, VariableId,
        visit::{Part, any_part, visit_block},
    },
};

/// For each directive, the indices of the items that can be taken out of it.
pub struct NeedlessScalars(FxHashMap<StatementId, Vec<usize>>);

impl NeedlessScalars {
    pub fn find(program: &Program, routines: &Routines) -> Self {
        let shared: FxHashSet<VariableId> =
            routines.ids().flat_map(|function| routines[function].outer_variables.iter().copied()).collect();
        let mut items: FxHashMap<StatementId, Vec<usize>> = FxHashMap::default();
        for function in routines.ids() {
            // What looks like a call may be a macro from a header that is not given.
            let may_hide_uses = routines.lacks_header && routines[function].has_unknown_effects;
            if !routines[function].has_directive || program[function].is_frozen || may_hide_uses {
                continue;
            }
            for (statement, index, variable) in needless_in(program, function) {
                if !shared.contains(&variable) {
                    items.entry(statement).or_default().push(index);
                }
            }
        }
        Self(items)
    }

    pub fn of(&self, statement: &Statement) -> &[usize] {
        self.0.get(&statement.id).map_or(&[], Vec::as_slice)
    }
}

fn needless_in(program: &Program, function: FunctionId) -> Vec<(StatementId, usize, VariableId)> {
    let (mut mapped, mut excluded, mut is_all_excluded) = (Vec::new(), FxHashSet::default(), false);
    let mut lent_to_library: Option<&Expr> = None;
    visit_block(&program[function].body, &mut |part| match part {
        // A routine such as `scanf` does not keep the address.
        Part::Expr(Expr::Touch { address, .. }) => lent_to_library = Some(address),
        Part::Expr(address) if lent_to_library.is_some_and(|lent| std::ptr::eq(lent, address)) => {}
        Part::Expr(Expr::Address(Place::Variable(variable))) => excluded.extend([*variable]),
        Part::Expr(Expr::Unreadable { .. }) => is_all_excluded = true,
        Part::Statement(Statement { kind: StatementKind::Directed { directive, body }, .. }) => {
            is_all_excluded |= directive.starts_host_threads() && has_offload(body);
        }
        Part::Statement(Statement { kind: StatementKind::Offload(offload), id, .. }) => {
            is_all_excluded |= offload.directive.has_clause("defaultmap") || !is_plain(offload);
            add_assigned(&offload.body, &mut excluded);
            for (index, item) in offload.items.iter().enumerate() {
                let Some(Place::Variable(variable)) = item.place else { continue };
                let is_structured = matches!(offload.construct, Construct::Kernel | Construct::DataRegion);
                if is_structured && is_plain_upload(item.role) && is_local_scalar(program, variable) {
                    mapped.push((*id, index, variable));
                } else {
                    excluded.insert(variable);
                }
            }
        }
        _ => {}
    });
    mapped.retain(|(.., variable)| !is_all_excluded && !excluded.contains(variable));
    mapped
}

fn has_offload(block: &[Statement]) -> bool {
    any_part(block, |part| matches!(part, Part::Statement(Statement { kind: StatementKind::Offload(_), .. })))
}

fn is_plain(offload: &Offload) -> bool {
    let directive = &offload.directive;
    directive.model == ProgrammingModel::OpenMp
        && directive.is_editable
        && !directive.is_asynchronous()
        && directive.unsupported_clause().is_none()
        && offload.items.iter().all(|item| item.place.is_some())
}

fn is_plain_upload(role: ItemRole) -> bool {
    let plain = |downloads| ItemRole::Map(Mapping { uploads: true, downloads, ..Mapping::default() });
    role == plain(true) || role == plain(false)
}

fn is_local_scalar(program: &Program, variable: VariableId) -> bool {
    let declared = &program[variable];
    matches!(declared.ty, Type::Integer { .. } | Type::Number { bytes: Some(_) })
        && declared.lifetime == Lifetime::Local
        && declared.hazard.is_none()
}

fn add_assigned(block: &[Statement], assigned: &mut FxHashSet<VariableId>) {
    visit_block(block, &mut |part| match part {
        Part::Expr(Expr::Assign(Place::Variable(variable), _) | Expr::Address(Place::Variable(variable))) => {
            assigned.insert(*variable);
        }
        Part::Statement(Statement { kind: StatementKind::Loop(repeated), .. }) => {
            assigned.extend(repeated.counter.as_ref().map(|counter| counter.variable));
        }
        _ => {}
    });
}
