//! Counts each launch once, though three kinds of line may each report it.
//!
//! The kind that has reported most so far stands for all. That holds in whatever order the kinds
//! arrive, so also where one stream was buffered or ranks are mixed.

use offlens_model::{
    Kernel, NameId, Names, Position, Shape, Vendor,
    record::{Cite, LaunchRecord, Site},
};

use super::{Omptarget, event::Launch};
use crate::{
    line::Line,
    scan::{after, u32_after, u64_after},
};

#[derive(Clone, Copy)]
pub enum Witness {
    Entering,
    Launching,
    KernelTrace,
}

#[derive(Default)]
pub struct Launches {
    reported: [u64; 3],
    recorded: u64,
    /// An `Entering` line, which is a launch only if no better line follows it.
    entered: Option<Position>,
    entered_text: String,
    latest: Option<NameId>,
}

impl Launches {
    /// Whether this report is of a launch that is not counted yet.
    fn is_new(&mut self, witness: Witness) -> bool {
        self.reported[witness as usize] += 1;
        let new = self.reported[witness as usize] > self.recorded;
        self.recorded += u64::from(new);
        new
    }
}

fn worst<T: Ord + Copy>(known: &mut Option<T>, more: Option<T>) {
    *known = more.max(*known);
}

impl Omptarget {
    pub(super) fn enter_kernel(&mut self, line: &Line) {
        if self.launches.latest.is_none() {
            self.launches.entered = Some(line.at);
            line.text.clone_into(&mut self.launches.entered_text);
        }
    }

    /// The kernel that was entered has run by now, and no line has named it.
    #[inline]
    pub(super) fn launch_entered(&mut self, names: &Names) {
        if let Some(at) = self.launches.entered.take().filter(|_| self.launches.is_new(Witness::Entering)) {
            let launch = LaunchRecord { site: self.site, ..LaunchRecord::default() };
            self.trace.recorder.launch(names, &Cite { at, text: &self.launches.entered_text }, launch);
        }
    }

    pub(super) fn launch(
        &mut self,
        witness: Witness,
        launch: Launch,
        line: &Line,
        names: &Names,
    ) -> Option<&mut Kernel> {
        let Launch { name: id, line: source_line, shape } = launch;
        (self.launches.entered, self.launches.latest) = (None, Some(id));
        let recorder = &mut self.trace.recorder;
        if !self.launches.is_new(witness) {
            let kernel = recorder.kernel_named(names, id, source_line)?;
            kernel.shape = kernel.shape.or(shape);
            return Some(kernel);
        }
        // Among mixed ranks the latest construct may be another kernel's. A directive may span a few lines.
        let site = self.site.filter(|site| source_line.is_none_or(|line| line.abs_diff(site.line) < 8));
        let site = site.or(source_line.map(|line| Site { file: None, line }));
        Some(recorder.launch(names, &line.cite(), LaunchRecord { name: Some(id), site, shape, ..Default::default() }))
    }

    /// `DEVID: 0 SGN:2 ... teamsXthrds:( 400X 256) reqd:( 0X 0) ... n:NAME`
    pub(super) fn traced_launch(&mut self, text: &str, line: &Line, names: &mut Names) -> Option<()> {
        let name = after(text, " n:")?;
        let shape = after(text, "teamsXthrds:")
            .and_then(|rest| Some(Shape { blocks: u64_after(rest, "(")?, threads: u64_after(rest, "X")? }));
        self.trace.recorder.section.platform.device.vendor = Some(Vendor::Amd);
        let Some(Kernel { resources, .. }) =
            self.launch(Witness::KernelTrace, Launch::new(name, shape, names), line, names)
        else {
            return Some(());
        };
        worst(&mut resources.registers, u32_after(text, "vgpr_count:"));
        worst(&mut resources.shared_bytes, u64_after(text, "lds_usage:"));
        worst(&mut resources.scratch_bytes, u64_after(text, "scratch:"));
        worst(&mut resources.vector_spills, u32_after(text, "vgpr_spill_count:"));
        worst(&mut resources.scalar_spills, u32_after(text, "sgpr_spill_count:"));
        worst(&mut resources.trip_count, u64_after(text, "tripcount:").filter(|&trips| trips > 0));
        worst(&mut resources.requested_blocks, u64_after(text, "reqd:(").filter(|&blocks| blocks > 0));
        let occupancy = u64_after(text, "Achieved Occupancy:").map(|percent| percent.min(100) as f64 / 100.0);
        resources.occupancy = occupancy.into_iter().chain(resources.occupancy).reduce(f64::min);
        Some(())
    }

    /// `#Args: 3 ... LDS Usage: 9784B #SGPRs/VGPRs: 106/54 #SGPR/VGPR Spills: 38/0 Tripcount: 102400`
    pub(super) fn launch_figures(&mut self, text: &str, names: &Names) {
        let recorder = &mut self.trace.recorder;
        recorder.section.platform.device.vendor = Some(Vendor::Amd);
        let kernel = self.launches.latest.and_then(|name| recorder.kernel_named(names, name, None));
        let Some(Kernel { resources, .. }) = kernel else { return };
        let second = |key| u32_after(after(text, key)?, "/");
        worst(&mut resources.registers, second("#SGPRs/VGPRs:"));
        worst(&mut resources.shared_bytes, u64_after(text, "LDS Usage:"));
        worst(&mut resources.scalar_spills, u32_after(text, "Spills:"));
        worst(&mut resources.vector_spills, second("Spills:"));
        worst(&mut resources.trip_count, u64_after(text, "Tripcount:").filter(|&trips| trips > 0));
    }
}
