//! The table of all importers. A new kind of file is one module and one row here.

mod chrome;
mod database;
mod ncu_report;
mod nsight_systems;
mod nsys_report;
mod protobuf;

use offlens_readers::importing::{Importer, REFUSED_BINARY, SOURCE_FILE, TEXT_LOG};

/// The first row that recognises a file reads it. So a new importer stands above the last three.
pub static IMPORTERS: &[Importer] = &[
    nsys_report::IMPORTER,
    database::IMPORTER,
    ncu_report::IMPORTER,
    chrome::IMPORTER,
    REFUSED_BINARY,
    SOURCE_FILE,
    TEXT_LOG,
];
