//! The machine on which a process ran, as far as its log says.

use offlens_model::Name;

/// What a log has said of one process's host.
#[derive(Default)]
pub enum StatedHost {
    #[default]
    None,
    One(Name),
    /// Several machines wrote under one rank or process id, so it is not certain which ran what.
    Several,
}

impl StatedHost {
    /// A loopback address, which Nsight Compute prints for any local process, names no machine.
    pub fn add(&mut self, host: &str) {
        match self {
            Self::One(known) if **known == *host => {}
            _ if host.is_empty() || matches!(host, "127.0.0.1" | "::1" | "localhost") => {}
            Self::None => *self = Self::One(host.into()),
            Self::One(_) | Self::Several => *self = Self::Several,
        }
    }

    pub fn name(&self) -> Option<Name> {
        match self {
            Self::One(name) => Some(name.clone()),
            Self::None | Self::Several => None,
        }
    }
}
