//! The changes that the user can make to the options.
//!
//! A control names its change and not the resulting options, so that two quick changes both count.

use std::rc::Rc;

use offlens_model::{GivenSize, MacroDefinition, Name, Options, Sample};

#[derive(Clone, Debug, PartialEq)]
pub enum OptionsEdit {
    /// The id of a device or of a machine preset. `None` leaves the choice to the analysis.
    ChooseDevice(Option<String>),
    ChooseLink(Option<String>),
    /// The value is in seconds, bytes per second or FLOP per second.
    SetFigure(TypedFigure, Option<f64>),
    SetCalibration(Vec<Sample>),
    /// The value of a variable on which the sizes of the source's copies depend.
    SetSize(Name, Option<u64>),
    SetMacros(Vec<MacroDefinition>),
    SetFixed {
        finding_id: String,
        is_fixed: bool,
    },
    SetPinMemory(bool),
    /// Whether the files are the ranks of one job, where the logs leave that open.
    SetAreRanks(bool),
    /// The process that the views draw.
    ChooseRank(u32),
    /// The machine that the forecast moves to.
    MoveToMachine(Option<String>),
    ReplaceAll(Box<Options>),
}

impl OptionsEdit {
    /// Completes the sentence "You …".
    pub fn deed(&self) -> &'static str {
        match self {
            Self::ChooseDevice(_) => "changed the GPU",
            Self::ChooseLink(_) => "changed the link",
            Self::SetFigure(TypedFigure::WallTime, _) => "changed the wall time",
            Self::SetFigure(..) => "changed a figure of the hardware",
            Self::SetCalibration(samples) if samples.is_empty() => "removed the calibration",
            Self::SetCalibration(_) => "calibrated offlens with measurements of your machine",
            Self::SetSize(..) => "changed a size",
            Self::SetMacros(_) => "changed the macros",
            Self::SetFixed { .. } | Self::SetPinMemory(_) | Self::MoveToMachine(_) => {
                "changed a choice under “What if”"
            }
            Self::SetAreRanks(_) => "changed whether the files are ranks of one job",
            // That is a way of looking at the run, and no change of the input.
            Self::ChooseRank(_) => "",
            Self::ReplaceAll(_) => "changed the settings of this view",
        }
    }

    pub fn apply(self, options: &mut Options) {
        match self {
            Self::ChooseDevice(device) => {
                options.hardware.device = device;
                // The link that was chosen for the old device may not exist on the new one.
                options.hardware.link = None;
            }
            Self::ChooseLink(link) => options.hardware.link = link,
            Self::SetFigure(figure, value) => figure.set(options, value),
            Self::SetCalibration(samples) => options.hardware.calibration = samples,
            Self::SetSize(name, value) => {
                options.sizes.retain(|size| size.name != name);
                options.sizes.extend(value.map(|value| GivenSize { name, value }));
            }
            Self::SetMacros(defines) => {
                options.defines = defines;
                // Other macros give other findings, whose ids may be those of the old ones.
                options.what_if.unfixed.clear();
            }
            Self::SetFixed { finding_id, is_fixed } => {
                options.what_if.unfixed.retain(|id| *id != finding_id);
                if !is_fixed {
                    options.what_if.unfixed.push(finding_id);
                }
            }
            Self::SetPinMemory(pin_memory) => options.what_if.pin_memory = pin_memory,
            Self::SetAreRanks(are_ranks) => options.are_ranks = are_ranks,
            Self::ChooseRank(rank) => options.chosen_rank = Some(rank),
            Self::MoveToMachine(device) => options.what_if.device = device,
            Self::ReplaceAll(replacement) => *options = *replacement,
        }
    }
}

/// A figure of the options that the user can type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TypedFigure {
    WallTime,
    LinkRate,
    MemoryRate,
    Fp64Rate,
    Fp32Rate,
}

impl TypedFigure {
    pub fn get(self, options: &Options) -> Option<f64> {
        match self {
            Self::WallTime => options.wall_seconds,
            Self::LinkRate => options.hardware.custom.link_rate,
            Self::MemoryRate => options.hardware.custom.memory_rate,
            Self::Fp64Rate => options.hardware.custom.fp64_rate,
            Self::Fp32Rate => options.hardware.custom.fp32_rate,
        }
    }

    fn set(self, options: &mut Options, value: Option<f64>) {
        match self {
            Self::WallTime => options.wall_seconds = value,
            Self::LinkRate => options.hardware.custom.link_rate = value,
            Self::MemoryRate => options.hardware.custom.memory_rate = value,
            Self::Fp64Rate => options.hardware.custom.fp64_rate = value,
            Self::Fp32Rate => options.hardware.custom.fp32_rate = value,
        }
    }
}

/// A wall time or a fix that the user gave belongs to one run alone.
pub fn options_for_every_run(options: &Options) -> Rc<Options> {
    let Options { hardware, sizes, defines, .. } = options.clone();
    Rc::new(Options { hardware, sizes, defines, ..Options::default() })
}
