//! Runs kernels and data directives.

use offlens_model::{
    ProgrammingModel,
    program::{ObstacleKind, Remark, RemarkKind},
};
use rustc_hash::FxHashSet;

use super::{
    Machine,
    accesses::Size,
    memory::{CellId, CellRole, Forget, ObjectId, Origin, PathId},
    places::plain_type,
    trace::{Effect, ItemKey, MappedItem, NodeKind, Reach, Reference, Transfer},
    values::{Element, Pointer, Position, Value},
};
use crate::{
    directive::{Construct, ItemRole, Mapping},
    program::{
        Block, Expr, Item, Offload, Place, Statement, StatementKind, Storage, Type, VariableId,
        visit::{Part, visit_block},
    },
};

impl<'p> Machine<'p> {
    pub(super) fn run_offload(&mut self, statement: &'p Statement, offload: &'p Offload) {
        offload.operands.iter().chain(&offload.condition).for_each(|operand| drop(self.evaluate(operand)));
        let mark = self.mark();
        match (offload.construct, &offload.condition) {
            (_, None) => self.run_construct(statement, offload),
            // With a false condition a kernel runs on the CPU, and an update does nothing.
            (Construct::Kernel | Construct::Update, Some(_)) => self.branch(None, 2, &mut |machine, arm| match arm {
                0 => machine.run_construct(statement, offload),
                _ => machine.run_kernel_body(&offload.body, false),
            }),
            (_, Some(_)) => {
                self.run_construct(statement, offload);
                self.obstruct_items(offload, mark, &ObstacleKind::Unsupported("if".into()));
            }
        }
        if offload.directive.is_asynchronous() || self.is_in_host_threads {
            self.obstruct_items(offload, mark, &ObstacleKind::Asynchronous);
        }
        if self.is_in_host_threads && offload.construct == Construct::Kernel {
            self.remark_on(offload, RemarkKind::LaunchedByThreads);
        }
        if let Some(clause) = offload.directive.unsupported_clause() {
            self.obstruct_items(offload, mark, &ObstacleKind::Unsupported(clause.into()));
        }
    }

    fn remark_on(&mut self, offload: &Offload, kind: RemarkKind) {
        let remark = Remark { at: offload.directive.span.location(), routine: None, kind };
        if self.notes.remarked_directives.insert(remark.at) {
            self.notes.remarks.push(remark);
        }
    }

    fn obstruct_items(&mut self, offload: &Offload, mark: super::Mark, kind: &ObstacleKind) {
        if offload.construct == Construct::Kernel {
            return self.obstruct_all_since(mark, kind);
        }
        for node in &self.trace.nodes[mark.nodes..] {
            if let NodeKind::Enter(transfer) | NodeKind::Exit(transfer) | NodeKind::Update(transfer) = &node.kind
                && std::ptr::eq(transfer.offload, offload)
            {
                let objects = transfer.items.iter().flat_map(|item| item.reference.objects());
                objects.for_each(|object| self.memory.obstruct(object, kind.clone(), self.at));
            }
        }
    }

    fn run_construct(&mut self, statement: &'p Statement, offload: &'p Offload) {
        let mut items = Vec::new();
        for (index, item) in offload.items.iter().enumerate() {
            items.extend(self.written_item(statement, offload, index, item));
        }
        if offload.construct == Construct::Kernel {
            self.add_implicit_items(offload, &mut items);
            self.read_loop_bounds(&offload.body);
        }
        let transfer = || Box::new(Transfer { statement, offload, items: items.clone() });
        match offload.construct {
            Construct::Kernel => {
                self.emit(NodeKind::Enter(transfer()));
                self.run_kernel_body(&offload.body, true);
                self.emit(NodeKind::Exit(transfer()));
            }
            Construct::DataRegion => {
                self.emit(NodeKind::Enter(transfer()));
                self.run_block(&offload.body);
                self.emit(NodeKind::Exit(transfer()));
            }
            Construct::EnterData => self.emit(NodeKind::Enter(transfer())),
            Construct::ExitData => self.emit(NodeKind::Exit(transfer())),
            Construct::Update => self.emit(NodeKind::Update(transfer())),
            Construct::HostData => self.run_block(&offload.body),
        }
        if offload.construct != Construct::Kernel && self.is_reachable {
            self.forget_downloaded_values(offload);
        }
    }

