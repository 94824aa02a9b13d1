//! The `deep_copy` calls that take much of the run.

use offlens_model::{
    CallKind, Direction, HostCall, Name, Prose, Range, Severity, Transfer, code,
    units::{counted, percent, seconds},
};

use super::times::{DispatchTimes, other_copies};
use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, Resource, RuleContext, Wording,
        kernels::checks::{Results, check_wall_time},
        shared::{copies::arrays_of, lists::indices_where},
        warning_if,
        wording::{
            copies::{arrays_in_title, keep_on_gpu},
            phrases::{MAX_NAMED, agree, copies_noun, paragraph},
        },
    },
    run::Process,
};

/// A view that is copied this often is copied in a loop. Judged: set-up seldom repeats a copy so often.
const MIN_COPIES_IN_LOOP: u64 = 5;
/// Repeated copies are reported from this share of the run on. Judged: less is lost in the spread between runs.
const MIN_REPORTED_SHARE: f64 = 0.03;
/// They warn from this share on. Judged: the programmer wrote each `deep_copy`, and usually means it.
const MIN_WARNING_SHARE: f64 = 0.1;
/// A row is named if it takes this share of the costliest one. Judged: the cheap ones only lengthen the list.
const MIN_SHARE_OF_COSTLIEST: f64 = 0.05;
/// Copies outside any loop are reported from this share of the run on. Judged: they fade in a longer run.
const MIN_SHARE_OF_FEW_COPIES: f64 = 0.2;
/// The share of the repeats that goes. Judged: the log cannot show that any of them is needless.
const GAIN_OF_REPEATS: Range = Range::new(0.0, 0.9, 1.0);

/// Views travel between the CPU and the GPU.
struct CopiedViews {
    views: Vec<Name>,
    rows: Vec<Transfer>,
    seconds: f64,
    share: f64,
    whole: &'static str,
    are_in_loop: bool,
}

/// Copies in a loop that cross no link, or of which an old report does not say whether they do.
struct OtherCopies {
    calls: Vec<HostCall>,
    seconds: f64,
    share: f64,
    whole: &'static str,
    are_within_one_memory: bool,
}

pub fn check_repeated(context: &mut RuleContext) -> Vec<Detection> {
    let times = DispatchTimes::of(context.process, context.costs);
    let detections = [
        check_repeated_views(context, &times),
        check_other_copies(context.process, &times, CallKind::Copy(Some(Direction::Other))),
        check_other_copies(context.process, &times, CallKind::Copy(None)),
    ];
    detections.into_iter().flatten().collect()
}

pub fn check_few(context: &mut RuleContext) -> Vec<Detection> {
    let (rows, facts) = copied_views(context.process, &DispatchTimes::of(context.process, context.costs), false);
    if facts.share < MIN_SHARE_OF_FEW_COPIES {
        return Vec::new();
    }
    let about = About::copies(context.process, &rows);
    vec![Detection { stake: facts.seconds, ..Detection::new(Severity::Note, about, facts) }]
}

fn seconds_of_row(row: &Transfer) -> f64 {
    row.time.unwrap_or_default().seconds
}

fn share_of_repeats(copies: u64) -> f64 {
    1.0 - 1.0 / copies as f64
}

/// The costliest rows of the process's transfers that are in a loop, or that are not.
fn copied_views(process: &Process, times: &DispatchTimes, are_in_loop: bool) -> (Vec<usize>, CopiedViews) {
    let seconds_at = |&index: &usize| seconds_of_row(&process.transfers[index]);
    let mut rows = indices_where(&process.transfers, |row| (row.count >= MIN_COPIES_IN_LOOP) == are_in_loop);
    largest_first(&mut rows, seconds_at);
    let min_seconds = MIN_SHARE_OF_COSTLIEST * rows.first().map_or(0.0, seconds_at);
    rows.retain(|index| seconds_at(index) >= min_seconds);
    let seconds = rows.iter().map(seconds_at).sum();
    let are_all_named = rows.iter().all(|&index| process.transfers[index].array.is_some());
    let facts = CopiedViews {
        views: if are_all_named { arrays_of(process, &rows) } else { Vec::new() },
        rows: rows.iter().map(|&index| process.transfers[index].clone()).collect(),
        seconds,
        share: times.share(seconds),
        whole: times.whole_in_words(),
        are_in_loop,
    };
    (rows, facts)
}

