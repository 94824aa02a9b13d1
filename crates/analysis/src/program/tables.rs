//! The view of the source's copies: what each step costs, and each copy with what the patch does to it.

use offlens_model::{
    Activity, Caveat, Cell, Column, Report, SizeSymbol, Subject, Table, Unit, code,
    program::{ArrayFacts, ArrayVerdict, CopyGroup, Frequency, SourceCopy},
};

use super::{
    ProgramContext,
    formula::{self, Sizes},
    pricing::compare_copies,
    steps::StepCost,
    trace::TracedProgram,
};
use crate::{
    rules::{
        program::wording::how_often,
        shared::lists::distinct,
        wording::phrases::{capitalized, list},
    },
    views::builders::{TableBuilder, cells, direction_label},
};

pub fn add(program: &ProgramContext, report: &mut Report) {
    let (facts, given) = (program.facts, &program.analysis.options.sizes);
    let processes = program.analysis.run.accounts();
    let busiest = processes.max_by_key(|process| process.transfers.len());
    let traced = busiest.map(|process| (process, TracedProgram::of(process, facts, &program.matcher)));
    let (mut steps, mut copies) = (steps_table(), copies_table());
    let mut symbols: Vec<&str> = program.hot_loops.symbols().collect();
    for (index, group) in facts.groups.iter().enumerate() {
        // What a trace shows goes before what was typed, so that the table agrees with the savings.
        let learnt = traced.as_ref().map(|(process, traced)| traced.sizes(facts, index, process)).unwrap_or_default();
        let all_copies = group.arrays.iter().flat_map(|array| array.copies.iter().chain(&array.copies_after));
        for copy in all_copies {
            symbols.extend(copy.bytes.iter().flat_map(formula::symbols).filter(|symbol| !learnt.has_learnt(symbol)));
            if let Frequency::EveryNthStep(period) = &copy.frequency
                && program.traced_groups.contains(&index)
                && learnt.period(&copy.frequency).is_none()
            {
                symbols.push(period);
            }
        }
        let sizes = learnt.completed_by(given);
        add_step(&mut steps, program, group, &sizes);
        for array in &group.arrays {
            add_copies(&mut copies, program, group, array, &sizes);
        }
    }
    let tables = [steps.finish(), copies.finish()];
    report.views.tables.extend(tables.into_iter().filter(|table: &Table| !table.rows.is_empty()));

    let sizes = Sizes::given(given);
    let symbol = |name: &str| SizeSymbol { name: name.into(), value: sizes.given_value(name) };
    report.size_symbols = distinct(symbols).into_iter().map(symbol).collect();
    let is_used = |name: &str| report.size_symbols.iter().any(|symbol| symbol.name.eq_ignore_ascii_case(name));
    let unused: Vec<_> = given.iter().filter(|size| !is_used(&size.name)).map(|size| code(&size.name)).collect();
    if !unused.is_empty() {
        let text = format!("No figure uses the size that was given for {}.", list(unused));
        report.caveats.push(Caveat { text, evidence: None });
    }
}

fn steps_table() -> TableBuilder {
    let columns = vec![
        Column::text("Loop or kernels"),
        Column::text("Formula for the bytes now").in_csv("Bytes now"),
        Column::text("Formula with the patch").in_csv("With the patch"),
        Column::figures("Size now", Unit::Bytes).derived(),
        Column::figures("Size with the patch", Unit::Bytes).in_csv("Size after").derived(),
        Column::figures("Time now", Unit::Seconds).estimated().with_bars(Activity::Unknown),
        Column::figures("Time with the patch", Unit::Seconds).in_csv("Time after").estimated(),
        Column::text("Patch"),
    ];
    TableBuilder::new("steps", "What the program copies in every step", columns)
}