    /// Whether the CPU sees what a kernel stores in a scalar depends on the clauses, so it may see either value.
    fn run_kernel_body(&mut self, body: &'p Block, is_on_device: bool) {
        let (mark, start, before) = (self.mark(), self.symbols.now(), self.store.clone());
        let was_on_device = std::mem::replace(&mut self.is_on_device, is_on_device);
        self.run_block(body);
        self.flatten_kernel(mark, start);
        self.is_on_device = was_on_device;
        self.join_store(before);
    }

    fn written_item(
        &mut self,
        statement: &'p Statement,
        offload: &'p Offload,
        index: usize,
        item: &'p Item,
    ) -> Option<MappedItem<'p>> {
        let clause = &offload.directive.clauses[item.clause];
        let unsupported = ObstacleKind::Unsupported(clause.name.clone());
        let Some(place) = &item.place else {
            let argument = &clause.arguments[item.argument];
            let cause = ObstacleKind::UnreadableCode(format!("`{}` in a directive", argument.text));
            match self.program.variable_called(argument.base_name(), statement) {
                Some(variable) => self.obstruct_variable(variable, &cause),
                None if matches!(item.role, ItemRole::Private | ItemRole::FirstPrivate | ItemRole::Reduction) => {}
                None => self.emit_outside(Reach::Everything, Effect::Anything, cause),
            }
            return None;
        };
        let mapping = match item.role {
            ItemRole::Map(mapping) => mapping,
            ItemRole::Upload => Mapping { uploads: true, ..Mapping::default() },
            ItemRole::Download => Mapping { downloads: true, ..Mapping::default() },
            ItemRole::Private | ItemRole::FirstPrivate | ItemRole::Reduction => {
                self.locate(place).objects().for_each(|object| self.obstruct_traced(object, &unsupported));
                return None;
            }
            ItemRole::Other => {
                let named: Vec<ObjectId> = self.locate(place).objects().collect();
                self.memory
                    .reachable_from(named)
                    .into_iter()
                    .for_each(|object| self.obstruct_traced(object, &unsupported));
                return None;
            }
        };
        let (address, size) = self.span_of_item(place);
        let ty = plain_type(self.program, place);
        if offload.construct != Construct::Kernel {
            self.has_mapped_integers |= matches!(ty, Type::Integer { .. } | Type::Record(_))
                && matches!(place, Place::Variable(_) | Place::Field(..));
            let now = self.symbols.now();
            for object in address.objects() {
                self.memory[object].mapped_since.get_or_insert(now);
            }
        }
        // Compilers differ on whether a bare pointer stands for itself or for what it points to.
        if matches!(ty, Type::Pointer(_) | Type::Vector(_) | Type::Unknown(_))
            && !matches!(place, Place::Slice { .. })
            && address.shape.is_none()
        {
            let cell = super::cells::CellType::Pointer(ty);
            self.load(&address, cell)
                .into_pointer()
                .objects()
                .for_each(|object| self.obstruct_traced(object, &unsupported));
        }
        let reference = self.mapped_reference(&address, &size, offload, mapping);
        if reference.targets.is_empty() && address.may_be_unknown && (mapping.uploads || mapping.downloads) {
            self.remark_on(offload, RemarkKind::UnknownArray(clause.arguments[item.argument].text.trim().into()));
        }
        let member = self.member_pointer_of(place);
        (!reference.targets.is_empty()).then_some(MappedItem {
            key: ItemKey::Written(index),
            place,
            reference,
            mapping,
            member,
        })
    }

    fn span_of_item(&mut self, place: &'p Place) -> (std::rc::Rc<Pointer>, Size) {
        let address = self.locate(place);
        let element = match plain_type(self.program, place) {
            Type::Shaped { element, .. } => self.size_of(element),
            other => self.size_of(other),
        };
        let bytes = match place {
            Place::Slice { length: Some(length), .. } => self.integer(length).times(&element),
            Place::Slice { pointer, start, .. } => match &**pointer {
                Expr::Address(array) => {
                    let (all, start) = (self.size_of(plain_type(self.program, array)), self.integer(start));
                    start.times(&element).and_then(|skipped| all.minus(&skipped))
                }
                _ => None,
            },
            _ => Some(element),
        };
        (address, bytes.map_or(Size::Unknown, Size::Bytes))
    }

    /// What a directive's item means. A target has a section only if exactly that is meant, and is one piece of memory.
    pub fn reference_of_item(&mut self, place: &'p Place) -> Reference {
        let (address, size) = self.span_of_item(place);
        self.exact_reference(&address, &size)
    }

    fn exact_reference(&mut self, address: &Pointer, size: &Size) -> Reference {
        let (mut reference, is_exact) = self.reference(address, size);
        let has_gaps = address.targets.iter().any(|target| {
            matches!(&target.position, Position::Exactly { ranges, .. } if !self.is_contiguous(target.object, ranges))
        });
        if !is_exact || has_gaps {
            reference.targets.iter_mut().for_each(|(_, section)| *section = None);
        }
        reference
    }

    fn mapped_reference(&mut self, address: &Pointer, size: &Size, offload: &Offload, mapping: Mapping) -> Reference {
        if address.may_be_unknown {
            self.emit_outside(Reach::Exposed, Effect::Anything, ObstacleKind::AmbiguousPointer);
        }
        let reference = self.exact_reference(address, size);
        let is_fortran = self.program[self.at.file].syntax.is_fortran();
        for target in &address.targets {
            if target.path != PathId::EMPTY {
                self.obstruct_traced(target.object, &ObstacleKind::PartOfStructure);
            } else if reference.section_of(target.object).is_none() && offload.construct != Construct::Update {
                self.obstruct_traced(target.object, &ObstacleKind::SectionsDiffer);
            }
            // Mapping a Fortran record may map its allocatable members with it.
            if is_fortran
                && self.memory[target.object].is_traced
                && target.path == PathId::EMPTY
                && !mapping.must_be_present
            {
                let members = self.memory.reachable_from(self.memory[target.object].pointees.clone());
                members.into_iter().for_each(|member| self.obstruct_traced(member, &ObstacleKind::PartOfStructure));
            }
        }
        reference
    }

    /// The cell of the pointer or the Fortran descriptor through which an item is found, unless it has none.
    pub fn pointer_cell_of(&mut self, place: &'p Place) -> Option<CellId> {
        let holder = match place {
            Place::Slice { pointer, .. } | Place::Element { pointer, .. } => match &**pointer {
                Expr::Load(holder) | Expr::Data(holder) => holder,
                _ => return None,
            },
            Place::Subscripted(array, _) => return self.pointer_cell_of(array),
            _ if matches!(plain_type(self.program, place), Type::Shaped { storage, .. } if *storage != Storage::Own) => {
                place
            }
            _ => return None,
        };
        let address = self.address(holder);
        let target = address.targets.first()?;
        let role =
            if let Element::Nth(index) = target.element { CellRole::Element(index) } else { CellRole::LaterElements };
        Some(self.memory.cell(target.object, target.path, role))
    }

    pub fn member_pointer_of(&mut self, place: &'p Place) -> Option<CellId> {
        self.pointer_cell_of(place).filter(|&cell| self.memory[self.memory[cell].object].is_traced)
    }

    /// Arrays and records that a kernel names and its clauses do not are copied both ways.
    fn add_implicit_items(&mut self, offload: &'p Offload, items: &mut Vec<MappedItem<'p>>) {
        let mut skipped: FxHashSet<VariableId> =
            offload.items.iter().filter_map(|item| item.place.as_ref()?.first_variable()).collect();
        let mut named = Vec::new();
        visit_block(&offload.body, &mut |part| match part {
            Part::Statement(Statement { kind: StatementKind::Declare { variable, .. }, .. }) => {
                skipped.insert(*variable);
            }
            // OpenMP maps an array that only an inner construct makes private, and OpenACC does not.
            Part::Statement(statement @ Statement { kind: StatementKind::Directed { directive, .. }, .. })
                if directive.model == ProgrammingModel::OpenAcc =>
            {
                let private = directive.items().filter(|(role, _)| *role == ItemRole::Private);
                skipped
                    .extend(private.filter_map(|(_, item)| self.program.variable_called(item.base_name(), statement)));
            }
            Part::Place(place @ Place::Variable(variable)) => named.push((*variable, place)),
            _ => {}
        });
        for (variable, place) in named {
            let is_mapped =
                matches!(plain_type(self.program, place), Type::Array { .. } | Type::Record(_) | Type::Shaped { .. });
            if !skipped.insert(variable) {
                continue;
            }
            if !is_mapped {
                self.capture_scalar(variable, place);
                continue;
            }
            let is_constant = self.program[variable].is_constant;
            if is_constant && self.program[self.at.file].syntax.is_fortran() {
                self.obstruct_variable(variable, &ObstacleKind::Unsupported("parameter".into()));
                continue;
            }
            let mapping = match offload.directive.has_default_present() {
                true => Mapping { must_be_present: true, ..Mapping::default() },
                false => Mapping { uploads: true, downloads: !is_constant, ..Mapping::default() },
            };
            let (address, size) = self.span_of_item(place);
            let reference = self.mapped_reference(&address, &size, offload, mapping);
            if !reference.targets.is_empty() {
                items.push(MappedItem { key: ItemKey::Implicit(variable), place, reference, mapping, member: None });
            }
        }
    }

    /// A scalar that stands for a part of an array or a record is read by the CPU, and the kernel gets a copy of its own.
    fn capture_scalar(&mut self, variable: VariableId, place: &'p Place) {
        if !matches!(&self.program[variable].ty, Type::Reference(ty) if matches!(**ty, Type::Integer { .. } | Type::Number { .. }))
        {
            return;
        }
        for object in self.address(place).objects() {
            self.obstruct_traced(object, &ObstacleKind::Unsupported(self.program[variable].name.clone()));
        }
    }

    /// The CPU may evaluate the bounds of a kernel's outer loops, to choose the number of threads.
    fn read_loop_bounds(&mut self, body: &'p Block) {
        for statement in body {
            match &statement.kind {
                StatementKind::Directed { body, .. } | StatementKind::Block(body) => self.read_loop_bounds(body),
                StatementKind::Loop(repeated) => {
                    let bounds = repeated.counter.iter().flat_map(|counter| [&counter.first, &counter.last]);
                    bounds.filter(|bound| !bound.has_effects()).for_each(|bound| drop(self.evaluate(bound)));
                }
                _ => {}
            }
        }
    }

    /// An integer or a record that has changed since it was mapped may get an older value back.
    fn forget_downloaded_values(&mut self, offload: &'p Offload) {
        for item in &offload.items {
            let downloads = matches!(item.role, ItemRole::Download | ItemRole::Map(Mapping { downloads: true, .. }));
            let Some(place) = item.place.as_ref().filter(|_| downloads) else { continue };
            let mark = self.mark();
            for object in self.locate(place).objects() {
                if self.memory[object].mapped_since.is_none_or(|since| self.memory[object].last_written > since) {
                    self.forget(object, Forget::Integers);
                }
            }
            self.rewind(mark);
        }
    }

    /// Also what the variable leads to at this moment.
    pub(super) fn obstruct_variable(&mut self, variable: VariableId, kind: &ObstacleKind) {
        let object = self.object_of(variable);
        let mut objects = vec![object];
        match self.memory.find_cell(object, PathId::EMPTY, CellRole::Element(0)).and_then(|cell| self.store.get(cell)) {
            Some(entry)
                if matches!(self.memory[object].origin, Origin::Variable(_))
                    && matches!(entry.value, Value::Pointer(_)) =>
            {
                let pointees = entry.value.clone().into_pointer();
                objects.extend(self.memory.reachable_from(pointees.objects()));
            }
            _ => objects = self.memory.reachable_from(objects),
        }
        objects.into_iter().for_each(|object| self.obstruct_traced(object, kind));
    }

    fn obstruct_traced(&mut self, object: ObjectId, kind: &ObstacleKind) {
        if self.memory[object].is_traced {
            self.memory.obstruct(object, kind.clone(), self.at);
        }
    }
}