fn check_repeated_views(context: &mut RuleContext, times: &DispatchTimes) -> Option<Detection> {
    let (rows, facts) = copied_views(context.process, times, true);
    if facts.share < MIN_REPORTED_SHARE {
        return None;
    }
    let mut gain = Gain::default();
    for (&index, row) in rows.iter().zip(&facts.rows) {
        // The time is the host's already, so the model's share of the host is not added.
        let claim = context.claim(Resource::Copy(index), share_of_repeats(row.count));
        gain += Gain { seconds: GAIN_OF_REPEATS * (seconds_of_row(row) * claim.share), claims: vec![claim] };
    }
    let severity = warning_if(facts.share >= MIN_WARNING_SHARE);
    Some(Detection { gain, ..Detection::new(severity, About::copies(context.process, &rows), facts) })
}

fn check_other_copies(process: &Process, times: &DispatchTimes, kind: CallKind) -> Option<Detection> {
    let is_chosen = |call: &&HostCall| call.kind == kind && call.count >= MIN_COPIES_IN_LOOP;
    let mut calls: Vec<HostCall> = other_copies(process).filter(is_chosen).cloned().collect();
    largest_first(&mut calls, |call| call.time.seconds);
    let min_seconds = MIN_SHARE_OF_COSTLIEST * calls.first()?.time.seconds;
    calls.retain(|call| call.time.seconds >= min_seconds);
    let seconds = calls.iter().map(|call| call.time.seconds).sum();
    let share = times.share(seconds);
    if share < MIN_REPORTED_SHARE {
        return None;
    }
    let repeats: f64 = calls.iter().map(|call| call.time.seconds * share_of_repeats(call.count)).sum();
    let about = About::evidence(calls.iter().map(|call| &call.evidence));
    let host_calls = calls.iter().map(|call| call.name.clone()).collect();
    let are_within_one_memory = kind != CallKind::Copy(None);
    let facts = OtherCopies { calls, seconds, share, whole: times.whole_in_words(), are_within_one_memory };
    let detection = Detection::new(warning_if(share >= MIN_WARNING_SHARE), about, facts);
    Some(Detection { gain: Gain::without_claims(GAIN_OF_REPEATS * repeats), host_calls, ..detection })
}

const ASSUMPTION: &str = "This assumes that you can remove nearly all copies except the first. Each copy that must \
                          stay makes the saving smaller.";

/// The first few sentences, and one that counts the other rows.
fn describe_rows(sentences: impl ExactSizeIterator<Item = Prose>) -> Prose {
    let further = sentences.len().saturating_sub(MAX_NAMED);
    let on_the_rest = format!("The log has {} like these.", counted(further as u64, "more row", "more rows"));
    paragraph(sentences.take(MAX_NAMED).chain((further > 0).then_some(on_the_rest)))
}

fn describe_transfer(row: &Transfer) -> Prose {
    format!(
        "{} of {} {} {}.",
        counted(row.count, "copy", copies_noun(row.direction)),
        row.array.as_ref().map_or("views without a label".into(), |view| code(view)),
        agree(row.count as usize, "takes", "take"),
        seconds(seconds_of_row(row))
    )
}

impl Wording for CopiedViews {
    fn title(&self) -> Prose {
        let views = arrays_in_title(&self.views, "views");
        let (time, share) = (seconds(self.seconds), percent(self.share));
        format!("Copying {views} between the CPU and the GPU takes {time}, {share} of {}", self.whole)
    }

