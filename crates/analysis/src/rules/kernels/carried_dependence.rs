use offlens_model::*;

use crate::rules::{
    Case, LooksAt, Page, Rule,
    support::{
        compiler::{explain, obstacle, obstacles, schedules, variables},
        distinct, first_distinct, warning_if,
        words::{self, NAMED, agree, at, place, several},
    },
};

pub static RULE: Rule = Rule {
    id: RuleId::new("carried-dependence"),
    looks_at: LooksAt::TheRun,
    check: |context| Case::run(context, check),
    page: PAGE,
};

const PAGE: Page = Page {
    what: "The compiler found, or could not rule out, that one iteration of a loop depends on another.",
    why: "That loop stays sequential. Inside a kernel whose other loops are parallel this is often fine: a sum over \
          an inner index is the usual case. It matters when no loop is left to spread over blocks, and when a scalar \
          that the loop sets is read afterwards, since its value is then undefined.",
    ignore_when: "The other loops of the nest give the GPU some hundred thousand iterations or more.",
    fortran: [
        "\
do k = 1, n
  c(i, j) = c(i, j) + a(i, k) * b(k, j)
end do",
        "\
total = 0
!$acc loop reduction(+:total)
do k = 1, n
  total = total + a(i, k) * b(k, j)
end do
c(i, j) = c(i, j) + total",
    ],
    c: [
        "\
#pragma acc kernels
for (int i = 0; i < n; i++) y[index[i]] = x[i];",
        "\
// no index occurs twice
#pragma acc kernels loop independent
for (int i = 0; i < n; i++) y[index[i]] = x[i];",
    ],
};

pub fn check(case: &mut Case) {
    let (mut live_out, mut inside, mut outer, mut outside) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (remark, kernel) in obstacles(&case.cx.run) {
        let overruled = |kernel: &CompiledKernel| {
            kernel.loops.iter().any(|own| own.line == remark.location.line && (own.across_blocks || own.across_threads))
        };
        match kernel {
            Some(kernel) if kernel.serial => {}
            _ if obstacle(remark) == Some(Obstacle::LiveOut) && !remark.other_lines.is_empty() => live_out.push(remark),
            Some(kernel) if overruled(kernel) => {}
            Some(kernel) if blocks_the_outer_loop(remark, kernel) => outer.push((remark, kernel)),
            Some(kernel) => inside.push((remark, kernel)),
            None => outside.push(remark),
        }
    }
    if !live_out.is_empty() {
        case.add(read_afterwards(&live_out), 0.0);
    }
    if !outside.is_empty() {
        // A routine with schedules but no kernel is compiled for the device, and its caller is parallel.
        let scheduled = |routine| {
            case.cx
                .run
                .remarks
                .iter()
                .any(|other| other.kind == RemarkKind::Schedule && other.routine.as_ref() == routine)
        };
        let offloading =
            case.dialect.model.is_some() && outside.iter().take(20).any(|remark| !scheduled(remark.routine.as_ref()));
        case.add(not_offloaded(&outside, offloading), 0.0);
    }
    if !outer.is_empty() {
        case.add(one_block(&outer), 0.0);
    }
    if !inside.is_empty() {
        case.add(harmless(&inside), 0.0);
    }
}

fn blocks_the_outer_loop(remark: &Remark, kernel: &CompiledKernel) -> bool {
    let outermost = kernel.loops.first().is_some_and(|own| own.line == remark.location.line);
    outermost && !kernel.loops.iter().any(|own| own.across_blocks)
}

fn about(remarks: &[&Remark]) -> Finding {
    Finding {
        location: Some(remarks[0].location.clone()),
        subjects: variables(remarks).into_iter().map(Subject::Array).collect(),
        evidence: remarks.iter().map(|remark| remark.evidence.clone()).collect(),
        ..Finding::default()
    }
}

fn sites(remarks: &[&Remark]) -> Vec<Location> {
    distinct(remarks.iter().map(|remark| remark.location.clone()))
}

/// A sentence on each of the first loops.
fn causes(remarks: &[&Remark]) -> Prose {
    let cause = |site: &Location| {
        let here: Vec<&Remark> = remarks.iter().copied().filter(|remark| remark.location == *site).collect();
        Some(format!("At {}, {}.", place(site), explain(&here)?.0))
    };
    sites(remarks).iter().take(NAMED).filter_map(cause).collect::<Vec<_>>().join(" ")
}

