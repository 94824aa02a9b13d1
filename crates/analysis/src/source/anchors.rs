//! An anchor is a line number of the log, with the kind of statement that must stand there in the source.

use offlens_model::{
    Language, Location, Obstacle, ProgrammingModel, Remark, RemarkKind, SharedSort, SourceLine, Statement,
};

use super::logged_files::{LoggedFileId, LoggedFiles};
use crate::{order::FirstSeenMap, run::Run};

/// An earlier variant says more about a line than a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExpectedStatement {
    Loop,
    /// A directive or a loop. Compilers differ on which of the two they name as the place of a construct.
    Construct,
    /// The start or end of a region. That is likely a directive or a loop, but a region may end on any line.
    RegionEdge,
}

#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub line: u32,
    pub expected: ExpectedStatement,
}

/// How well a source line suits an anchor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AnchorMatch {
    /// The line is what the anchor expects.
    Strong,
    /// The line is likely for the edge of a region.
    Weak,
    /// The line is possible but says nothing, or it lies outside the text.
    Neutral,
    Contradiction,
}

impl AnchorMatch {
    pub fn confirms(self) -> bool {
        matches!(self, Self::Strong | Self::Weak)
    }
}

impl Anchor {
    /// Compares the anchor with the source line whose index is the anchor's line number plus `shift`.
    pub fn match_at(self, shift: i64, lines: &[SourceLine]) -> AnchorMatch {
        let index = usize::try_from(i64::from(self.line) + shift).ok();
        let Some(line) = index.and_then(|index| lines.get(index)) else { return AnchorMatch::Neutral };
        match (self.expected, line.kind) {
            (ExpectedStatement::RegionEdge, Statement::Other | Statement::Blank) => AnchorMatch::Neutral,
            (ExpectedStatement::RegionEdge, _) => AnchorMatch::Weak,
            (_, Statement::Loop) | (ExpectedStatement::Construct, Statement::Directive) => AnchorMatch::Strong,
            (ExpectedStatement::Loop, Statement::Directive) => AnchorMatch::Neutral,
            _ => AnchorMatch::Contradiction,
        }
    }
}

/// The anchors of each file in order of line, with one anchor for each line. The key is `None` for lines that the log
/// gives without a file.
pub fn anchors_by_file(run: &Run, files: &LoggedFiles) -> FirstSeenMap<Option<LoggedFileId>, Vec<Anchor>> {
    // A parallel algorithm of C++ is an ordinary call, so no loop or directive need stand on its line.
    let kernels_are_calls =
        run.programming_model == Some(ProgrammingModel::StdPar) && run.language != Some(Language::Fortran);
    let mut by_file = FirstSeenMap::<_, Vec<Anchor>>::default();
    for (location, mut anchor) in all_anchors(run) {
        if kernels_are_calls {
            anchor.expected = ExpectedStatement::RegionEdge;
        }
        by_file.entry(files.id_of(location)).or_default().push(anchor);
    }
    for anchors in by_file.values_mut() {
        anchors.shared_sort_by_key(|anchor| (anchor.line, anchor.expected));
        anchors.dedup_by_key(|anchor| anchor.line);
    }
    by_file
}

/// Each anchor comes with a location in its file.
fn all_anchors<'a>(run: &'a Run) -> Vec<(&'a Location, Anchor)> {
    let anchor_at = |location: &'a Location, expected| (location, Anchor { line: location.line, expected });
    let mut anchors = Vec::new();
    for kernel in &run.compiled_kernels {
        anchors.push(anchor_at(&kernel.location, ExpectedStatement::Construct));
        for scheduled in &kernel.loops {
            anchors.push((&kernel.location, Anchor { line: scheduled.line, expected: ExpectedStatement::Construct }));
        }
    }
    for remark in &run.remarks {
        anchors.push(anchor_at(&remark.location, expected_by_remark(remark)));
    }
    let sections = &run.profile.sections;
    let launches = sections.iter().flat_map(|section| &section.gpu.kernels).map(|kernel| &kernel.location);
    for location in launches.flatten() {
        anchors.push(anchor_at(location, ExpectedStatement::Construct));
    }
    let copies = run.transfers.iter().map(|row| &row.location);
    let errors = sections.iter().flat_map(|section| &section.errors).map(|error| &error.location);
    let sampled_loops = run.loops.iter().map(|row| &row.location);
    for location in copies.chain(errors).chain(sampled_loops).flatten() {
        anchors.push(anchor_at(location, ExpectedStatement::RegionEdge));
    }
    anchors
}

fn expected_by_remark(remark: &Remark) -> ExpectedStatement {
    match remark.kind {
        RemarkKind::Parallelizable
        | RemarkKind::Vectorized
        | RemarkKind::Obstacle(
            Obstacle::Aliasing | Obstacle::ArrayDependence | Obstacle::NeedsPrivate | Obstacle::ScalarDependence,
        ) => ExpectedStatement::Loop,
        RemarkKind::Kernel | RemarkKind::Schedule => ExpectedStatement::Construct,
        _ => ExpectedStatement::RegionEdge,
    }
}