    fn detail(&self) -> Vec<Prose> {
        let outlook = if self.are_in_loop {
            "The program asks for each copy with `deep_copy`, or with the `sync` of a `DualView`. The log cannot show \
             whether the program needs these copies."
        } else {
            "There are only a few copies, so they are probably the first upload and the last download. Such copies \
             matter less in a longer run."
        };
        vec![describe_rows(self.rows.iter().map(describe_transfer)), outlook.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "The link between the CPU and the GPU is much slower than the memory of either. The program also waits \
             until each copy is finished."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        let condition = "The CPU must not read or change the data between these copies, unless you move that work \
                         into a kernel. No upload may be there to undo what a kernel wrote. Removing a copy that is \
                         needed changes the results.";
        self.are_in_loop.then(|| condition.into())
    }

    fn advice(&self) -> Prose {
        if !self.are_in_loop {
            return "Profile a run of your real length before you change anything. If the copies still matter, try a \
                    mirror in `Kokkos::SharedHostPinnedSpace`. Such a mirror is copied faster, but takes longer to \
                    allocate."
                .into();
        }
        "Keep the data in its view on the GPU, and copy it only when the other side needs it. Call `deep_copy(mirror, \
         view)` only in the steps where the CPU reads the mirror, as for output. Call `deep_copy(view, mirror)` only \
         when the view or the mirror has changed, and the GPU needs the mirror's values. If the CPU needs only a sum \
         or a maximum, use `parallel_reduce`. If the CPU only passes the data to MPI, give the view itself to a \
         GPU-aware MPI, after a `Kokkos::fence()`."
            .into()
    }

    fn action(&self) -> Option<Prose> {
        self.are_in_loop.then(|| keep_on_gpu(&self.views))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_wall_time(if self.are_in_loop { Results::SumsMayRound } else { Results::Same }))
    }

    fn assumption(&self) -> Prose {
        ASSUMPTION.into()
    }
}

impl Wording for OtherCopies {
    fn title(&self) -> Prose {
        let copies = if self.are_within_one_memory { "Copies within one memory" } else { "Repeated copies" };
        format!("{copies} take {}, {} of {}", seconds(self.seconds), percent(self.share), self.whole)
    }

    fn detail(&self) -> Vec<Prose> {
        let describe = |call: &HostCall| {
            let calls = counted(call.count, "call", "calls");
            format!("{} takes {} in {calls}.", code(&call.name), seconds(call.time.seconds))
        };
        let place = if self.are_within_one_memory {
            "The log gives the same memory space for both views."
        } else {
            "This log does not say whether the views are on the CPU or on the GPU."
        };
        vec![describe_rows(self.calls.iter().map(describe)), place.into()]
    }

    fn why(&self) -> Option<Prose> {
        Some("Each copy reads one whole view and writes another, but computes nothing.".into())
    }

    fn condition(&self) -> Option<Prose> {
        let condition = if self.are_within_one_memory {
            "The program must overwrite every element of the copy's source, including the boundary, before it reads \
             that view again. No other handle or subview may refer to either view. Otherwise a swap changes the \
             results."
        } else {
            "The target of a removed copy must already contain the same values, or nothing may read the target before \
             the next copy. Removing a copy that is needed changes the results."
        };
        Some(condition.into())
    }

    fn advice(&self) -> Prose {
        let advice = if self.are_within_one_memory {
            "Exchange the two views with `std::swap`, where a step copies its new values over the old values. A swap \
             moves no data. For a mirror, use `create_mirror_view` in place of `create_mirror`, if the program does \
             not need two separate arrays."
        } else {
            "Call `deep_copy` only when the source or the target has changed, and the program will read the target \
             next."
        };
        advice.into()
    }

    fn action(&self) -> Option<Prose> {
        let action = if self.are_within_one_memory {
            "Swap the views in place of copying them"
        } else {
            "Call `deep_copy` less often"
        };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_wall_time(Results::Same))
    }

    fn assumption(&self) -> Prose {
        ASSUMPTION.into()
    }
}
