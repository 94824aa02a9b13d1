use offlens_model::{
    units::{factor, percent},
    *,
};

use crate::{
    cpu::LoopTable,
    rules::{
        Case, LooksAt, Page, Rule,
        support::{
            loops::{about_loops, full_gain, loops_where, name, vector_saving},
            warning_if,
            words::{self, several},
        },
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("narrow-vectors"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "Loops are vectorised, but use half of the processor's vector width or less.",
    why: "By default, compilers build for the oldest x86-64 processors, with 128-bit vectors. When no loop goes \
          wider, the target flag is the likely cause, and it costs nothing to try.",
    ignore_when: "The loops have only a few iterations, or wait for memory. Compilers also prefer 256 bits on some \
                  512-bit processors on purpose.",
    fortran: ["gfortran -O3 solver.f90", "gfortran -O3 -march=native solver.f90"],
    c: ["icx -O3 solver.c", "icx -O3 -xHost -qopt-zmm-usage=high solver.c"],
};

/// Less vectorised than this, a loop is for `unvectorized-loop`.
pub const VECTORISED: f64 = 0.3;
const NARROW: f64 = 0.52;

pub fn check(case: &mut Case) {
    let Some(table) = LoopTable::new(case.cx.run.loops) else { return };
    let width = |row: &CpuLoop| row.vector_width_used.filter(|&width| width > 0.0);
    let covered = |passes: &dyn Fn(&CpuLoop) -> bool| {
        table.loops.iter().filter(|row| passes(row)).map(|row| row.coverage).sum::<f64>()
    };
    let narrow = |row: &CpuLoop| width(row).is_some_and(|width| width <= NARROW);
    let fully = |row: &CpuLoop| row.vectorized >= Some(0.9) && narrow(row);
    if covered(&fully) < 0.03 {
        return;
    }
    let everywhere = covered(&|row| width(row) > Some(NARROW)) < 0.02 * table.coverage;
    let wanted =
        |row: &CpuLoop| if everywhere { row.vectorized >= Some(VECTORISED) && narrow(row) } else { fully(row) };
    let found = loops_where(table.loops, &wanted, full_gain);
    let widest = table
        .loops
        .iter()
        .filter(|row| row.coverage >= 0.01 && wanted(row))
        .filter_map(width)
        .reduce(f64::max)
        .unwrap_or(NARROW);
    let named: Vec<Prose> = found.iter().map(|&at| name(&table.loops[at])).collect();
    let bound = table.speedup(|row| row.speedup_fully_vectorized).map_or_else(String::new, |bound| {
        format!(
            "With every loop at full width, the sampled time would gain at most {}. That assumes data in cache and \
             long loops.",
            factor(bound)
        )
    });
    let saving = vector_saving(case, &table, &found);
    let finding = Finding {
        severity: warning_if(widest < 0.4 || everywhere && saving.is_some()),
        title: if everywhere {
            format!("Vectors are narrow everywhere: no hot loop uses more than {} of the width", percent(widest))
        } else {
            format!(
                "{} at most {} of the vector width",
                several(found.len(), "vectorised loop uses", "vectorised loops use"),
                percent(widest)
            )
        },
        detail: vec![
            format!(
                "Loops with {} of the time are wholly vectorised and still narrow. The most to gain is in {}.",
                percent(covered(&fully)),
                words::list(&named)
            ),
            bound,
        ],
        condition: Some("If the loops are long enough for wider vectors, and do not wait for memory.".into()),
        advice: if everywhere {
            "Check the target flag first: build with `-march=native` (GCC, Clang) or `-xHost` (Intel), and add \
             `-mprefer-vector-width=512` or `-qopt-zmm-usage=high` on a 512-bit processor."
                .into()
        } else {
            "Other loops do use the full width, so look at these: short trip counts, mixed precisions, or a file or \
             library built with other flags."
                .into()
        },
        saving,
        ..about_loops(table.loops, &found)
    };
    case.add(finding, covered(&wanted));
}
