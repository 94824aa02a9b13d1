//! Makes a program that shows a fault as small as it can be.
//!
//! A round first tries every cut alone, all in one build. It then tries the first two that keep the fault together, the
//! first three, and so on, and takes the longest such list that still keeps it.

use super::program::{Block, Program, Statement};

/// Statements are counted in the order of the text.
#[derive(Clone, Copy, PartialEq)]
enum Cut {
    Remove(usize),
    /// Leaves only the body of a branch or of a region.
    Unwrap(usize),
}

/// `have_fault` says of each program whether it still shows the fault.
pub fn shrink(mut program: Program, have_fault: impl Fn(&[Program]) -> Vec<bool>) -> Program {
    loop {
        let mut cuts = Vec::new();
        cut(&program, &[], &mut cuts);
        let alone: Vec<_> = cuts.chunks(1).collect();
        let keep_fault = have_fault(&variants(&program, &alone));
        let harmless: Vec<_> = cuts.iter().zip(keep_fault).filter(|(_, keeps)| *keeps).map(|(cut, _)| *cut).collect();

        let together: Vec<_> = (1..=harmless.len()).map(|count| &harmless[..count]).collect();
        let mut candidates = variants(&program, &together);
        let Some(best) = have_fault(&candidates).iter().rposition(|keeps| *keeps) else { return program };
        program = Program { number: program.number, ..candidates.swap_remove(best) };
    }
}

fn variants(program: &Program, lists: &[&[Cut]]) -> Vec<Program> {
    // They need names of their own. The number's remainders by 2 and 3 choose how clauses are written, so they are kept.
    let variant = |(index, cuts): (u64, &&[Cut])| Program {
        number: program.number + 6 * index,
        ..cut(program, cuts, &mut Vec::new())
    };
    (0..).zip(lists).map(variant).collect()
}

/// Makes the cuts, and lists all that are `possible` in the program as it was.
fn cut(program: &Program, cuts: &[Cut], possible: &mut Vec<Cut>) -> Program {
    let mut program = program.clone();
    for block in program.routines.iter_mut().map(|routine| &mut routine.body).chain([&mut program.main]) {
        cut_block(block, cuts, possible);
    }
    program
}

fn cut_block(block: &mut Block, cuts: &[Cut], possible: &mut Vec<Cut>) {
    for mut statement in std::mem::take(block) {
        let position = possible.len();
        possible.push(Cut::Remove(position));
        let mut inside = Vec::new();
        match &mut statement {
            Statement::If { then, otherwise, .. } => {
                possible.push(Cut::Unwrap(position));
                cut_block(then, cuts, possible);
                cut_block(otherwise, cuts, possible);
                inside = then.clone();
            }
            Statement::Region { body, .. } => {
                possible.push(Cut::Unwrap(position));
                cut_block(body, cuts, possible);
                inside = body.clone();
            }
            Statement::Loop { body, .. } => cut_block(body, cuts, possible),
            _ => {}
        }
        if cuts.contains(&Cut::Remove(position)) {
            continue;
        }
        if cuts.contains(&Cut::Unwrap(position)) { block.extend(inside) } else { block.push(statement) }
    }
}
