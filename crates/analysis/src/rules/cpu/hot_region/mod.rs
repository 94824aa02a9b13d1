//! The regions that take the most time, in a table of timers that cannot say what runs in them.

mod gpu;

use offlens_model::{
    CpuFunction, HostWork, Prose, RuleId, Severity, Vendor, code, commands,
    units::{counted, factor, percent},
};

use crate::{
    cpu::speedup_from,
    flat_profile::FlatProfile,
    rules::{
        About, Detection, LooksAt, Page, Rule, RuleContext, Wording,
        wording::{host_work::rows_with_shares, phrases::if_some},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("hot-region"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "One region that the program times takes much of the run, not counting the timers inside it. Or the GPU \
           spends much of the run on the work of one region.",
    why: "A change in this region can save the most time. A timer cannot show whether the CPU, the kernels or the \
          copies take the time. So the next step is a profile that shows this.",
    ignore_when: "The region is set-up, which is a smaller part of your real runs.",
    fortran: [
        "call advance(state)",
        "\
call cali_begin_region(\"fluxes\")
call fluxes(state)
call cali_end_region(\"fluxes\")",
    ],
    c: [
        "advance(state);",
        "\
CALI_MARK_BEGIN(\"fluxes\");
fluxes(state);
CALI_MARK_END(\"fluxes\");",
    ],
};

/// Judged: halving a smaller region would gain less than 5%.
const MIN_SHARE: f64 = 0.1;
/// The finding names the regions down to this share. Judged: a smaller one is no place to start.
const MIN_NAMED_SHARE: f64 = 0.05;

struct HotRegion {
    hottest: CpuFunction,
    others: Vec<CpuFunction>,
    speedup_if_halved: f64,
    /// `None` unless the program is known to use a GPU.
    gpu_vendor: Option<Vendor>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let Some(profile) = FlatProfile::of(context.run).filter(|profile| !profile.times_cpu_work()) else {
        return Vec::new();
    };
    let found = [gpu::check(context, &profile), check_own_time(context, &profile)].into_iter().flatten();
    Vec::from_iter(found.max_by(|one, other| one.stake.total_cmp(&other.stake)))
}

fn check_own_time(context: &RuleContext, profile: &FlatProfile) -> Option<Detection> {
    let mut regions = profile.rows_of(HostWork::Program).filter(|row| row.coverage >= MIN_NAMED_SHARE).cloned();
    let hottest = regions.next().filter(|row| row.coverage >= MIN_SHARE)?;
    // The rules on kernels say more of a timer that is a kernel.
    if context.process.kernels.iter().any(|kernel| kernel.label == *hottest.shown_name()) {
        return None;
    }
    let about = About { location: hottest.location.clone(), ..About::evidence([&hottest.evidence]) };
    let stake = profile.stake(hottest.coverage);
    let facts = HotRegion {
        speedup_if_halved: speedup_from(hottest.coverage / 2.0),
        hottest,
        others: regions.collect(),
        gpu_vendor: (profile.uses_gpu == Some(true)).then(|| context.analysis.vendor()),
    };
    Some(Detection { stake, ..Detection::new(Severity::Note, about, facts) })
}

impl Wording for HotRegion {
    fn title(&self) -> Prose {
        format!("{} takes {} of the time", code(self.hottest.shown_name()), percent(self.hottest.coverage))
    }

    fn detail(&self) -> Vec<Prose> {
        let calls = if_some(self.hottest.calls, |calls| format!(" in {}", counted(calls, "call", "calls")));
        let others = if self.others.is_empty() {
            Prose::new()
        } else {
            format!(" After this region, the most time goes to {}.", rows_with_shares(&self.others))
        };
        vec![format!(
            "This is the region's own time{calls}, without the timers inside it. If the region were twice as fast, \
             the program's speedup would be {}.{others}",
            factor(self.speedup_if_halved)
        )]
    }

    fn advice(&self) -> Prose {
        let next_step = match self.gpu_vendor {
            Some(vendor) => profile_the_gpu(vendor),
            None => "If the region runs on the CPU, port it to the GPU first. If it already runs on a GPU, profile \
                     its kernels."
                .into(),
        };
        format!("Check that this region is not set-up, which would be a smaller part of a longer run. {next_step}")
    }
}

fn profile_the_gpu(vendor: Vendor) -> Prose {
    format!("Profile the GPU, to see which kernels or copies take this time: {}.", code(commands::gpu_trace(vendor)))
}
