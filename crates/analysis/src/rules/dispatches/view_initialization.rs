//! Time in which Kokkos fills new views with zeros.

use offlens_model::{
    CallKind, HostCall, Layer, Prose, Range, RuleId, Subject, code,
    units::{percent, seconds},
};

use super::times::DispatchTimes;
use crate::{
    order::largest_first,
    rules::{
        About, Detection, Gain, LooksAt, Page, Resource, Rule, RuleContext, Wording,
        kernels::checks::{Results, check_wall_time},
        warning_if,
        wording::{
            copies::MAX_ARRAYS_IN_TITLE,
            directives::Dialect,
            phrases::{MAX_NAMED, describe_first, list, times},
        },
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("view-initialization"), looks_at: LooksAt::EachProcess, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "Kokkos spends much of the run filling new views and mirrors with zeros.",
    why: "Kokkos fills every new view, unless the program creates the view with `WithoutInitializing`. That work is \
          wasted if a kernel or a `deep_copy` then overwrites the whole view. A view that is created inside the time \
          loop is filled again in every step.",
    ignore_when: "The program reads the zeros, for example in a sum or at a boundary, or the elements need their \
                  constructors. Then the view must be initialised, or the results change. Views that are created only \
                  once matter less in a longer run.",
    fortran: [
        "\
work = 0
call compute_all(work)",
        "call compute_all(work)   ! writes every element",
    ],
    c: [
        "\
auto h = Kokkos::create_mirror_view(u);
Kokkos::deep_copy(h, u);",
        "\
auto h = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, u);
Kokkos::deep_copy(h, u);",
    ],
};

/// Judged: less is lost in the spread between runs.
const MIN_REPORTED_SHARE: f64 = 0.03;
/// Judged: the fix can change the results, so it must be worth that risk.
const MIN_WARNING_SHARE: f64 = 0.1;
/// A view is named if it takes this share of the costliest one. Judged: the cheap ones only lengthen the list.
const MIN_SHARE_OF_COSTLIEST: f64 = 0.05;
/// A view that is created this often is created in a loop. Judged: set-up seldom repeats a label so often.
const MIN_CREATIONS_IN_LOOP: u64 = 10;
/// The share of the time that goes without the filling. Measured for a view of 48 MB in the host's memory, where the
/// next write then pays for the first touch of each page. The top is judged, for a GPU's memory.
const GAIN_WITHOUT_FILLING: Range = Range::new(0.0, 0.15, 1.0);
/// The same if a view is also created only once. The top was measured for the same view, and the rest is judged.
const GAIN_FROM_REUSE: Range = Range::new(0.15, 0.9, 1.0);

struct InitializedViews {
    views: Vec<HostCall>,
    seconds: f64,
    share: f64,
    whole: &'static str,
    are_created_in_loop: bool,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let process = context.process;
    let is_initialization = |call: &&HostCall| (call.layer, call.kind) == (Layer::Construct, CallKind::Fill);
    let mut views: Vec<HostCall> = process.calls.iter().copied().filter(is_initialization).cloned().collect();
    largest_first(&mut views, |view| view.time.seconds);
    let Some(costliest) = views.first().filter(|_| process.is_timed_by_dispatches()) else {
        return Vec::new();
    };
    let min_seconds = MIN_SHARE_OF_COSTLIEST * costliest.time.seconds;
    views.retain(|view| view.time.seconds >= min_seconds);
    let times = DispatchTimes::of(process, context.costs);
    let seconds: f64 = views.iter().map(|view| view.time.seconds).sum();
    let share = times.share(seconds);
    if share < MIN_REPORTED_SHARE {
        return Vec::new();
    }

    let mut about = About::evidence(views.iter().map(|view| &view.evidence));
    let is_in_loop = |view: &HostCall| view.count >= MIN_CREATIONS_IN_LOOP;
    let gain_of =
        |view: &HostCall| if is_in_loop(view) { GAIN_FROM_REUSE } else { GAIN_WITHOUT_FILLING } * view.time.seconds;
    let mut gain = Gain::without_claims(views.iter().map(gain_of).sum());
    // Where no `memset` will do, the same row is also among the kernels.
    for (index, kernel) in process.kernels.iter().enumerate() {
        if views.iter().take(MAX_NAMED).any(|view| kernel.name.as_ref() == Some(&view.name)) {
            gain.claims.push(context.claim(Resource::Kernel(index), 1.0));
            about.subjects.push(Subject::Kernel(kernel.label.clone()));
        }
    }
    let are_created_in_loop = views.iter().any(is_in_loop);
    let facts = InitializedViews { views, seconds, share, whole: times.whole_in_words(), are_created_in_loop };
    vec![Detection { gain, ..Detection::new(warning_if(share >= MIN_WARNING_SHARE), about, facts) }]
}

/// The label in `Kokkos::View::initialization [label]`. Old releases print none.
fn label_of_view(view: &HostCall) -> Option<Prose> {
    let (label, _) = view.name.split_once('[')?.1.rsplit_once(']')?;
    (!label.is_empty()).then(|| code(label))
}

impl Wording for InitializedViews {
    fn title(&self) -> Prose {
        let labels: Option<Vec<Prose>> = self.views.iter().map(label_of_view).collect();
        let views = labels.filter(|labels| labels.len() <= MAX_ARRAYS_IN_TITLE).map_or("new views".into(), list);
        format!("Filling {views} with zeros takes {}, {} of {}", seconds(self.seconds), percent(self.share), self.whole)
    }

    fn detail(&self) -> Vec<Prose> {
        let describe = |view: &HostCall| {
            let subject = label_of_view(view).unwrap_or("A view that the log does not name".into());
            format!("{subject} is filled {}, which takes {}.", times(view.count), seconds(view.time.seconds))
        };
        vec![describe_first(&self.views, MAX_NAMED, describe, |view| {
            label_of_view(view).unwrap_or("other views".into())
        })]
    }

    fn why(&self) -> Option<Prose> {
        Some(
            "Kokkos fills every new view and mirror with zeros. That work is wasted if the program then overwrites \
             the whole view."
                .into(),
        )
    }

    fn condition(&self) -> Option<Prose> {
        let reuse = if self.are_created_in_loop { " Reuse a view only when nothing needs its old values." } else { "" };
        Some(format!(
            "The program must write every element of the view before reading that element. The elements must need no \
             constructor. Otherwise the program reads arbitrary values in place of zeros, and the results \
             change.{reuse}"
        ))
    }

    fn advice(&self) -> Prose {
        let in_loop =
            if self.are_created_in_loop { "Create each work array once, before the loop, and reuse it. " } else { "" };
        format!(
            "{in_loop}Pass `Kokkos::WithoutInitializing` when you create a view that the program overwrites. If a \
             `deep_copy` fills a new mirror at once, use `create_mirror_view_and_copy`."
        )
    }

    fn action(&self) -> Option<Prose> {
        let action = if self.are_created_in_loop {
            "Create the views once before the loop"
        } else {
            "Create the views with `WithoutInitializing`"
        };
        Some(action.into())
    }

    fn check(&self) -> Option<Prose> {
        Some(format!(
            "{} New memory is often zero by chance. So in one test run, first fill the view with a very large number. \
             The results must still be the same.",
            check_wall_time(Results::Same)
        ))
    }

    fn snippet(&self, _: Dialect) -> Option<String> {
        let snippet = "Kokkos::View<double*> v(Kokkos::view_alloc(Kokkos::WithoutInitializing, \"v\"), n);\n\
                       auto mirror = Kokkos::create_mirror_view(Kokkos::WithoutInitializing, v);";
        Some(snippet.into())
    }

    fn assumption(&self) -> Prose {
        let reuse = if self.are_created_in_loop {
            "This assumes that the views in the loop are created only once. "
        } else {
            ""
        };
        format!(
            "{reuse}In the CPU's memory, `WithoutInitializing` alone saves little, because the first write to new \
             memory is slow in any case."
        )
    }
}
