//! Counts each launch once, though three kinds of line may each report it.
//!
//! The kind that has reported most so far stands for all. That holds in whatever order the kinds
//! arrive, so also where one stream was buffered or ranks are mixed.

use offlens_model::{
    Kernel, NameId, Names, Position, Shape, Vendor,
    record::{Citation, LaunchRecord, Site},
};

use super::{OmptargetReader, event::ReportedLaunch};
use crate::{
    line::Line,
    reader::LineOutcome,
    scan::{after, u32_after, u64_after},
};

/// Judged: a directive with its continuation lines spans fewer lines than this.
const MAX_DIRECTIVE_LINES: u32 = 8;

#[derive(Clone, Copy)]
pub enum LaunchLineKind {
    Entering,
    Launching,
    KernelTrace,
}

#[derive(Default)]
pub struct LaunchCounter {
    reported_by_kind: [u64; 3],
    recorded: u64,
    /// An `Entering` line, which is a launch only if no better line follows it. Its text reuses one buffer.
    entered_at: Option<Position>,
    entered_text: String,
    latest_kernel: Option<NameId>,
}

impl LaunchCounter {
    /// Counts a line, and returns whether it reports a launch that no other kind of line has.
    fn count_and_is_new(&mut self, kind: LaunchLineKind) -> bool {
        let reported = &mut self.reported_by_kind[kind as usize];
        *reported += 1;
        let is_new = *reported > self.recorded;
        if is_new {
            self.recorded += 1;
        }
        is_new
    }
}

fn keep_largest<T: Ord + Copy>(known: &mut Option<T>, more: Option<T>) {
    *known = more.max(*known);
}

impl OmptargetReader {
    /// Once any line has named a kernel, the log has better lines than these.
    pub(super) fn enter_kernel(&mut self, line: &Line) {
        if self.launches.latest_kernel.is_none() {
            self.launches.entered_at = Some(line.at);
            line.text.clone_into(&mut self.launches.entered_text);
        }
    }

    /// Records the kernel that was entered. It has run by now, and no line has named it.
    #[inline]
    pub(super) fn record_entered_kernel(&mut self, names: &Names) {
        if let Some(at) = self.launches.entered_at.take()
            && self.launches.count_and_is_new(LaunchLineKind::Entering)
        {
            let launch = LaunchRecord { site: self.site, ..LaunchRecord::default() };
            self.trace.recorder.launch(names, &Citation { at, text: &self.launches.entered_text }, launch);
        }
    }

    pub(super) fn record_launch(
        &mut self,
        kind: LaunchLineKind,
        launch: ReportedLaunch,
        line: &Line,
        names: &Names,
    ) -> Option<&mut Kernel> {
        let ReportedLaunch { name, source_line, shape } = launch;
        self.launches.entered_at = None;
        self.launches.latest_kernel = Some(name);
        let recorder = &mut self.trace.recorder;
        if !self.launches.count_and_is_new(kind) {
            let kernel = recorder.kernel_named(names, name, source_line)?;
            kernel.shape = kernel.shape.or(shape);
            return Some(kernel);
        }
        // Among mixed ranks the latest construct may be another kernel's.
        let site =
            self.site.filter(|site| source_line.is_none_or(|line| line.abs_diff(site.line) < MAX_DIRECTIVE_LINES));
        let site = site.or(source_line.map(|line| Site { file: None, line }));
        Some(recorder.launch(
            names,
            &line.cite(),
            LaunchRecord { name: Some(name), site, shape, ..LaunchRecord::default() },
        ))
    }

    /// `DEVID: 0 SGN:2 ... teamsXthrds:( 400X 256) reqd:( 0X 0) ... n:NAME`
    pub(super) fn read_kernel_trace_line(&mut self, text: &str, line: &Line, names: &mut Names) -> LineOutcome {
        let Some(name) = after(text, " n:") else { return LineOutcome::NotUnderstood };
        let shape = after(text, "teamsXthrds:")
            .and_then(|rest| Some(Shape { blocks: u64_after(rest, "(")?, threads: u64_after(rest, "X")? }));
        self.trace.recorder.section.platform.device.vendor = Some(Vendor::Amd);
        let Some(Kernel { resources, .. }) =
            self.record_launch(LaunchLineKind::KernelTrace, ReportedLaunch::new(name, shape, names), line, names)
        else {
            return LineOutcome::Read;
        };
        keep_largest(&mut resources.registers, u32_after(text, "vgpr_count:"));
        keep_largest(&mut resources.shared_bytes, u64_after(text, "lds_usage:"));
        keep_largest(&mut resources.scratch_bytes, u64_after(text, "scratch:"));
        keep_largest(&mut resources.vector_spills, u32_after(text, "vgpr_spill_count:"));
        keep_largest(&mut resources.scalar_spills, u32_after(text, "sgpr_spill_count:"));
        keep_largest(&mut resources.trip_count, u64_after(text, "tripcount:").filter(|&trips| trips > 0));
        keep_largest(&mut resources.requested_blocks, u64_after(text, "reqd:(").filter(|&blocks| blocks > 0));
        let occupancy = u64_after(text, "Achieved Occupancy:").map(|percent| percent.min(100) as f64 / 100.0);
        resources.occupancy = occupancy.into_iter().chain(resources.occupancy).reduce(f64::min);
        LineOutcome::Read
    }

    /// `#Args: 3 ... LDS Usage: 9784B #SGPRs/VGPRs: 106/54 #SGPR/VGPR Spills: 38/0 Tripcount: 102400`
    pub(super) fn read_launch_figures(&mut self, text: &str, names: &Names) {
        let recorder = &mut self.trace.recorder;
        recorder.section.platform.device.vendor = Some(Vendor::Amd);
        let kernel = self.launches.latest_kernel.and_then(|name| recorder.kernel_named(names, name, None));
        let Some(Kernel { resources, .. }) = kernel else { return };
        let after_slash = |key| u32_after(after(text, key)?, "/");
        keep_largest(&mut resources.registers, after_slash("#SGPRs/VGPRs:"));
        keep_largest(&mut resources.shared_bytes, u64_after(text, "LDS Usage:"));
        keep_largest(&mut resources.scalar_spills, u32_after(text, "Spills:"));
        keep_largest(&mut resources.vector_spills, after_slash("Spills:"));
        keep_largest(&mut resources.trip_count, u64_after(text, "Tripcount:").filter(|&trips| trips > 0));
    }
}