fn add_step(table: &mut TableBuilder, program: &ProgramContext, group: &CopyGroup, sizes: &Sizes) {
    let cost = |copies: fn(&ArrayFacts) -> &Vec<SourceCopy>| {
        StepCost::of(group.arrays.iter().flat_map(copies), group, sizes, program.analysis)
    };
    let (before, after) = (cost(|array| &array.copies), cost(|array| &array.copies_after));
    let bytes = |cost: &StepCost| cells::number(cost.bytes.filter(|_| !cost.is_lower_bound));
    let seconds =
        |cost: &StepCost| cells::number(cost.seconds.filter(|_| !cost.is_lower_bound).map(|time| time.estimate));
    let patch = match (group.safe_edits.is_empty(), group.conditional_edits.is_empty()) {
        (true, true) => "None",
        (false, true) => "Safe",
        (true, false) => "Conditional",
        (false, false) => "Partly conditional",
    };
    let location = program.files.paths.location(group.at);
    let row = vec![
        cells::location(Some(&location)),
        symbolic_size(&before),
        symbolic_size(&after),
        bytes(&before),
        if before.bytes.is_some() { bytes(&after) } else { Cell::Unknown },
        seconds(&before),
        if before.bytes.is_some() { seconds(&after) } else { Cell::Unknown },
        cells::text(patch),
    ];
    table.add_row(row, vec![Subject::Site(location)], None);
}

fn symbolic_size(cost: &StepCost) -> Cell {
    let size = formula::write(&cost.formula);
    let size = match (cost.is_lower_bound, cost.formula.terms.is_empty()) {
        (true, true) => return Cell::Unknown,
        (false, true) if cost.has_occasional_copies => return cells::text("Only in some steps"),
        (true, false) => format!("at least {size}"),
        (false, _) => size,
    };
    Cell::Text(if cost.has_occasional_copies { format!("{size}, more in some steps") } else { size })
}

fn copies_table() -> TableBuilder {
    let columns = vec![
        Column::text("What is copied").in_csv("Item"),
        Column::text("Source line").in_csv("Line"),
        Column::text("Direction"),
        Column::text("How often"),
        Column::text("Formula for the bytes").in_csv("Bytes"),
        Column::figures("Size", Unit::Bytes).derived(),
        Column::figures("Time", Unit::Seconds).estimated(),
        Column::text("With the patch"),
    ];
    TableBuilder::new("copies", "The copies in the source", columns)
}

fn add_copies(
    table: &mut TableBuilder,
    program: &ProgramContext,
    group: &CopyGroup,
    array: &ArrayFacts,
    sizes: &Sizes,
) {
    let (stays, added) = compare_copies(array);
    let is_conditional = matches!(&array.verdict, ArrayVerdict::Curable { assumptions, .. } if !assumptions.is_empty());
    let (removed, new) =
        if is_conditional { ("Removed (conditional)", "Added (conditional)") } else { ("Removed", "Added") };
    let present = array.copies.iter().zip(stays).map(|(copy, stays)| (copy, if stays { "Stays" } else { removed }));
    for (copy, fate) in present.chain(added.into_iter().map(|copy| (copy, new))) {
        let location = program.files.paths.location(copy.at);
        let bytes = copy.bytes.as_ref().and_then(|formula| sizes.evaluate(formula));
        let seconds = bytes.map(|bytes| program.analysis.planned_copy_seconds(bytes, copy.direction).estimate);
        let row = vec![
            Cell::Text(if copy.is_implicit { format!("{} (implicit)", copy.item) } else { copy.item.clone() }),
            cells::location(Some(&location)),
            cells::text(direction_label(copy.direction)),
            cells::text(&capitalized(&how_often(&copy.frequency).replace('`', ""))),
            copy.bytes.as_ref().map_or(Cell::Unknown, |formula| Cell::Text(formula::write(formula))),
            cells::number(bytes),
            cells::number(seconds),
            cells::text(fate),
        ];
        let of_group = Subject::Site(program.files.paths.location(group.at));
        table.add_row(row, vec![Subject::Array(array.name.as_str().into()), Subject::Site(location), of_group], None);
    }
}
