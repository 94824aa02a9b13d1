//! The remark on a table that lists several runs.

use offlens_model::{Caveat, Profile};

pub fn caveat(profile: &Profile) -> Option<Caveat> {
    let runs = profile.table_runs().len();
    if runs == 0 {
        return None;
    }
    let text = format!(
        "This table has several runs, {runs} in all. This report shows only the first run. `offlens study` shows \
         all the runs."
    );
    Some(Caveat { text, evidence: None })
}
