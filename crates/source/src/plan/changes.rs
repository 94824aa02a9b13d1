//! Puts proved edits together as directives.

use offlens_model::Direction;

use crate::{
    directive::{Construct, Mapping},
    execution::trace::ItemKey,
    patch::{Change, NewDirective, Side},
    program::{Offload, Program, Statement, StatementKind},
    proof::edit::{Edit, EditKind, Stretch},
};

/// `enclosing` gives the construct that a statement stands directly in.
pub fn changes_for<'p>(
    program: &'p Program,
    edits: &[&Edit<'p>],
    enclosing: impl Fn(&Statement) -> Option<&'p Statement>,
) -> Vec<Change<'p>> {
    let mut regions: Vec<(&Edit, &Stretch, &Option<String>, Vec<_>)> = Vec::new();
    for edit in edits {
        let EditKind::Keep { stretch, name, uploads, downloads } = &edit.kind else { continue };
        let item = (Mapping { uploads: *uploads, downloads: *downloads, ..Mapping::default() }, name.text.clone());
        let is_same = |(other, known, guard, _): &&mut (&Edit, &Stretch, &Option<String>, _)| {
            **guard == name.guard && other.model == edit.model && std::ptr::eq(known.statements, stretch.statements)
        };
        match regions.iter_mut().find(is_same) {
            Some((_, _, _, items)) => items.push(item),
            None => regions.push((edit, stretch, &name.guard, vec![item])),
        }
    }
    regions.sort_by_key(|(_, stretch, _, _)| std::cmp::Reverse(stretch.statements.len()));
    let (mut changes, mut exits) = (Vec::new(), Vec::new());
    for (edit, stretch, guard, mut items) in regions {
        items.sort_by_key(|(mapping, _)| (!mapping.uploads, !mapping.downloads));
        let insert = |beside, side, directive| Change::Insert {
            model: edit.model,
            beside,
            side,
            is_inside_region: false,
            directive,
            condition: None,
        };
        let (first, last) = (stretch.first(), stretch.last());
        match (&stretch.exits, enclosing(first).and_then(|around| region_of_just(around, stretch, edit))) {
            (None, Some(offload)) if guard.is_none() => {
                changes.extend(items.into_iter().map(|(mapping, item)| Change::AddItem { offload, mapping, item }))
            }
            (None, _) => {
                changes.push(Change::Region { model: edit.model, first, last, items, condition: guard.clone() })
            }
            (Some(jumps), _) => {
                let one_way = |keep: fn(Mapping) -> Mapping| {
                    items.iter().map(|(mapping, item)| (keep(*mapping), item.clone())).collect::<Vec<_>>()
                };
                changes.push(insert(
                    first,
                    Side::Before,
                    NewDirective::EnterData(one_way(|mapping| Mapping { downloads: false, ..mapping })),
                ));
                let exit = NewDirective::ExitData(one_way(|mapping| Mapping { uploads: false, ..mapping }));
                let places = jumps.iter().map(|&jump| (jump, Side::Before)).chain([(last, Side::After)]);
                exits.splice(0..0, places.map(|(beside, side)| insert(beside, side, exit.clone())));
            }
        }
    }
    for direction in [Direction::ToHost, Direction::ToDevice] {
        edits.iter().for_each(|edit| add_update(&mut changes, edit, direction));
    }
    changes.append(&mut exits);
    edits.iter().for_each(|edit| add_narrowing(program, &mut changes, edit));
    changes
}

/// A plain data region whose whole body is the stretch, so that it can take the new items.
fn region_of_just<'p>(around: &'p Statement, stretch: &Stretch, edit: &Edit) -> Option<&'p Offload> {
    let StatementKind::Offload(offload) = &around.kind else { return None };
    let is_plain = offload.construct == Construct::DataRegion
        && offload.condition.is_none()
        && offload.directive.is_editable
        && offload.directive.model == edit.model
        && offload.directive.unsupported_clause().is_none()
        && !offload.directive.is_asynchronous();
    // Within one directive, compilers map the members of a record together.
    let has_members = offload.directive.items().any(|(_, item)| item.text.contains(['.', '%', '>']));
    (is_plain && !has_members && std::ptr::eq(&offload.body[..], stretch.statements)).then_some(offload)
}

fn add_update<'p>(changes: &mut Vec<Change<'p>>, edit: &Edit<'p>, wanted: Direction) {
    let EditKind::Update { beside, side, direction, name, .. } = &edit.kind else { return };
    if *direction != wanted {
        return;
    }
    let array = |text: &str| text.split(['[', '(']).next().map(str::to_owned);
    for change in changes.iter_mut() {
        let Change::Insert { model, beside: other, side: other_side, directive, condition, .. } = change else {
            continue;
        };
        let ((NewDirective::Upload(items), Direction::ToDevice) | (NewDirective::Download(items), Direction::ToHost)) =
            (directive, wanted)
        else {
            continue;
        };
        // Compilers refuse two sections of one array in a directive.
        if (*model, other.id, *other_side, &*condition) == (edit.model, beside.id, *side, &name.guard)
            && items.iter().all(|item| array(item) != array(&name.text))
        {
            items.push(name.text.clone());
            return;
        }
    }
    let items = vec![name.text.clone()];
    let directive =
        if wanted == Direction::ToDevice { NewDirective::Upload(items) } else { NewDirective::Download(items) };
    changes.push(Change::Insert {
        model: edit.model,
        beside,
        side: *side,
        is_inside_region: true,
        directive,
        condition: name.guard.clone(),
    });
}

fn add_narrowing<'p>(program: &Program, changes: &mut Vec<Change<'p>>, edit: &Edit<'p>) {
    let &EditKind::Narrow { statement, offload, item, mapping } = &edit.kind else { return };
    if let ItemKey::Written(item) = item {
        changes.push(Change::RemoveItem { statement, offload, item });
    }
    if offload.construct != Construct::Update {
        changes.push(Change::AddItem { offload, mapping, item: item.text(program, offload).into() });
    }
}
