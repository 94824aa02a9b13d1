//! What was recognised in the inputs, and what the readers remarked on.

use offlens_model::{units::counted, *};

use crate::{rules::Diagnosis, run::sections_in_use};

/// More remarks than this are one too many to read; the log view has them all.
const CAVEATS: usize = 20;

pub fn recognised(profile: &Profile) -> Vec<Recognised> {
    let mut found: Vec<Recognised> = Vec::new();
    for section in &profile.sections {
        let of_input = found.iter_mut().rev().take_while(|seen| seen.first.input == section.first.input);
        match of_input.into_iter().find(|seen| seen.kind.as_ref() == Some(&section.kind)) {
            Some(seen) => (seen.last, seen.processes) = (seen.last.max(section.last), seen.processes + 1),
            None => found.push(Recognised {
                kind: Some(section.kind.clone()),
                title: section.title.clone(),
                first: section.first,
                last: section.last,
                processes: 1,
            }),
        }
    }
    found.extend(profile.sources.iter().map(|source| {
        let last = Position {
            number: source.first.number.saturating_add((source.lines.len() as u64).saturating_sub(1)),
            ..source.first
        };
        Recognised { kind: None, title: "source code".into(), first: source.first, last, processes: 1 }
    }));
    found
}

/// Each distinct remark once, however many ranks share it.
pub fn caveats(profile: &Profile) -> Vec<Caveat> {
    let used = sections_in_use(&profile.sections);
    let notes = profile.inputs.iter().flat_map(|input| &input.notes).chain(used.flat_map(|section| &section.notes));
    let mut caveats: Vec<Caveat> = Vec::new();
    for note in notes {
        if caveats.len() < CAVEATS && caveats.iter().all(|caveat| caveat.text != note.text) {
            caveats.push(Caveat { text: note.text.clone(), evidence: note.evidence.clone() });
        }
    }
    let dropped = profile
        .sections
        .iter()
        .any(|section| section.order.sequence.dropped > 0 || !section.order.timeline.density.bins.is_empty());
    if dropped {
        let text = "The log has more events than are kept one by one, so the timeline shows the later ones in less \
                    detail or not at all. The totals are exact.";
        caveats.push(Caveat { text: text.into(), evidence: None });
    }
    if profile
        .sections
        .iter()
        .flat_map(|section| &section.gpu.transfers)
        .any(|row| row.bytes.is_none() && row.time.is_none())
    {
        caveats.push(Caveat {
            text: "Some copies have no size in the log. They are counted, but are in no byte total.".into(),
            evidence: None,
        });
    }
    caveats
}

pub fn concurrency(found: &Diagnosis) -> Option<Caveat> {
    let exposed = Some(found.costs.kernel_exposed).filter(|&share| share < 1.0)?;
    let busy = units::seconds(exposed * found.process.kernel_seconds?);
    let text = format!(
        "Kernels run side by side, so together they last only {busy}. Totals and shares add their times; savings do \
         not."
    );
    Some(Caveat { text, evidence: None })
}

/// Why there is nothing to analyse: what was seen, and what would have been read.
pub fn nothing_known(profile: &Profile) -> String {
    let notes: Vec<String> = caveats(profile).into_iter().map(|caveat| caveat.text).collect();
    let lines = profile.inputs.iter().map(Input::lines).fold(0, u64::saturating_add);
    let first = profile
        .inputs
        .iter()
        .flat_map(|input| &input.not_understood)
        .map(|stretch| &stretch.first.text)
        .find(|text| !text.is_empty());
    let seen = match first {
        _ if !notes.is_empty() => notes.join(" "),
        _ if !profile.sources.is_empty() => {
            "This is source code, without a log. Add the compiler's feedback or a trace of a run.".into()
        }
        Some(text) => {
            let start: String = text.chars().take(60).collect();
            format!(
                "No known log was found in {} of text, beginning {}.",
                counted(lines, "line", "lines"),
                code(&start)
            )
        }
        None => "The input holds no log.".into(),
    };
    format!(
        "{seen} offlens reads Cray, NVHPC and LLVM offload traces and errors, NVHPC and Cray compiler feedback, the \
         text and CSV output of nvprof, Nsight Systems, Nsight Compute and rocprof, APEX trees and summaries, and \
         MAQAO tables."
    )
}
