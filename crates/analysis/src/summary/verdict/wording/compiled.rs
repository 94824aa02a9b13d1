//! Says what a compiler's feedback shows.

use offlens_model::{
    Prose, code,
    units::{count, counted},
};

use super::LeadAndNote;
use crate::{
    rules::wording::phrases::{agree, if_some, paragraph, several, uncapitalized},
    summary::verdict::compiled::{CompilerOverview, KernelResources},
};

impl CompilerOverview {
    pub fn describe(&self) -> LeadAndNote {
        match *self {
            Self::Kernels { kernels, serial_kernels } => describe_kernels(kernels, serial_kernels).into(),
            Self::Resources(ref resources) => resources.describe(),
            Self::OpenMp { generic_kernels, is_spmd_prevented, spmd_kernels, globalized, moved } => {
                let sentence = |number, singular, plural, rest: &str| {
                    (number > 0).then(|| format!("{} {rest}.", several(number, singular, plural)))
                };
                let lead = if generic_kernels > 0 {
                    format!(
                        "{} in Clang's slower generic mode",
                        several(generic_kernels, "kernel stays", "kernels stay")
                    )
                } else if is_spmd_prevented {
                    "At least one kernel stays in Clang's slower generic mode".into()
                } else {
                    "These are Clang's remarks on OpenMP code for the GPU".into()
                };
                let sentences = [
                    sentence(globalized, "variable stays", "variables stay", "in slow global memory (globalised)"),
                    sentence(spmd_kernels, "kernel was", "kernels were", "changed to the faster SPMD mode"),
                    sentence(moved, "variable was", "variables were", "moved to the stack or to shared memory"),
                    (generic_kernels + globalized == 0 && !is_spmd_prevented)
                        .then(|| "The remarks do not say whether each loop is parallel.".into()),
                ];
                LeadAndNote { lead, note: paragraph(sentences.into_iter().flatten()) }
            }
            Self::Loops { loops, sequential_loops } => format!(
                "GCC scheduled {}{}",
                uncapitalized(&several(loops, "OpenACC loop or region", "OpenACC loops or regions")),
                describe_serial_part(loops, sequential_loops, "sequential")
            )
            .into(),
        }
    }
}

fn describe_kernels(kernels: usize, serial_kernels: usize) -> Prose {
    if kernels == 0 {
        return "This compiler feedback shows no kernel".into();
    }
    describe_generated(kernels) + &describe_serial_part(kernels, serial_kernels, "serial")
}

fn describe_generated(kernels: usize) -> Prose {
    format!("The compiler generated {}", uncapitalized(&several(kernels, "GPU kernel", "GPU kernels")))
}

/// ", two of them serial", or ", both parallel".
fn describe_serial_part(all: usize, serial: usize, word_for_serial: &str) -> Prose {
    let schedule = if serial == 0 { "parallel" } else { word_for_serial };
    match all {
        _ if serial > 0 && serial < all => {
            format!(", {} {schedule}", uncapitalized(&several(serial, "of them", "of them")))
        }
        1 => format!(", which is {schedule}"),
        2 => format!(", both {schedule}"),
        _ => format!(", all of them {schedule}"),
    }
}

impl KernelResources {
    fn describe(&self) -> LeadAndNote {
        let registers = if_some(self.registers, |[fewest, most]| {
            let from = if fewest < most { format!("{fewest} to ") } else { Prose::new() };
            format!(", with {from}{most} registers per thread")
        });
        let spills = if_some(self.spilling_kernels, |spilling| match spilling {
            0 => format!(
                "{} no registers in {} own code.",
                agree(self.kernels, "The kernel spills", "The kernels spill"),
                agree(self.kernels, "its", "their")
            ),
            _ if self.kernels == 1 => "The kernel spills registers to memory.".into(),
            _ => format!("{} registers to memory.", several(spilling, "kernel spills", "kernels spill")),
        });
        let occupancy = if_some(self.lowest_occupancy.as_ref(), |(label, allowed)| {
            let whose = match self.kernels {
                _ if self.kernels == 1 || allowed.now.warps == allowed.now.max_warps => {
                    "the occupancy can reach".into()
                }
                _ => format!("{} allows the lowest occupancy:", code(label)),
            };
            format!(" If blocks have {} threads, {whose} {}.", count(allowed.needs.threads.into()), allowed.describe())
        });
        let occupancy = self.lowest_unexplained_waves.map_or(occupancy, |waves| {
            format!(
                " The compiler's lowest figure for the occupancy is {} per SIMD.",
                counted(waves.into(), "wave", "waves")
            )
        });
        LeadAndNote { lead: describe_generated(self.kernels) + &registers, note: (spills + &occupancy).trim().into() }
    }
}