fn read_afterwards(remarks: &[&Remark]) -> Finding {
    let names = variables(remarks);
    let subject = if names.is_empty() { "A scalar".into() } else { words::names(&names) };
    let uses = |remark: &&Remark| {
        let lines: Vec<Location> =
            remark.other_lines.iter().map(|&line| Location { line, ..remark.location.clone() }).collect();
        let name = if remark.variables.is_empty() { "a scalar".into() } else { words::names(&remark.variables) };
        format!(
            "The loop at {} sets {name}, which is read{}.",
            place(&remark.location),
            at(&lines, Some(&remark.location))
        )
    };
    Finding {
        severity: Severity::Warning,
        title: format!("{subject} {} set in a loop and read after it", agree(names.len().max(1), "is", "are")),
        detail: vec![
            first_distinct(remarks.iter().map(uses), NAMED).join(" "),
            "In parallel there is no last iteration. The compiler must either keep the loop sequential or share the \
             scalar between threads, which gives wrong results."
                .into(),
        ],
        advice: "If the later line does not need the loop's value, give it a variable of its own or make the scalar \
              `private`. If it does, use a `reduction`."
            .into(),
        ..about(remarks)
    }
}

fn not_offloaded(remarks: &[&Remark], offloading: bool) -> Finding {
    let sites = sites(remarks);
    Finding {
        severity: warning_if(offloading),
        title: format!(
            "{}{} {} sequential, with no kernel",
            several(sites.len(), "loop", "loops"),
            at(&sites, None),
            agree(sites.len(), "stays", "stay")
        ),
        detail: vec![
            causes(remarks),
            "The feedback shows no kernel for these lines, so they run on the host, or on one thread inside a device \
             routine."
                .into(),
        ],
        advice: explain(remarks).map_or_else(String::new, |(_, cure)| cure),
        ..about(remarks)
    }
}

fn one_block(found: &[(&Remark, &CompiledKernel)]) -> Finding {
    let remarks: Vec<&Remark> = found.iter().map(|&(remark, _)| remark).collect();
    let sites = sites(&remarks);
    Finding {
        severity: Severity::Warning,
        title: format!(
            "A dependence keeps the outer {}{} sequential",
            agree(sites.len(), "loop", "loops"),
            at(&sites, None)
        ),
        detail: vec![
            causes(&remarks),
            format!(
                "That leaves no loop to spread over blocks, so one multiprocessor does all the work: the compiler \
                 scheduled {}.",
                schedules(found[0].1)
            ),
        ],
        advice: explain(&remarks).map_or_else(String::new, |(_, cure)| cure),
        ..about(&remarks)
    }
}

fn harmless(found: &[(&Remark, &CompiledKernel)]) -> Finding {
    let remarks: Vec<&Remark> = found.iter().map(|&(remark, _)| remark).collect();
    let (sites, names) = (sites(&remarks), variables(&remarks));
    let schedules = schedules(found[0].1);
    let schedules = if schedules.is_empty() { schedules } else { format!(": {schedules}") };
    let on = if names.is_empty() { String::new() } else { format!(" on {}", words::names(&names)) };
    let cure = explain(&remarks).map_or_else(String::new, |(_, cure)| cure);
    let sum = remarks
        .iter()
        .all(|remark| matches!(obstacle(remark), Some(Obstacle::ArrayDependence | Obstacle::ScalarDependence)));
    Finding {
        title: format!(
            "A dependence{on} keeps the {}{} sequential inside a parallel kernel",
            agree(sites.len(), "loop", "loops"),
            at(&sites, None)
        ),
        detail: vec![
            causes(&remarks),
            format!(
                "The kernel is still parallel{schedules}. Each thread runs the sequential loop on its own{}.",
                if sum { ", which is normal for a sum" } else { "" }
            ),
        ],
        advice: if sum {
            "Nothing, as long as the parallel loops fill the GPU. If they are short and this loop is a sum, add into a \
             scalar with a `reduction` clause."
                .into()
        } else {
            format!("Nothing, as long as the parallel loops fill the GPU. {cure}")
        },
        ..about(&remarks)
    }
}
