//! Where the GPU's time goes, in a table of timers that does not time the kernels one by one.

use offlens_model::{
    CallKind, HostCall, Name, Prose, Severity, Subject, Vendor, code,
    units::{counted, factor, percent, seconds},
};

use super::{MIN_SHARE, profile_the_gpu};
use crate::{
    cpu::speedup_from,
    flat_profile::{DeviceTimeByRegion, FlatProfile},
    rules::{
        About, Detection, RuleContext, Wording,
        wording::phrases::{if_some, place},
    },
};

struct LongestDeviceWork {
    label: Name,
    seconds: f64,
    share: f64,
    speedup_if_halved: f64,
    vendor: Vendor,
}

struct LongestWait {
    call: HostCall,
    share: f64,
    vendor: Vendor,
}

pub fn check(context: &RuleContext, profile: &FlatProfile) -> Option<Detection> {
    if context.process.kernel_seconds.is_some() {
        return None;
    }
    let run_seconds = profile.seconds?;
    check_device_work(context, run_seconds).or_else(|| check_waits(context, run_seconds))
}

fn check_device_work(context: &RuleContext, run_seconds: f64) -> Option<Detection> {
    let DeviceTimeByRegion { longest, longest_seconds: seconds, .. } = DeviceTimeByRegion::of(context.run)?;
    let node = &context.run.tree[longest];
    let share = Some((seconds / run_seconds).min(1.0)).filter(|&share| share >= MIN_SHARE)?;
    let facts = LongestDeviceWork {
        label: node.label.clone(),
        seconds,
        share,
        speedup_if_halved: speedup_from(share / 2.0),
        vendor: context.analysis.vendor(),
    };
    let about = About { subjects: vec![Subject::Node(longest as u32)], ..About::evidence([&node.evidence]) };
    Some(Detection { stake: seconds, ..Detection::new(Severity::Note, about, facts) })
}

fn check_waits(context: &RuleContext, run_seconds: f64) -> Option<Detection> {
    let waits = context.process.calls.iter().copied().filter(|call| call.kind == CallKind::Wait);
    let call = waits.max_by(|one, other| one.time.seconds.total_cmp(&other.time.seconds))?;
    let seconds = context.process.seconds_of_one_rank(call.time.seconds);
    let share = Some((seconds / run_seconds).min(1.0)).filter(|&share| share >= MIN_SHARE)?;
    let about = About { location: call.location.clone(), ..About::evidence([&call.evidence]) };
    Some(Detection {
        stake: seconds,
        ..Detection::new(
            Severity::Note,
            about,
            LongestWait { call: call.clone(), share, vendor: context.analysis.vendor() },
        )
    })
}

impl Wording for LongestDeviceWork {
    fn title(&self) -> Prose {
        format!("The GPU works on {} for {} of the run", code(&self.label), percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "This is {}. If this work were twice as fast, the program's speedup would be {}. The CPU may wait for \
             this work inside a later timer.",
            seconds(self.seconds),
            factor(self.speedup_if_halved)
        )]
    }

    fn advice(&self) -> Prose {
        profile_the_gpu(self.vendor)
    }
}

impl Wording for LongestWait {
    fn title(&self) -> Prose {
        let at = if_some(self.call.location.as_ref(), |location| format!(" at {}", place(location)));
        format!("The CPU waits for the GPU{at} for {} of the run", percent(self.share))
    }

    fn detail(&self) -> Vec<Prose> {
        vec![format!(
            "The time is in {} of {}. Such a call waits until the kernels and copies before it have ended. So those \
             kernels and copies take the time, and not the call itself.",
            counted(self.call.count, "call", "calls"),
            code(&self.call.name)
        )]
    }

    fn advice(&self) -> Prose {
        profile_the_gpu(self.vendor)
    }
}
