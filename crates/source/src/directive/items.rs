//! What each clause does to the variables in it, and the statement that a directive becomes.

use offlens_model::ProgrammingModel;

use super::{Argument, Clause, Construct, Directive, ItemRole, Mapping};
use crate::program::{Block, Expr, Item, Offload, Place, StatementKind};

/// How a front end lowers the text in a clause.
pub trait ClauseLowering {
    /// A variable or a section. `None` if it cannot be lowered.
    fn item(&mut self, argument: &Argument) -> Option<Place>;
    /// [`Expr::Unreadable`] if it cannot be lowered.
    fn expression(&mut self, argument: &Argument) -> Expr;
}

/// Makes an [`Offload`] of a directive that has a construct, and a [`StatementKind::Directed`] of any other.
pub fn lower(directive: Directive, body: Block, lowering: &mut dyn ClauseLowering) -> StatementKind {
    let Some(construct) = directive.construct() else {
        return StatementKind::Directed { directive: Box::new(directive), body };
    };
    let (mut items, mut condition, mut operands) = (Vec::new(), None, Vec::new());
    for (clause_index, clause) in directive.clauses.iter().enumerate() {
        if let Some(role) = directive.role_of(clause) {
            for (index, argument) in clause.arguments.iter().enumerate() {
                items.push(Item { place: lowering.item(argument), role, clause: clause_index, argument: index });
            }
        } else if is_condition(clause) && condition.is_none() {
            condition = clause.arguments.first().map(|argument| lowering.expression(argument));
        } else {
            operands.extend(clause.operands().map(|argument| lowering.expression(argument)));
        }
    }
    StatementKind::Offload(Box::new(Offload { construct, directive, items, condition, operands, body }))
}

/// `if(parallel: c)` decides about threads, and not about the GPU.
fn is_condition(clause: &Clause) -> bool {
    clause.name == "if" && clause.modifiers.first().is_none_or(|modifier| modifier.starts_with("target"))
}

impl Clause {
    /// The arguments that are evaluated when the directive runs. Items and constants are not among them.
    #[rustfmt::skip]
    pub fn operands(&self) -> impl Iterator<Item = &Argument> {
        let skipped = match self.name.as_str() {
            "async" | "device" | "device_num" | "filter" | "final" | "gang" | "grainsize" | "if" | "message" | "nocontext"
            | "novariants" | "nowait" | "num_gangs" | "num_tasks" | "num_teams" | "num_threads" | "num_workers"
            | "ompx_dyn_cgroup_mem" | "priority" | "self" | "thread_limit" | "vector" | "vector_length" | "wait"
            | "worker" => 0,
            "schedule" | "dist_schedule" => 1,
            _ => self.arguments.len(),
        };
        self.arguments.iter().skip(skipped).filter(|argument| argument.text != "*")
    }
}

impl Directive {
    /// Every variable or section in a clause, with its role.
    pub fn items(&self) -> impl Iterator<Item = (ItemRole, &Argument)> {
        let lists = self.clauses.iter().filter_map(|clause| Some((self.role_of(clause)?, clause)));
        lists.flat_map(|(role, clause)| clause.arguments.iter().map(move |argument| (role, argument)))
    }

