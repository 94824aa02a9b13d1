//! The sentences that all findings on a counted fault have in common.

use offlens_model::{
    Name, Prose, Shape, code,
    units::{counted, percent, seconds},
};

use super::{Fault, loads::GpuUnit};
use crate::rules::{
    Wording,
    kernels::checks::{Results, check_kernel_time},
    wording::{directives::Dialect, phrases::paragraph},
};

/// What a rule says of one fault.
pub struct FaultWording {
    pub fault: Fault,
    /// Follows the kernel's name.
    pub title: &'static str,
    /// Says what the counters show.
    pub symptom: fn(&KernelFault) -> Prose,
    pub why: &'static str,
    pub condition: &'static str,
    pub advice: fn(Dialect) -> Prose,
    /// The kernel's name follows it.
    pub action: &'static str,
    /// The clauses of a directive that shows the fix.
    pub clauses: Option<&'static str>,
    pub results: Results,
    /// Completes "This assumes that, after the fix, ".
    pub after_fix: &'static str,
}

pub struct KernelFault {
    pub(super) wording: &'static FaultWording,
    pub(super) label: Name,
    /// That of the launches which the figures are about.
    pub shape: Shape,
    pub(super) has_other_shapes: bool,
    pub compute_units: Option<u64>,
    /// See [`super::Cause::symptom`].
    pub symptom: f64,
    pub(super) busiest: Option<(GpuUnit, f64)>,
    pub(super) is_serious: bool,
    pub(super) launch_seconds: Option<f64>,
    pub(super) fixed_seconds: Option<f64>,
    /// It records what is missing to price the fix.
    pub(super) counters_command: Option<String>,
    pub dialect: Dialect,
}

impl KernelFault {
    /// "24 blocks of 256 threads".
    pub fn grid(&self) -> Prose {
        let Shape { blocks, threads } = self.shape;
        format!("{} of {}", counted(blocks, "block", "blocks"), counted(threads, "thread", "threads"))
    }

    fn describe_cost(&self) -> Prose {
        let mut sentences = Vec::new();
        if self.has_other_shapes {
            sentences.push(format!("These figures are for the kernel's launches with about {}.", self.grid()));
        }
        sentences.push(match self.busiest {
            Some((unit, load)) => {
                format!("The busiest part of the GPU is {}, at {} of its peak.", name_of(unit), percent(load))
            }
            None => "The log does not show what limits the kernel, so this problem may cost little time.".into(),
        });
        match self.launch_seconds.zip(self.fixed_seconds) {
            Some((now, fixed)) if self.is_serious => {
                sentences.push(format!(
                    "One launch takes {} now, and would take about {} after the fix.",
                    seconds(now),
                    seconds(fixed)
                ));
            }
            Some(_) => sentences.push("That part will probably still have most of its work after the fix.".into()),
            None => {}
        }
        if let Some(command) = &self.counters_command {
            sentences.push(format!("To learn what the fix saves, run `{command}`."));
        }
        paragraph(sentences)
    }
}

fn name_of(unit: GpuUnit) -> &'static str {
    match unit {
        GpuUnit::DeviceMemory => "the main memory",
        GpuUnit::L2Cache => "a cache",
        GpuUnit::L1Cache => "the L1 cache, which includes shared memory",
        GpuUnit::Pipelines => "a unit that runs instructions",
    }
}

impl Wording for KernelFault {
    fn title(&self) -> Prose {
        format!("{} {}", code(&self.label), self.wording.title)
    }

    fn detail(&self) -> Vec<Prose> {
        vec![(self.wording.symptom)(self), self.describe_cost()]
    }

    fn why(&self) -> Option<Prose> {
        Some(self.wording.why.into())
    }

    fn condition(&self) -> Option<Prose> {
        Some(self.wording.condition.into())
    }

    fn advice(&self) -> Prose {
        (self.wording.advice)(self.dialect)
    }

    fn action(&self) -> Option<Prose> {
        Some(format!("{} {}", self.wording.action, code(&self.label)))
    }

    fn check(&self) -> Option<Prose> {
        Some(check_kernel_time(self.dialect.vendor, self.wording.results))
    }

    fn snippet(&self, dialect: Dialect) -> Option<String> {
        dialect.parallel_loop(self.wording.clauses?)
    }

    fn assumption(&self) -> Prose {
        format!(
            "This assumes that, after the fix, {}. The busiest part of the GPU then decides how long the kernel \
             takes.",
            self.wording.after_fix
        )
    }
}
