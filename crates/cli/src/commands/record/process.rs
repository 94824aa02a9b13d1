//! Adds to a profile what its log cannot say: whose it is, how long the run took, and whether it is whole.

use std::env;

use nix::unistd::gethostname;
use offlens_model::{Content, Name, Note, ProcessIdentity, Profile, Section, SectionKind};
use offlens_profiles::RankInEnvironment;
use offlens_readers::ReadError;

use super::{ending::Ending, tracing};

const TRACED_WALL_TIME: &str = "The wall time was measured with the trace switched on, which makes a run slower. For \
                                better estimates, time a run without the trace, and give that time to `offlens \
                                analyze --wall`.";
const NO_TRACE: &str = "A recorded process printed no trace. It may offload nothing with OpenMP or OpenACC, or it \
                        found no GPU. Its trace may also be switched off, or sent to a file. For CUDA, HIP or SYCL, \
                        use a profiler.";
const UNREAD_OUTPUT: &str = "A recorded program ended while its output was still open, for example because it left a \
                             process in the background. The figures leave out any later part of the trace.";

pub struct RecordedProcess {
    pub identity: ProcessIdentity,
}

impl RecordedProcess {
    pub fn from_environment() -> Self {
        let mut launcher = RankInEnvironment::default();
        for (variable, value) in env::vars_os() {
            launcher.consider(&variable.to_string_lossy(), &value.to_string_lossy());
        }
        let mut identity = ProcessIdentity::default();
        launcher.identify(&mut identity);
        identity.host = host_name(identity.rank);
        Self { identity }
    }

    pub fn complete(&self, mut profile: Profile, ending: Ending) -> Profile {
        let has_trace = profile.sections.iter().any(|section| section.scope.runtime);
        if has_trace {
            add_wall_time(&mut profile.sections, ending);
        } else if profile.sections.iter().all(|section| section.kind.content == Content::Errors) {
            profile.sections.push(section_without_trace(&profile, ending));
            add_doubt(&mut profile, NO_TRACE);
            for variable in tracing::variables_set_to_zero() {
                add_doubt(&mut profile, &format!("The job had `{variable}=0`. Unset it, and record again."));
            }
        }
        self.mark(profile, ending)
    }

    /// For a trace that the readers refused. `profile` is of the log's last line alone.
    pub fn without_trace(&self, mut profile: Profile, ending: Ending, error: &ReadError) -> Profile {
        let note = format!("The trace of a recorded process could not be read, so the figures leave it out. {error}");
        add_doubt(&mut profile, &note);
        let mut section = section_without_trace(&profile, ending);
        section.scope.incomplete = true;
        profile.sections.push(section);
        self.mark(profile, ending)
    }

    fn mark(&self, mut profile: Profile, ending: Ending) -> Profile {
        for section in profile.sections.iter_mut().filter(|section| !section.scope.compilation) {
            let process = &mut section.process;
            process.rank = process.rank.or(self.identity.rank);
            process.host = process.host.take().or_else(|| self.identity.host.clone());
            process.job = self.identity.job.clone();
            section.scope.incomplete |= ending.fate.cuts_the_run();
        }
        if ending.has_unread_output {
            add_doubt(&mut profile, UNREAD_OUTPUT);
        }
        profile
    }
}

/// Slurm's name for the node is the one that `--exclude` takes. It is sure to be this node's only where Slurm started
/// the rank, because `mpirun` may hand on the variables of the node that runs the job's script.
fn host_name(rank: Option<u32>) -> Option<Name> {
    let slurm_rank = env::var("SLURM_PROCID").ok().and_then(|rank| rank.parse().ok());
    let slurm_name = env::var("SLURMD_NODENAME").ok().filter(|name| !name.is_empty() && slurm_rank == rank);
    let name = slurm_name.or_else(|| gethostname().ok()?.into_string().ok())?;
    Some(name.as_str().into())
}

/// The analysis knows the wall time of a runtime's section for a traced one, and prices no saving by it.
fn add_wall_time(sections: &mut [Section], ending: Ending) {
    if ending.wall_seconds.is_none() || sections.iter().any(|section| section.wall_seconds.is_some()) {
        return;
    }
    if let Some(section) = sections.iter_mut().find(|section| section.scope.runtime) {
        section.wall_seconds = ending.wall_seconds;
        section.notes.push(Note { text: TRACED_WALL_TIME.into(), evidence: None });
    }
}

/// A note on an input keeps the report from being an all-clear, also where the other ranks are healthy.
fn add_doubt(profile: &mut Profile, text: &str) {
    profile.inputs[0].notes.push(Note { text: text.into(), evidence: None });
}

/// It shows that this rank ran, and claims nothing of the GPU.
fn section_without_trace(profile: &Profile, ending: Ending) -> Section {
    let start = profile.inputs[0].index.first().copied().unwrap_or_default();
    Section {
        kind: SectionKind::new("record", Content::Summary),
        title: "Recorded run without a trace".into(),
        first: start,
        last: start,
        wall_seconds: ending.wall_seconds,
        ..Section::default()
    }
}
