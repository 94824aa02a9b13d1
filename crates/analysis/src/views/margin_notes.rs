//! What the findings, the run and the compiler say of single source lines.

use offlens_model::{
    Activity, Basis, CpuLoop, DataClause, Direction, Finding, Kernel, Location, Name, Remark, RemarkKind, Severity,
    Subject, units,
    views::{Mark, Style},
};

use super::{
    builders::{array_and_site, copy_activity, direction_label, join_known, subject_names},
    context::ViewContext,
    loops::loop_subjects,
    subject_sums::{DirectionSum, SubjectSum, SubjectSums, SummedBy},
};

/// Judged: more names than this do not fit in a margin.
const MAX_NAMED_ARRAYS: usize = 6;

pub struct MarginNote {
    pub location: Location,
    /// Only the compiler names the routine.
    pub routine: Option<Name>,
    pub mark: Mark,
}

impl MarginNote {
    fn new(location: &Location, mark: Mark) -> Self {
        Self { location: location.clone(), routine: None, mark }
    }
}

/// The notes of one line are shown in this order.
pub fn collect(context: &ViewContext) -> Vec<MarginNote> {
    let run = &context.cx.run;
    let by_site = SubjectSums::new(context, SummedBy::Site);
    let mut notes: Vec<MarginNote> = context.findings.iter().filter_map(finding_note).collect();
    notes.extend(by_site.sums.iter().flat_map(|sum| copy_notes(sum, by_site.copy_basis)));
    notes.extend(context.kernels().iter().filter_map(|kernel| kernel_note(context, kernel)));
    notes.extend(run.loops.iter().enumerate().filter_map(|(index, row)| loop_note(index, row)));
    notes.extend(run.remarks.iter().map(|remark| remark_note(remark)));
    notes
}

fn finding_note(finding: &Finding) -> Option<MarginNote> {
    let location = finding.location.as_ref()?;
    let saving =
        finding.saving.as_ref().map(|saving| format!("the fix saves {}", units::seconds_range(saving.seconds)));
    let detail = join_known([Some(finding.severity.word().into()), saving]);
    let mut mark = Mark::new(&finding.title.replace('`', ""), detail, Activity::Unknown)
        .with_subjects(vec![Subject::Finding(finding.id.clone())])
        .with_style(if finding.severity > Severity::Note { Style::Flagged } else { Style::Plain });
    mark.evidence = finding.evidence.first().map(|evidence| evidence.at);
    Some(MarginNote::new(location, mark))
}

/// One note for each direction in which a site copies.
fn copy_notes(sum: &SubjectSum, copy_basis: Basis) -> Vec<MarginNote> {
    let Subject::Site(location) = &sum.subject else { return Vec::new() };
    let about = if copy_basis == Basis::Estimated { "about " } else { "" };
    let mut notes = Vec::new();
    for (direction, copied) in [(Direction::ToDevice, &sum.to_device), (Direction::ToHost, &sum.to_host)] {
        let amount = describe_amount(copied);
        if amount.is_empty() {
            continue;
        }
        let mut subjects = vec![sum.subject.clone()];
        subjects.extend(copied.arrays.iter().map(|(array, _)| array.clone()));
        let time = format!("{about}{}", units::seconds(copied.seconds));
        let detail = join_known([Some(time), Some(describe_arrays(&subjects[1..]))]);
        let mark = Mark::new(&format!("{}: {amount}", direction_label(direction)), detail, copy_activity(direction));
        let mark = Mark { subjects, evidence: copied.first_copy, evidence_by_subject: copied.arrays.clone(), ..mark };
        notes.push(MarginNote::new(location, mark));
    }
    notes
}

fn describe_amount(copied: &DirectionSum) -> String {
    let copies = copied.copies.map(|copies| units::counted(copies as u64, "copy", "copies"));
    join_known([copies, copied.bytes.map(units::bytes)])
}

fn describe_arrays(arrays: &[Subject]) -> String {
    if arrays.len() <= MAX_NAMED_ARRAYS {
        return subject_names(arrays);
    }
    format!("{}, and more", subject_names(&arrays[..MAX_NAMED_ARRAYS]))
}

fn kernel_note(context: &ViewContext, kernel: &Kernel) -> Option<MarginNote> {
    let location = kernel.location.as_ref()?;
    let launches = units::counted(kernel.launches, "launch", "launches");
    let label = join_known([Some(launches), kernel.time.map(|time| units::seconds(time.seconds))]);
    let mark = Mark::new(&label, kernel.label.to_string(), Activity::Kernel)
        .with_subjects(context.kernel_subjects(kernel))
        .with_evidence(&kernel.evidence);
    Some(MarginNote::new(location, mark))
}

fn loop_note(index: usize, row: &CpuLoop) -> Option<MarginNote> {
    let location = row.location.as_ref()?;
    let label = format!("{} of the sampled time", units::percent(row.coverage));
    let detail = join_known([
        row.vectorized.map(|share| format!("{} vectorised", units::percent(share))),
        row.speedup_fully_vectorized
            .map(|factor| format!("at most {} faster if fully vectorised", units::factor(factor))),
    ]);
    let mark =
        Mark::new(&label, detail, Activity::Host).with_subjects(loop_subjects(index, row)).with_evidence(&row.evidence);
    Some(MarginNote::new(location, mark))
}

fn remark_note(remark: &Remark) -> MarginNote {
    let mut subjects = array_and_site(None, Some(&remark.location));
    subjects.extend(remark.variables.iter().cloned().map(Subject::Array));
    let mark = Mark::new(remark.text.trim(), String::new(), remark_activity(remark.kind))
        .with_subjects(subjects)
        .with_evidence(&remark.evidence)
        .with_style(if remark.kind == RemarkKind::Other { Style::Faint } else { Style::Plain });
    MarginNote { location: remark.location.clone(), routine: remark.routine.clone(), mark }
}

/// The activity whose colour a remark gets.
fn remark_activity(kind: RemarkKind) -> Activity {
    match kind {
        RemarkKind::Data(DataClause { to_device: true, .. }) => Activity::Upload,
        RemarkKind::Data(DataClause { to_host: true, .. }) => Activity::Download,
        RemarkKind::Data(_) => Activity::Allocation,
        RemarkKind::Kernel | RemarkKind::Schedule | RemarkKind::Assigned(_) => Activity::Kernel,
        RemarkKind::Obstacle(_) | RemarkKind::NotVectorized | RemarkKind::Failure => Activity::Wait,
        _ => Activity::Unknown,
    }
}