    /// `None` for a clause that lists no data.
    pub fn role_of(&self, clause: &Clause) -> Option<ItemRole> {
        let unless_modified = |role, harmless: &[&str]| {
            let is_known = clause.modifiers.iter().all(|modifier| harmless.contains(&modifier.as_str()));
            Some(if is_known { role } else { ItemRole::Other })
        };
        let is_openmp = self.model == ProgrammingModel::OpenMp;
        let is_update = self.words.last().is_some_and(|word| word == "update");
        match clause.name.as_str() {
            "private" => unless_modified(ItemRole::Private, &[]),
            "firstprivate" => unless_modified(ItemRole::FirstPrivate, &[]),
            "lastprivate" => unless_modified(ItemRole::Reduction, &["conditional"]),
            "reduction" => Some(ItemRole::Reduction),
            "linear" if clause.modifiers.iter().all(|step| step.parse::<i64>().is_ok()) => Some(ItemRole::Reduction),
            "map" => Some(self.openmp_mapping(clause).map_or(ItemRole::Other, ItemRole::Map)),
            "to" if is_update => unless_modified(ItemRole::Upload, &["present"]),
            "from" if is_update => unless_modified(ItemRole::Download, &["present"]),
            "device" if is_update && !is_openmp => unless_modified(ItemRole::Upload, &[]),
            "self" | "host" if is_update => unless_modified(ItemRole::Download, &[]),
            "to" | "from" | "host" | "linear" | "depend" | "affinity" | "in_reduction" | "task_reduction"
            | "induction" | "copyprivate" | "use_device" | "use_device_ptr" | "use_device_addr" | "is_device_ptr"
            | "has_device_addr" | "deviceptr" | "attach" | "detach" | "no_create" | "device_resident" | "link" => {
                Some(ItemRole::Other)
            }
            "copyin" if is_openmp => Some(ItemRole::Other),
            _ if is_openmp => None,
            name => {
                let mapping = self.openacc_mapping(openacc_clause_mapping(name)?, clause);
                Some(mapping.map_or(ItemRole::Other, ItemRole::Map))
            }
        }
    }

    fn openmp_mapping(&self, clause: &Clause) -> Option<Mapping> {
        let construct = self.construct()?;
        let mut mapping = Mapping::default();
        let mut directions = None;
        for modifier in &clause.modifiers {
            match modifier.as_str() {
                "always" => mapping.always = true,
                "present" => mapping.must_be_present = true,
                "close" => {}
                "delete" if construct == Construct::ExitData => mapping.finalizes = true,
                _ if directions.is_some() => return None,
                "to" => directions = Some((true, false)),
                "from" => directions = Some((false, true)),
                "tofrom" => directions = Some((true, true)),
                "alloc" | "release" | "storage" => directions = Some((false, false)),
                _ => return None,
            }
        }
        let (uploads, downloads) = directions.unwrap_or((true, !mapping.finalizes));
        mapping.uploads = uploads && construct != Construct::ExitData;
        mapping.downloads = downloads && construct != Construct::EnterData;
        (construct != Construct::Update).then_some(mapping)
    }

    fn openacc_mapping(&self, mut mapping: Mapping, clause: &Clause) -> Option<Mapping> {
        for modifier in &clause.modifiers {
            match modifier.as_str() {
                "readonly" => {}
                "zero" => mapping.zeroes = true,
                "always" => mapping.always = true,
                _ => return None,
            }
        }
        mapping.finalizes = self.has_clause("finalize");
        let is_allowed = match self.construct()? {
            Construct::Kernel | Construct::DataRegion => clause.name != "delete",
            Construct::EnterData => !mapping.downloads && !mapping.must_be_present && clause.name != "delete",
            Construct::ExitData => clause.name == "delete" || (mapping.downloads && !mapping.uploads),
            Construct::Update | Construct::HostData => false,
        };
        is_allowed.then_some(mapping)
    }
}

/// Since OpenACC 2.5, `pcopy` and `present_or_copy` mean `copy`.
fn openacc_clause_mapping(name: &str) -> Option<Mapping> {
    let nothing = Mapping::default();
    if name == "present" {
        return Some(Mapping { must_be_present: true, ..nothing });
    }
    match name.strip_prefix("present_or_").or(name.strip_prefix('p')).unwrap_or(name) {
        "copy" => Some(Mapping { uploads: true, downloads: true, ..nothing }),
        "copyin" => Some(Mapping { uploads: true, ..nothing }),
        "copyout" => Some(Mapping { downloads: true, ..nothing }),
        "create" | "delete" => Some(nothing),
        _ => None,
    }
}
