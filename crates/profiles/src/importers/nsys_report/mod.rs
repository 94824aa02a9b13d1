//! Nsight Systems' reports, which are not read yet.

use offlens_readers::importing::{Importer, REFUSED_BINARY};

pub const IMPORTER: Importer = REFUSED_BINARY;
